"""Saved systems of format 1, which held tables alone. What they were trained from is read back out of those."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from harness.digests import digest
from harness.records import Pair, Tables, Training
from harness.store.models import Model

_HOLDERS = ("marker", "edgar", "hybrid", "stm", "fuzzy", "ltm")
"""The kinds that hold pairs, those that hold most first. `fuzzy` has one translation of each source, and `ltm`
one of the sources with the same lexemes. None has dev, dates or documents."""
_DEV_SHARE = 20
"""A `hybrid` that was tuned is tuned again, on the last pairs: one in this many."""
_MOST_DEV = 1000
_HEADINGS = {
    "DET": "determiner",
    "PREP": "preposition",
    "QUANT": "quantifier",
    "CONJ": "conjunction",
    "PRON": "pronoun",
    "WH": "wh-word",
    "AUX": "auxiliary",
}


def migrate(model: Model) -> Model:
    """The kinds that hold pairs are marked as out of date. The tables of the others still serve."""
    header, systems, files = model.header, {}, {}
    for name, saved in header.systems.items():
        tables = model.tables[name]
        if saved.kind == "linked":
            # Without the dev that it was tuned on, it can only be kept.
            saved = replace(saved, options={**saved.options, "threshold": tables["threshold"]})
        elif saved.kind in _HOLDERS:
            options, digests = dict(saved.options), {}
            for option, (path, write) in _OPTION_FILES.items():
                if options.get(option):
                    text = write(tables)
                    options[option] = path if text else None
                    digests[path], files[digest(text)] = digest(text), text.encode()
            saved = replace(saved, code="format 1", options=options, files=digests)
        systems[name] = saved
    training = _training(model)
    return Model(replace(header, systems=systems, dev_in_train=True), model.tables, lambda: training, files)


def _training(model: Model) -> Training | None:
    by_kind = {saved.kind: model.tables[name] for name, saved in model.header.systems.items()}
    kind = next(filter(by_kind.__contains__, _HOLDERS), None)
    if kind is None:
        return None if any(model.tables.values()) else Training(model.header.languages)
    # In an order that ranks the translations, and breaks ties between sources, as before.
    pairs = [
        pair
        for source, ranked in _ranked_translations(kind, by_kind[kind])
        for target, count in reversed(ranked)
        for pair in [Pair(source, target)] * count
    ]
    hybrid = by_kind.get("hybrid")
    was_tuned = hybrid and (hybrid["weights"] != hybrid["untuned_weights"]).any()
    dev_size = min(len(pairs) // _DEV_SHARE, _MOST_DEV) if was_tuned else 0
    return Training(model.header.languages, pairs, pairs[len(pairs) - dev_size :])


def _ranked_translations(kind: str, tables: Tables) -> Iterable[tuple[str, Sequence[tuple[str, int]]]]:
    if kind == "fuzzy":
        return zip(tables["sources"], ([(target, 1)] for target in tables["targets"]), strict=True)
    if kind in ("stm", "ltm"):
        return zip(reversed(tables["sources"]), reversed(tables["translations"]), strict=True)
    return list(tables["sentences"].items())


def _markers_file(tables: Tables) -> str:
    """The lists that came from the user's file, as TOML."""
    lists = [tables[key] for key in ("markers", "source_markers", "target_markers") if key in tables]
    lines = []
    for name, listed in {each["name"]: each for each in lists if each["name"].startswith("file-")}.items():
        headings = {"negation": listed["negations"]}
        for word, category in listed["words"].items():
            headings.setdefault(_HEADINGS[category], []).append(word)
        lines.append(f"[{name.removeprefix('file-')}]")
        lines += [f"{key} = {json.dumps(words, ensure_ascii=False)}" for key, words in headings.items()]
    return "\n".join(lines)


def _corrections_file(tables: Tables) -> str:
    return "".join(
        json.dumps({"source": _spelt(source), "target": _spelt(" ".join(keys))}) + "\n"
        for source, translations in tables["corrections"].items()
        for keys in translations
    )


def _spelt(tokens: str) -> str:
    """Tokens with spaces between them, closed up again at hyphens and apostrophes."""
    return re.sub(r"(?<=\w') | (?='\w)", "", tokens.replace(" \u2010 ", "-"))


_OPTION_FILES = {
    "markers": ("markers.toml", _markers_file),
    "corrections": ("corrections.jsonl", _corrections_file),
}
