"""How much input is taken. Each limit is well above what real corpora need."""

MAX_FILE_BYTES = 2 << 30
"""Of one file, or of all the files in an archive, once unpacked."""
MAX_PACKING_RATIO = 500
"""Text packs to a fifth of its size and verbose XML to a fiftieth; only a bomb nears deflate's 1,000."""
ALWAYS_UNPACKED_BYTES = 64 << 20
"""Up to this size a file is read however well it packed."""
MAX_SEGMENT_CHARACTERS = 50_000
"""About 8,000 words."""
MAX_LINES = 20_000_000
MAX_COLUMNS = 16_384
"""As many as Excel has."""
MAX_SHEET_CELLS = 50_000_000
