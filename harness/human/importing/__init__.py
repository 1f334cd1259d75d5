"""Ratings from spreadsheets: ours, or laid out by anyone."""
