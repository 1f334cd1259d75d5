"""Processes that run calls, here or on a cluster. They know nothing of translation."""
