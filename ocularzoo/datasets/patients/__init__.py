"""Patients with a photograph of one or both eyes, registered in mmpretrain."""
