"""Necks, which fuse the streams."""
