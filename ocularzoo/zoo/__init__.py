"""The index of models, their weights and their cards. Nothing here imports NumPy or torch."""
