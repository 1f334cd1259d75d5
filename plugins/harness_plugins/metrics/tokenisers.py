"""The tokens that word metrics count, which are sacrebleu's, and the options that choose them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Literal

lazy from sacrebleu.metrics.bleu import BLEU

from harness.api import HarnessError, Metric, base_language, is_unspaced, option, standard_tag
from harness_plugins.metrics.signatures import signature_of

TokeniserName = Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"]
"""Those of sacrebleu that download nothing. `none` parts words at white space."""

CHINESE = ("zh", "yue", "lzh", "wuu")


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
    """The tokeniser for a language: `spaced`, unless its text needs segmenting.

    MeCab is used only on request, or a score would depend on whether it is installed.
    """
    if not needs_segmenting(language):
        return spaced
    return "zh" if base_language(language) in CHINESE else "char"


@cache
def load_tokeniser(name: TokeniserName, *, lowercase: bool) -> Tokeniser:
    def prepare(text: str) -> str:
        return (text.lower() if lowercase else text).rstrip()

    if name == "none":
        return Tokeniser(lambda text: prepare(text).split())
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


@dataclass(frozen=True)
class WordOptions:
    # Not None by default, since the word `none` would then unset the option, and not name a tokeniser.
    tokenize: Literal["auto", TokeniserName] = option(
        "auto", help="The tokeniser; auto goes by the target language."
    )
    lowercase: bool = option(False, help="Ignore letter case.")


class WordMetric(Metric):
    Options: ClassVar[type[WordOptions]] = WordOptions
    options: WordOptions
    spaced_tokeniser: ClassVar[TokeniserName] = "13a"
    """The default for a language that puts spaces between its words."""

    @property
    def tokeniser_name(self) -> TokeniserName:
        chosen = self.options.tokenize
        return default_tokeniser(self.languages.target, self.spaced_tokeniser) if chosen == "auto" else chosen

    @property
    def tokeniser(self) -> Tokeniser:
        return load_tokeniser(self.tokeniser_name, lowercase=self.options.lowercase)

    def check(self) -> None:
        if self.options.tokenize != "auto":
            load_tokeniser(self.options.tokenize, lowercase=self.options.lowercase)

    def signature(self, references: int | None) -> str:
        case = "lc" if self.options.lowercase else "mixed"
        return signature_of(references, case=case, tok=self.tokeniser.signature)
