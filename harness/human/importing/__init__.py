"""Ratings from files into the store. `importer` runs the steps, and docs/human-import.md has a map of them."""
