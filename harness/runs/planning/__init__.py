"""Deciding what a run is to do. Whatever can be refused is refused here, before any work."""
