"""Tokens, lexemes, marker words and word alignment, once for every system and metric."""
