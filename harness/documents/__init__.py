"""Translating files in place: a module for each format, `filling` for their text, and `job` for the whole."""
