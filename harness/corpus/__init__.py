"""Readers, splitting, checks and fuzzy matching."""
