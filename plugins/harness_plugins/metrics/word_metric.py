"""What the metrics that count words share: the choice of tokeniser and of letter case."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from harness.api import Metric, option
from harness_plugins.metrics.signatures import signature_of
from harness_plugins.metrics.tokenisers import Tokeniser, TokeniserName, default_tokeniser, load_tokeniser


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
