"""Classifiers of both eyes, registered in mmpretrain."""
