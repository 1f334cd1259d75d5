"""Judging sheets out, ratings in, and what the ratings say."""
