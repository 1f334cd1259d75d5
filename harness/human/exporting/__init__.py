"""Blind sheets for judges."""
