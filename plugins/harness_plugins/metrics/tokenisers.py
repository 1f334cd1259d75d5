"""The tokens that word metrics count: sacrebleu's, chosen by the target language."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from harness.api import HarnessError, base_language, is_unspaced, standard_tag

TokeniserName = Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"]
"""Those of sacrebleu that download nothing. `none` parts words at white space."""

_CHINESE = ("zh", "yue", "lzh", "wuu")
_MECAB: dict[str, TokeniserName] = {"ja": "ja-mecab", "ko": "ko-mecab"}


@dataclass(frozen=True)
class Tokeniser:
    """Cuts a text into `pieces` that no token crosses, and `split`s each piece, which can be remembered."""

    pieces: Callable[[str], Sequence[str]]
    split: Callable[[str], Sequence[str]] = str.split
    signature: str = "none"

    def __call__(self, text: str) -> list[str]:
        return [token for piece in self.pieces(text) for token in self.split(piece)]


def needs_segmenting(language: str) -> bool:
    """Whether white space fails to give the language's words. In Korean it leaves their particles on."""
    return is_unspaced(language) or (
        base_language(language) == "ko" and "-Latn" not in standard_tag(language)
    )


@cache
def default_tokeniser(language: str, spaced: TokeniserName = "13a") -> TokeniserName:
    """The tokeniser for a language: `spaced`, unless its text needs segmenting."""
    base = base_language(language)
    if not needs_segmenting(language):
        return spaced
    if base in _CHINESE:
        return "zh"
    if base not in _MECAB:
        return "char"
    try:
        load_tokeniser(_MECAB[base], lowercase=False)
    except HarnessError:
        return "char"
    return _MECAB[base]


@cache
def load_tokeniser(name: TokeniserName, *, lowercase: bool) -> Tokeniser:
    def prepare(text: str) -> str:
        return (text.lower() if lowercase else text).rstrip()

    if name == "none":
        return Tokeniser(lambda text: prepare(text).split())
    from sacrebleu.metrics.bleu import BLEU

    try:
        spaced_out = BLEU(tokenize=name).tokenizer
    except RuntimeError:
        raise HarnessError(
            f"the tokeniser {name} is missing; run: pip install 'sacrebleu[{name[:2]}]'"
        ) from None
    if name != "13a":
        return Tokeniser(lambda text: spaced_out(prepare(text)).split(), signature=spaced_out.signature())
    # No rule of 13a looks across a space, or touches a piece that is all letters and digits.
    return Tokeniser(
        lambda text: prepare(text).split(" "),
        lambda piece: [piece] if piece.isalnum() else spaced_out(piece).split(),
        spaced_out.signature(),
    )
