"""The run folder and saved systems: plain data on disk."""
