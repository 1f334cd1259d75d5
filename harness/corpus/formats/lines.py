"""Line-aligned text: a file for each side, a segment to a line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.corpus.line_alignment import align
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError
from harness.formats.delimited import unquoted_lines
from harness.formats.files import InputFile
from harness.formats.headings import parse_heading
from harness.formats.language_tags import choose_languages, guessed_tag, is_wanted
from harness.records import Languages

DOCUMENTS = "docs"
_ROLES = {"src": "source", "source": "source", "tgt": "target", "trg": "target", "target": "target"}
_ROLES |= {"ref": "target", "reference": "target", DOCUMENTS: DOCUMENTS, "docid": DOCUMENTS}
_PART_SUFFIXES = (".train", ".dev", ".devtest", ".test")
_SIDE_MARK = re.compile(r"\.(src|source|tgt|target|ref(?:erence)?[-.]?(?:\d{1,2}|[a-z])?)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Side:
    """What a name says of a file: `train.ref2.fr` has the stem `train` and the label `fr`."""

    file: InputFile
    stem: str
    label: str
    """A language tag, `source`, `target` or `docs`."""


def side_named(file: InputFile, wanted: Languages | None) -> Side | None:
    name = file.name.stem if file.suffix == ".txt" else file.name.name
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
    columns = align([(str(file), unquoted_lines(file.read_text(options.encoding))) for file in files])
    documents = columns.pop() if labelled(DOCUMENTS) else []
    named = (languages.source, languages.target) if languages else (None, None)
    source, target, *others = columns
    return [Units(sources[0], named, source, target, others, documents, by_position=True, by_line=True)]
