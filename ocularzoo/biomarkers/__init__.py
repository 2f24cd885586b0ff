"""From masks to measurements. Nothing here imports torch."""
