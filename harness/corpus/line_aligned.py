"""Line-aligned text: a file for each side, a segment to a line. Quotation marks in it are text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, repeat

from harness.corpus.shifts import align
from harness.errors import HarnessError
from harness.formats import reader
from harness.formats.cleaning import clean, tidy
from harness.formats.decoding import split_lines
from harness.formats.files import InputFile
from harness.formats.headings import parse_heading
from harness.formats.language_tags import choose_languages, guessed_tag, is_wanted
from harness.formats.units import ReadOptions, Units
from harness.records import Corpus, Languages, Pair

LANGUAGES_FILE = "LANGS"
"""In a folder, holds what `--langs` would be."""
DOCUMENTS = "docs"
_SGML = (".sgm", ".sgml")
_ROLES = {"src": "source", "source": "source", "tgt": "target", "trg": "target", "target": "target"}
_ROLES |= {"ref": "target", "reference": "target", DOCUMENTS: DOCUMENTS, "docid": DOCUMENTS}
_PART_SUFFIXES = (".train", ".dev", ".devtest", ".test")
_SIDE_MARK = re.compile(r"[.-](src|source|tgt|target|ref(?:erence)?[-.]?(?:\d{1,2}|[a-z])?)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Side:
    """What a name says of a file: `train.ref2.fr` has the stem `train` and the label `fr`."""

    file: InputFile
    stem: str
    label: str
    """A language tag, `source`, `target` or `docs`."""


def side_named(file: InputFile, wanted: Languages | None) -> Side | None:
    name = file.name.stem if file.suffix in (".txt", *_SGML) else file.name.name
    # In `train.en-fr.en` the last dot parts off the side, but in `train_en.txt` and `en.txt` none does.
    splits = [name.rpartition(".")]
    if file.suffix == ".txt":
        splits += [name.rpartition("_"), name.rpartition("-")]
    if splits[0][2].isdigit():
        splits = [splits[0][0].rpartition(".")]
    for stem, _, word in splits:
        bare = word.rstrip("0123456789")
        if label := _ROLES.get(bare.lower()) or guessed_tag(word, wanted) or guessed_tag(bare, wanted):
            return Side(file, str(file.name.parent / _SIDE_MARK.sub("", stem)), label)
    # FLORES has the language first: `eng_Latn.devtest`.
    if file.suffix in _PART_SUFFIXES and (label := guessed_tag(file.name.stem, wanted)):
        return Side(file, str(file.name.parent / file.suffix[1:]), label)
    return _side_spelled_out(file, wanted) if file.suffix == ".txt" else None


def _side_spelled_out(file: InputFile, wanted: Languages | None) -> Side | None:
    """As in `src-train.txt`, `News English.txt` or `en/news.txt`. Only the wanted languages count."""
    folder, words = file.name.parent, re.split(r"[ ._-]+", file.name.stem)
    for word, stem in (
        (words[-1], folder / "-".join(words[:-1])),
        (words[0], folder / "-".join(words[1:])),
        (folder.name, folder.parent / file.name.stem),
    ):
        if (label := _ROLES.get(word.lower())) and label != DOCUMENTS:
            return Side(file, str(stem), label)
        if wanted and (language := parse_heading(word, wanted).language) and is_wanted(language, wanted):
            return Side(file, str(stem), language)
    return None


def read(sides: Sequence[Side], options: ReadOptions) -> list[Units]:
    """From files that share a stem. Several in the target language are several references."""

    def labelled(label: str) -> list[InputFile]:
        files = [side.file for side in sides if side.label == label]
        return sorted(files, key=lambda file: (len(file.name.name), file.name))

    tags = {side.label for side in sides} - set(_ROLES.values())
    if labelled("source") and labelled("target"):
        sources, targets, languages = labelled("source"), labelled("target"), None
    else:
        languages = choose_languages(tags, options.languages, None, f"{sides[0].file} with its partners")
        sources, targets = labelled(languages.source), labelled(languages.target)
    files = [sources[0], *targets, *labelled(DOCUMENTS)[:1]]
    if twins := [file for file in files if sum(file.name == side.file.name for side in sides) > 1]:
        raise HarnessError(f"{twins[0].name} is there both packed and unpacked; remove one")
    named = (languages.source, languages.target) if languages else (None, None)
    if sources[0].suffix in _SGML:
        return [Units(sources[0], named, _sgml_pairs(sources[0], targets, options))]
    columns = align([(str(file), split_lines(file.read_text(options.encoding))) for file in files])
    documents = [name.strip() or None for name in columns.pop()] if labelled(DOCUMENTS) else repeat(None)
    source, target, *others = (clean(lines, file) for lines, file in zip(columns, files, strict=False))
    pairs = list(
        map(
            Pair, source, target, zip(*others, strict=True) if others else repeat(()), documents, strict=False
        )
    )
    return [Units(sources[0], named, pairs, by_position=True, by_line=True)]


def _sgml_pairs(source: InputFile, targets: Sequence[InputFile], options: ReadOptions) -> list[Pair]:
    """NIST's SGML has a file for each side too, but ids pair them."""
    sources, *sides = (reader("wmt")(file, options)[0].pairs for file in (source, *targets))
    references: dict[object, list[str]] = {}
    for pair in (pair for side in sides for pair in side):
        references.setdefault((pair.document, pair.id), []).extend(
            pair.references if pair.target else [pair.source]
        )
    found = (references.get((pair.document, pair.id), [""]) for pair in sources)
    return [
        replace(pair, source=pair.source or pair.target, target=first, other_targets=tuple(others))
        for pair, (first, *others) in zip(sources, found, strict=True)
    ]


def plain_text_files(corpus: Corpus) -> dict[str, bytes]:
    """By name, a file for each side of each part that has pairs."""
    source, target = corpus.languages.source, corpus.languages.target
    if source == target:
        source, target = "src", "tgt"
    files = {LANGUAGES_FILE: [str(corpus.languages)]}
    for part, pairs in (("train", corpus.train), ("dev", corpus.dev), ("test", corpus.test)):
        if pairs:
            files[f"{part}.{source}"] = [pair.source for pair in pairs]
            for number, references in enumerate(_reference_lines(pairs), 1):
                files[f"{part}.ref{number}.{target}" if number > 1 else f"{part}.{target}"] = references
        if any(pair.document for pair in pairs):
            files[f"{part}.{DOCUMENTS}"] = [tidy(pair.document or "") for pair in pairs]
    return {name: "".join(f"{line}\n" for line in lines).encode() for name, lines in files.items()}


def _reference_lines(pairs: Sequence[Pair]) -> list[list[str]]:
    """A segment with fewer references than others repeats its first, as an empty line would count in TER."""
    most = max(len(pair.references) for pair in pairs)
    rows = ((*pair.references, *[pair.target] * most) for pair in pairs)
    return [list(lines) for lines in islice(zip(*rows, strict=False), most)]
