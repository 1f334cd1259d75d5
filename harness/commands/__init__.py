"""What the commands do, as functions for notebooks and scripts. Refusals raise HarnessError."""

from collections.abc import Sequence

Names = str | Sequence[str] | None
"""One name, a list of them, or all with commas between them."""
