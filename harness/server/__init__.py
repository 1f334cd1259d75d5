"""Answering CAT tools over HTTP with saved systems."""
