"""A tab for each task."""
