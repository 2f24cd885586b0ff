"""Score a segmenter against the masks that a user brings."""
