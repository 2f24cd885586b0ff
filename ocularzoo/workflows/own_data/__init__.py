"""Check labelled data, and fine-tune on it."""
