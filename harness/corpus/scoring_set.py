"""The test set for outputs made elsewhere: references and sources from files in any format, or from lists."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from harness.corpus.checks import check_pairs, check_references
from harness.corpus.direction import declared_languages
from harness.corpus.outputs import find_places, read_side, refuse_missing, remark_on_extras, systems_in
from harness.corpus.part import Part, unusable_as
from harness.corpus.shifts import align, fit, unequal_lengths
from harness.errors import HarnessError
from harness.formats import format_of, one_side
from harness.formats.cleaning import clean, clean_pairs
from harness.formats.remarks import gathering_remarks, remark
from harness.formats.units import NO_PLURAL_RULE, UNCONFIRMED, ReadOptions, Side, Units, remark_on_states
from harness.languages import parse_languages
from harness.records import Corpus, Languages, Pair
from harness.text import counted
lazy from harness.corpus.folders import languages_of

_NOTHING_TO_GO_BY = "there is nothing to score against; add --ref FILE, or --source FILE"
_NO_REFERENCES = "There are no references, so only the metrics that need none are used; --ref gives the rest."

Column = tuple[str, list[str]]
"""Where some texts come from, and the texts."""


def read_scoring_set(
    references: Sequence[Path],
    source: Path | None,
    langs: str | None,
    encoding: str | None,
    outputs: Sequence[Path] = (),
    keep_unconfirmed: bool = False,
) -> Corpus:
    """The test set. A side that is not known is empty.

    With no `references`, those beside the systems in the first output's file are taken, if it has any.
    """
    if not (references or source or (outputs and format_of(one_side(outputs[0])))):
        raise HarnessError(_NOTHING_TO_GO_BY)
    paths = [*references, *([source] if source else []), *outputs]
    is_keyed = bool(source) and all(format_of(one_side(path)) == "locales" for path in paths)
    options = ReadOptions(_languages(langs, paths, encoding), encoding, source=source if is_keyed else None)
    assert options.languages
    if is_keyed:  # Their reader pairs them, since plural forms have other keys in each language.
        source = None
        if not references:
            with gathering_remarks():
                keyed = _read(outputs[0], replace(options, side="output"))
            return _without_references(None, [keyed] if isinstance(keyed, Units) else [], outputs, options)
    if not references:
        with gathering_remarks():  # They are made again, and stored, when the outputs are read.
            held = systems_in(outputs[0], options.languages, encoding) if outputs else []
        if not _has_references(held, options):
            return _without_references(source, held, outputs, options)
        references = outputs[:1]
    sides: list[tuple[Path, Side]] = [(path, "reference") for path in references]
    sides += [(source, "source")] if source else []
    with gathering_remarks() as notes:
        files = [(str(path), _read(path, replace(options, side=side))) for path, side in sides]
        lines = [(origin, texts) for origin, texts in files if isinstance(texts, list)]
        if len(lines) == len(files):
            columns = _aligned(lines, outputs, options)
            corpus = _of_columns(
                columns[: len(references)], columns[-1] if source else None, options.languages
            )
        else:
            corpus = _of_units(
                files, bool(source), options.languages, UNCONFIRMED if keep_unconfirmed else ()
            )
    return replace(corpus, name=one_side(references[0]).name.stem, notes=(*notes, *corpus.notes))


def _has_references(held: Sequence[Units], options: ReadOptions) -> bool:
    """Whether the file of these systems has references beside them."""
    if held and not all(units.is_reference for units in held):
        with suppress(HarnessError), gathering_remarks():
            found = read_side(held[0].file, replace(options, side="reference"))[0]
            targets = [pair.target for pair in found.pairs] if isinstance(found, Units) else []
            # A lone column of outputs may also serve another file as its reference.
            return any(targets) and (len(held) > 1 or targets != [pair.target for pair in held[0].pairs])
    return False


def _without_references(
    source: Path | None, held: Sequence[Units], outputs: Sequence[Path], options: ReadOptions
) -> Corpus:
    """Every unit is a segment, whatever its state: an untranslated one is a fault of the delivery."""
    assert options.languages
    path = source or outputs[0]
    with gathering_remarks() as notes:
        texts = _read(source, replace(options, side="source")) if source else held[0] if held else []
        if isinstance(texts, Units):
            pairs = texts.pairs
            _account_for_unchecked(texts, are_outputs=not source)
        else:
            pairs = [Pair(line, "") for line in _aligned([(str(path), texts)], outputs, options)[0][1]]
    test = clean_pairs(
        [replace(pair, target="", other_targets=(), target_markup=None) for pair in pairs], path
    )
    if not any(pair.source for pair in test):
        raise HarnessError(f"{path} has no sources, so {_NOTHING_TO_GO_BY}")
    sides = [pair.source for pair in test], [pair.target for pair in pairs]
    warnings = () if source else check_pairs(str(path), *sides, options.languages, by_position=False)
    name = one_side(path).name.stem
    return Corpus(name, options.languages, (), (), test, (*notes, _NO_REFERENCES), tuple(warnings))


def _account_for_unchecked(units: Units, are_outputs: bool) -> None:
    """A gate must not pass a file for what it did not read."""
    if count := units.skipped[NO_PLURAL_RULE]:
        raise HarnessError(
            f"{units.file}: the forms of {counted(count, 'plural message')} cannot be checked, as the header has "
            "no Plural-Forms rule; add the language's"
        )
    if units.skipped:
        remark(f"Not checked: {Part([], units.skipped).describe_skipped()}.")
    if are_outputs and (count := sum(p.state in UNCONFIRMED and bool(p.target.strip()) for p in units.pairs)):
        remark(
            f"Fuzzy or unconfirmed in {units.file}: {counted(count, 'translation')}. That is no fault, but a "
            "build may leave such text out, as msgfmt does."
        )


def scoring_set_of_lists(
    references: Sequence[Sequence[str]], source: Sequence[str] | None, langs: str | None
) -> Corpus:
    """The same from texts in memory: a list for each reference, with an item for each segment."""
    if not langs:
        raise HarnessError('give the languages, as in langs="de-en"')
    if not references:
        if not any(source or ()):
            raise HarnessError("give a list for each reference, references=[[...], [...]], or source=[...]")
        test = clean_pairs([Pair(text, "") for text in source or ()], "the source")
        return Corpus("test set", parse_languages(langs), (), (), test, (_NO_REFERENCES,))
    columns = [(f"reference {number}", list(texts)) for number, texts in enumerate(references, 1)]
    sources = None if source is None else ("the source", list(source))
    for column in filter(None, [*columns, sources]):
        if len(column[1]) != len(references[0]):
            raise unequal_lengths(*column, *columns[0])
    return _of_columns(columns, sources, parse_languages(langs))


def _languages(langs: str | None, paths: Sequence[Path], encoding: str | None) -> Languages:
    """As given; else as the first file that states them does; else by the name of a file or its folder."""
    if langs:
        return parse_languages(langs)
    named = next(filter(None, map(languages_of, paths)), None)
    for file in map(one_side, paths):
        with suppress(HarnessError), gathering_remarks():
            if format_of(file):
                found = read_side(file, ReadOptions(None, encoding, side="reference"))
                stated = declared_languages([units for units in found if isinstance(units, Units)], file)
                return named if named and named.reversed() == stated else stated
    if named is None:
        raise HarnessError("the files do not say their languages; give them as in --langs de-en")
    return named


def _read(path: Path, options: ReadOptions) -> list[str] | Units:
    found = read_side(one_side(path), options)
    if not found or isinstance(found[0], str):
        return list(map(str, found))
    units = found[0]
    if options.side == "reference":
        remark_on_states(units)
    if options.side == "source" and not any(pair.source for pair in units.pairs):
        units.pairs = [replace(pair, source=pair.target, target="") for pair in units.pairs]
    # A column with nothing beside it is lines, whatever file it is in.
    if not any(
        pair.id or pair.document or pair.other_targets or (pair.source and pair.target)
        for pair in units.pairs
    ):
        return [pair.source if options.side == "source" else pair.target for pair in units.pairs]
    return units


def _aligned(columns: list[Column], outputs: Sequence[Path], options: ReadOptions) -> list[Column]:
    """An output shows whether blank lines at the end of all the others are segments."""
    origins = [origin for origin, _ in columns]
    if outputs and not any("".join(texts[-1:]).strip() for _, texts in columns):
        with suppress(HarnessError), gathering_remarks():  # An output that does not fit is refused later.
            texts = _read(outputs[0], replace(options, side="output"))
            if isinstance(texts, list):
                return list(zip(origins, align([*columns, (str(outputs[0]), texts)]), strict=False))
    return list(zip(origins, align(columns), strict=True))


def _of_columns(references: Sequence[Column], source: Column | None, languages: Languages) -> Corpus:
    """From columns of one length. An empty line is a reference, as it is to sacrebleu."""
    first, *others = targets = [clean(texts, origin) for origin, texts in references]
    sources = clean(source[1], source[0]) if source else [""] * len(first)
    test = list(map(Pair, sources, first, zip(*others, strict=True) if others else repeat(()), strict=False))
    warnings = []
    for (origin, _), texts in zip(references, targets, strict=True):
        # With no sources, the first reference still shows whether a further one has slipped.
        partner = sources if source or texts is first else first
        warnings += check_pairs(origin, partner, texts, languages, by_position=any(partner))
    return _checked(
        [origin for origin, _ in references], Corpus("test set", languages, (), (), test), warnings
    )


def _of_units(
    files: Sequence[tuple[str, list[str] | Units]],
    has_source: bool,
    languages: Languages,
    kept_states: Sequence[str],
) -> Corpus:
    """The first file that has units gives the segments. The others are matched to it, as outputs are."""
    base_origin, base = next((origin, units) for origin, units in files if isinstance(units, Units))
    whole = clean_pairs(base.pairs, base_origin)
    if has_source:
        *files, source = files
        whole = whole if source[1] is base else _with_sources(*source, base_origin, whole)
    sides = [
        list(whole) if texts is base else _matched(origin, _pairs(texts, origin), base_origin, whole)
        for origin, texts in files
    ]
    by_line = [isinstance(texts, list) for _, texts in files]
    test, skipped = [], Counter(base.skipped)
    for place, row in enumerate(zip(*sides, strict=True)):
        reasons = [unusable_as(pair, kept_states) for pair in row]
        usable = (
            pair for pair, reason, is_line in zip(row, reasons, by_line, strict=True) if is_line or not reason
        )
        references = [text for pair in usable for text in pair.references]
        if references:
            if tuple(references) != whole[place].references:
                whole[place] = replace(
                    whole[place], target=references[0], other_targets=tuple(references[1:])
                )
            test.append(whole[place])
        else:
            skipped[reasons[0] or ""] += 1
    notes = (f"Skipped: {Part([], skipped).describe_skipped()}.",) if skipped else ()
    sources, targets = [pair.source for pair in test], [pair.target for pair in test]
    is_placed = (base.by_position or any(by_line)) and any(sources)
    warnings = check_pairs(files[0][0], sources, targets, languages, by_position=is_placed)
    origins = [origin for origin, _ in files]
    return _checked(origins, Corpus("test set", languages, (), (), test, notes, whole_test=whole), warnings)


def _with_sources(origin: str, texts: list[str] | Units, base_origin: str, whole: list[Pair]) -> list[Pair]:
    """In the order of the sources, if that can be told: it is the order in which a system was given them."""
    sources = texts.pairs if isinstance(texts, Units) else [Pair(line, "") for line in texts]
    sources = clean_pairs(sources, origin)
    if {pair.source for pair in sources} & {pair.source for pair in whole} - {""}:
        return list(
            map(replace, _matched(base_origin, whole, origin, [pair for pair in sources if pair.source]))
        )
    sources = _matched(origin, sources, base_origin, [replace(pair, source="") for pair in whole])
    return [replace(pair, source=own.source) for pair, own in zip(whole, sources, strict=True)]


def _pairs(texts: list[str] | Units, origin: str) -> list[Pair]:
    return clean_pairs(
        texts.pairs if isinstance(texts, Units) else [Pair("", line) for line in texts], origin
    )


def _matched(origin: str, pairs: list[Pair], base_origin: str, whole: list[Pair]) -> list[Pair]:
    places = find_places(origin, pairs, whole)
    if places is None:
        lines = [pair.target or pair.source for pair in pairs]
        if len(fit(lines, len(whole))) != len(whole):
            raise unequal_lengths(origin, lines, base_origin, [pair.target or pair.source for pair in whole])
        return pairs[: len(whole)]
    refuse_missing(origin, pairs, places, whole)
    remark_on_extras(origin, pairs, places)
    return [pairs[place] for place in places if place is not None]


def _checked(origins: Sequence[str], corpus: Corpus, warnings: Sequence[str]) -> Corpus:
    if not any(text.strip() for pair in corpus.test for text in pair.references):
        skipped = "".join(f" ({note.lower().rstrip('.')})" for note in corpus.notes)
        raise HarnessError(
            f"{origins[0]}: the test set is empty{skipped}; give it a reference for each segment"
        )
    empty = check_references(origins[0] if len(origins) == 1 else "The test set", corpus.test)
    return replace(corpus, warnings=(*empty, *warnings))
