"""Bytes to units and back: the readers and writers of every file format."""
