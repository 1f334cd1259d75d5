"""The third step of an import: from the rows of a table to ratings."""
