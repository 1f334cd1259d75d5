"""Ratings from files into the store. `importer` runs the steps, and docs/dev/ratings.md has a map of them."""
