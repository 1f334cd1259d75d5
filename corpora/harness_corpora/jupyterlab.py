"""The default corpus: JupyterLab's interface, as its volunteers translated it."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from zlib import crc32

from harness import api
from harness.api import Corpus, CorpusSource, HarnessError, Languages, Pair, base_language

_GROUP = "jupyterlab.languagepack"
_SHARES = ("test",) * 2 + ("dev",) + ("train",) * 17


class JupyterLab(CorpusSource):
    """JupyterLab's interface messages, between English and any installed language pack."""

    name = "jupyterlab"
    default_languages = Languages("en", "fr")

    def load(self, languages: Languages) -> Corpus:
        from_english = base_language(languages.source) == "en"
        original = languages if from_english else languages.reversed()
        if base_language(original.source) != "en":
            raise HarnessError(f"the jupyterlab corpus has English on one side, so it has no {languages}")
        parts: dict[str, list[Pair]] = {part: [] for part in _SHARES}
        held_out = set()
        for pair in _messages(original):
            # The part depends on the message alone, so it is the same in every language and direction.
            part = _SHARES[crc32(f"{pair.document} {pair.source}".encode()) % len(_SHARES)]
            if part != "train":
                if pair.source in held_out:
                    continue
                held_out.add(pair.source)
            parts[part].append(pair if from_english else Pair(pair.target, pair.source, (), pair.document))
        note = "Fixed split: a checksum of each message puts a tenth in test and a twentieth in dev."
        return Corpus(self.name, languages, parts["train"], parts["dev"], parts["test"], notes=(note,))


def _messages(languages: Languages) -> Iterator[Pair]:
    for path in sorted(_pack_folder(languages.target).rglob("*.mo")):
        for pair in api.read_pairs(path, languages):
            yield replace(pair, document=path.stem)


def _pack_folder(language: str) -> Path:
    from importlib.metadata import entry_points

    packs = {api.standard_tag(entry.name): entry.module for entry in entry_points(group=_GROUP)}
    matching = [tag for tag in packs if language in (tag, base_language(tag))]
    spec = find_spec(packs[matching[0]]) if len(matching) == 1 else None
    if spec is None or spec.origin is None:
        raise HarnessError(
            f"no single JupyterLab language pack is for '{language}' (installed: {', '.join(sorted(packs))}); "
            "name one of those, or add one, as in: pip install jupyterlab-language-pack-de-DE"
        )
    return Path(spec.origin).parent
