"""Fits a system's built-in weights to the dev sets of several corpora. Run `python -m fitting --help`."""
