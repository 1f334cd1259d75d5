"""Marker-based translation, after Gough and Way, "Example-Based Controlled Translation" (2004)."""
