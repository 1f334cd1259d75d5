"""References and outputs: one side of a test set, from a file in any format, with no line left out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.corpus.checks import check_pairs, check_references
from harness.corpus.formats import FORMATS
from harness.corpus.line_alignment import align, unequal_lengths
from harness.corpus.part import references_of
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError
from harness.formats.cleaning import clean
from harness.formats.delimited import has_columns, unquoted_lines
from harness.formats.files import InputFile, one_file
from harness.formats.remarks import gathering_remarks
from harness.languages import parse_languages
from harness.records import Corpus, Languages, Pair

if TYPE_CHECKING:
    from harness.corpus.one_side import Side


Column = tuple[str, list[str]]
"""Where some texts come from, and the texts."""


def read_outputs(path: str | Path, languages: Languages, encoding: str | None = None) -> list[str]:
    """A system's translations, as they stand in the file."""
    return _read_side(one_file(path), ReadOptions(languages, encoding), "output").targets


def read_scoring_set(
    references: Sequence[Path],
    source: Path | None,
    langs: str | None,
    encoding: str | None,
    outputs: Sequence[Path] = (),
) -> tuple[Corpus, bool]:
    """The test set for outputs made elsewhere, and whether its sources are known; if not, they are empty.

    `outputs` are looked at only to tell whether blank lines in the references are segments.
    """
    languages = _languages(langs, [*references, *filter(None, [source]), *outputs])
    options = ReadOptions(languages, encoding)
    with gathering_remarks() as notes:
        files = [_read_side(one_file(path), options, "reference") for path in references]
    first = files[0]
    columns = [(str(units.file), texts) for units in files for texts in (units.targets, *units.other_targets)]
    sources: list[Column] = [(str(first.file), first.sources)] if first.sources else []
    if source:
        sources = [(str(source), _read_side(one_file(source), options, "source").targets)]
    aligned = _align_all([*columns, *sources], outputs, options)
    corpus = _test_set(
        aligned[: len(columns)],
        aligned[-1] if sources else None,
        languages,
        first.documents,
        keep_empty=len(columns) == len(files),
    )
    return replace(corpus, name=first.file.name.stem, notes=tuple(notes)), bool(sources)


def scoring_set_of_lists(
    references: Sequence[Sequence[str]], source: Sequence[str] | None, langs: str | None
) -> Corpus:
    """The same from texts in memory: a list for each reference, with an item for each segment."""
    if not langs:
        raise HarnessError('give the languages, as in langs="de-en"')
    if not references:
        raise HarnessError("give a list for each reference: references=[[...], [...]]")
    columns = [(f"reference {number}", list(texts)) for number, texts in enumerate(references, 1)]
    sources = None if source is None else ("the source", list(source))
    for column in filter(None, [*columns, sources]):
        if len(column[1]) != len(references[0]):
            raise unequal_lengths(*column, *columns[0])
    return _test_set(columns, sources, parse_languages(langs), (), keep_empty=True)


def _test_set(
    references: Sequence[Column],
    source: Column | None,
    languages: Languages,
    documents: Sequence[str],
    *,
    keep_empty: bool,
) -> Corpus:
    """Cleaned and checked, from columns of one length."""
    origins = [origin for origin, _ in references]
    targets = [clean(texts, origin) for origin, texts in references]
    if not any(text.strip() for texts in targets for text in texts):
        raise HarnessError(f"{origins[0]}: the test set is empty; give it a reference for each segment")
    blanks = [""] * len(targets[0])
    sources = clean(source[1], source[0]) if source else blanks
    rows = zip(
        sources,
        *references_of(targets, keep_empty=keep_empty),
        documents if len(documents) == len(sources) else blanks,
        strict=True,
    )
    test = [Pair(text, first, further, document or None) for text, first, further, document in rows]
    warnings = check_references(origins[0] if len(origins) == 1 else "The test set", test)
    for origin, texts in zip(origins, targets, strict=True):
        # With no sources, the first reference still shows whether a further one has slipped.
        partner = sources if source or texts is targets[0] else targets[0]
        warnings += check_pairs(origin, partner, texts, languages, by_position=any(partner))
    return Corpus("test set", languages, (), (), test, warnings=tuple(warnings))


def _align_all(columns: Sequence[Column], outputs: Sequence[Path], options: ReadOptions) -> list[Column]:
    origins = [origin for origin, _ in columns]
    if outputs and not all(all(map(str.strip, texts)) for _, texts in columns):
        with suppress(HarnessError):  # An output that does not fit is refused later, under its own name.
            output = _read_side(one_file(outputs[0]), options, "output").targets
            return list(zip(origins, align([*columns, (str(outputs[0]), output)])[:-1], strict=True))
    return list(zip(origins, align(columns), strict=True))


def _languages(langs: str | None, paths: Sequence[Path]) -> Languages:
    if langs:
        return parse_languages(langs)
    from harness.corpus.folders import languages_of

    if named := next(filter(None, map(languages_of, paths)), None):
        return named
    raise HarnessError("the file names do not say the languages; give them as in --langs de-en")


def _read_side(file: InputFile, options: ReadOptions, side: "Side") -> Units:
    format = FORMATS.get(file.suffix, "json_lines" if file.suffix == ".json" else None)
    text = "" if format else file.read_text(options.encoding)
    if not format and not (file.suffix == ".txt" and has_columns(text)):
        return Units(file, targets=unquoted_lines(text))
    from harness.corpus import one_side  # Plain lines, the usual case, need no format's reader.

    return (
        one_side.of_file(file, format, options, side)
        if format
        else one_side.of_text(file, text, options, side)
    )
