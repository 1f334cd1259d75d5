"""The default corpus: JupyterLab's interface, as its volunteers translated it."""

from dataclasses import replace
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from harness.api import Corpus, CorpusSource, HarnessError, Languages, Pair
from harness_corpora.localised import find_locale, fixed_split, translated_language
lazy from harness.api import by_message, read_pairs

_GROUP = "jupyterlab.languagepack"
_NOTE = "Split: a checksum of each message puts a tenth in test and a twentieth in dev."


class JupyterLab(CorpusSource):
    """JupyterLab's interface messages, between English and any installed language pack."""

    name = "jupyterlab"
    default_languages = Languages("en", "fr")

    def load(self, languages: Languages) -> Corpus:
        language = translated_language(languages, self.name)
        original = languages if language == languages.target else languages.reversed()
        # Only the singular of a message, as languages differ in their further forms.
        pairs = [
            replace(forms[0] if original == languages else forms[0].reversed(), document=path.stem)
            for path in sorted(_pack_folder(language).rglob("*.mo"))
            for forms in by_message(read_pairs(path, original))
        ]

        def message(pair: Pair) -> str:
            return f"{pair.document} {pair.source if language == languages.target else pair.target}"

        return Corpus(
            self.name,
            languages,
            *fixed_split(pairs, message, dev_one_in=20),
            notes=(_NOTE,),
            drawn_singly=True,
        )


def _pack_folder(language: str) -> Path:
    packs = {entry.name: entry.module for entry in entry_points(group=_GROUP)}
    name = find_locale(language, packs, "JupyterLab")
    spec = find_spec(packs[name]) if name else None
    if spec is None or spec.origin is None:
        raise HarnessError(
            f"JupyterLab's language pack for '{language}' is not installed (there is {', '.join(sorted(packs))}); "
            "add one, as in: pip install jupyterlab-language-pack-de-DE"
        )
    return Path(spec.origin).parent
