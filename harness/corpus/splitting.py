"""From what was read to train, dev and test: splitting, reversing, limiting and filtering.

Neighbouring segments, and those of one document or one week, repeat each other. A random split would put
their twins in train, which new work never has, and so flatter a translation memory.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from zlib import crc32

from harness.corpus.checks import check_references
from harness.corpus.folders import WHOLE
from harness.corpus.part import Part, has_codes, keeping_tags
from harness.corpus.raw_corpus import RawCorpus
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.formats.units import MACHINE
from harness.plugins.request import given_flags
from harness.records import Corpus, Languages, Pair
from harness.text import counted
lazy from harness.corpus.matching import unknown_words

_SPLIT_OPTIONS = ("test_on", "train_size", "dev_size", "test_size", "drop_seen", "known_words")
TEST_SHARE = 10
"""One pair in this many."""
MAX_TEST_SIZE = 2000
_RUN_LENGTH = 100
_LARGEST_DOCUMENT_SHARE = 3
"""A document is held out whole only if it is at most one part in this many."""


@dataclass(frozen=True, slots=True)
class HeldOut:
    pairs: list[Pair]
    rest: list[Pair]
    method: str
    """Such as `the newest units, from 2024-01-31`."""
    blocks: Sequence[int] = ()
    """If they are runs of neighbours, the number of each pair's run."""


def default_test_size(total: int) -> int:
    return min(MAX_TEST_SIZE, max(1, total // TEST_SHARE))


def oldest_first(pairs: list[Pair]) -> list[Pair]:
    """Units with no date count as the oldest; those with the same date keep their order."""
    return sorted(pairs, key=lambda pair: pair.date or "")


def hold_out(pairs: list[Pair], size: int, largest: int) -> HeldOut:
    """About `size` of the pairs, which are oldest first. One whole document may bring up to `largest`."""
    total, blocks = len(pairs), list[int]()
    size = min(size, total)
    if size == 0:
        return HeldOut([], pairs, "")
    # A memory that was imported in one go has one date, or dates that say nothing of most of its units.
    if (day := pairs[-size].date) and pairs[total // 2].date and pairs[0].date != day:
        places: Sequence[int] = range(total - size, total)
        method = f"the newest units, from {day[:4]}-{day[4:6]}-{day[6:8]}"
    elif documents := _documents(pairs, size, min(largest, total // _LARGEST_DOCUMENT_SHARE)):
        places = sorted(place for document in documents for place in document)
        method = counted(len(documents), "whole document")
    else:
        runs, method = list(_runs(total, size)), "runs of neighbouring segments"
        places = [place for run in runs for place in run]
        blocks = [number for number, run in enumerate(runs) for _ in run]
    kept = bytearray([True]) * total
    for place in places:
        kept[place] = False
    return HeldOut([pairs[place] for place in places], list(compress(pairs, kept)), method, blocks)


def _documents(pairs: Sequence[Pair], size: int, largest: int) -> list[list[int]]:
    """Documents that fill at least half of `size`, or else the smallest one that is too large, if any will do."""
    by_name: dict[str, list[int]] = {}
    for place, pair in enumerate(pairs):
        if pair.document is not None:
            by_name.setdefault(pair.document, []).append(place)
    if len(by_name) < 2:
        return []
    # In an order that has nothing to do with the subject, as that of the names would.
    documents = [
        by_name[name] for name in sorted(by_name, key=lambda name: crc32(name.encode(errors="replace")))
    ]
    chosen, room = [], size
    for document in documents:
        if len(document) <= room:
            chosen.append(document)
            room -= len(document)
    if 2 * room <= size:
        return chosen
    return sorted((document for document in documents if size < len(document) <= largest), key=len)[:1]


def _runs(total: int, size: int) -> Iterator[range]:
    """The ends of equal stretches, so that test covers the whole file."""
    count = -(-size // _RUN_LENGTH)
    for run in range(1, count + 1):
        kept = (total - size) * run // count
        yield range(kept + size * (run - 1) // count, kept + size * run // count)


def partition(raw: RawCorpus, request: CorpusRequest, *, needs_test: bool = True) -> Corpus:
    """Without `needs_test`, no test set is held out unless the request gives its size."""
    notes = [*raw.notes, *describe_reading(raw, request.keep_tags)]
    train, dev, held = _split(raw, request, notes, needs_test)
    test, blocks = held.pairs, held.blocks
    warnings = [*raw.warnings, *_machine_translation(raw, test)]
    # After the split, so that the option does not move it.
    if request.keep_tags:
        train, dev, test = (keeping_tags(pairs, raw.name) for pairs in (train, dev, test))
    languages = raw.languages
    if request.reverse:
        languages = languages.reversed()
        train, dev, test = _reverse(train), _reverse(dev), _reverse(test)
    if request.train_size is not None and request.train_size < len(train):
        notes.append(f"Train is limited to the last {request.train_size:,} of {len(train):,} pairs.")
        train = train[len(train) - request.train_size :]
    if request.test_on == "train":
        notes.append("Tested on train: the scores show what the systems retain, not how they translate.")
        test, blocks = train, ()
    if not test and not needs_test:
        return Corpus(raw.name, languages, train, dev, (), tuple(notes), tuple(warnings))
    if not test:
        raise HarnessError(f"{raw.name}: the test set is empty; give it at least one translated segment")
    whole_test = test
    test = _first("Test", _filter(test, train, request, notes), request.test_size, notes)
    dev = _first("Dev", dev, request.dev_size, notes)
    warnings += check_references("The test set", test)
    block_of = dict(zip(map(id, whole_test), blocks, strict=False))
    return Corpus(
        *(raw.name, languages, train, dev, test, tuple(notes), tuple(warnings), whole_test),
        keeps_tags=request.keep_tags,
        drawn_singly=raw.drawn_singly and request.test_on == "test",
        blocks=[block_of[id(pair)] for pair in test] if blocks else (),
    )


def describe_reading(raw: RawCorpus, keep_tags: bool, converting: bool = False) -> list[str]:
    """What was skipped and what had tags. A part that was named but has no pairs is refused."""
    notes = []
    for name, part in raw.parts.items():
        within = "" if name == WHOLE else f" in {name}"
        if not part.pairs and name in (WHOLE, "test"):
            skipped = f" (skipped: {part.describe_skipped()})" if part.skipped else ""
            subject = raw.name if name == WHOLE else f"{raw.name}: the test set is empty; it"
            raise HarnessError(f"{subject} has no translated segments{skipped}. Use a file that has some")
        if part.skipped:
            notes.append(f"Skipped{within}: {part.describe_skipped()}.")
        if (keep_tags or not converting) and (tagged := sum(map(has_codes, part.pairs))):
            fate = "kept as numbered placeholders" if keep_tags else "removed; --keep-tags keeps them"
            notes.append(f"Segments with inline tags{within}: {tagged:,}. The tags were {fate}.")
    return notes


def unsplit(raw: RawCorpus, request: CorpusRequest) -> tuple[Part, Languages]:
    """Every pair that was read, in the order of the files."""
    if given := [name for name in _SPLIT_OPTIONS if name in given_flags(request)]:
        raise HarnessError(f"--{given[0].replace('_', '-')} acts on a split corpus; use it with corpus split")
    whole = Part()
    for part in raw.parts.values():
        pairs = keeping_tags(part.pairs, raw.name) if request.keep_tags else part.pairs
        whole.pairs += _reverse(pairs) if request.reverse else pairs
        whole.skipped += part.skipped
    return whole, raw.languages.reversed() if request.reverse else raw.languages


def _reverse(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair.reversed() for pair in pairs]


def _split(
    raw: RawCorpus, request: CorpusRequest, notes: list[str], needs_test: bool
) -> tuple[list[Pair], list[Pair], HeldOut]:
    """The parts that the corpus has, and those that it lacks held out of the rest."""
    parts = raw.parts
    rest = oldest_first((parts.get("train") or parts.get(WHOLE) or Part()).pairs)
    dev_size, methods = request.dev_size or 0, []
    if "test" in parts:
        test = HeldOut(parts["test"].pairs, rest, "", raw.blocks)
    else:
        _refuse_leaving_nothing("test", request.test_size, rest)
        size = request.test_size or default_test_size(len(rest))
        test = hold_out(
            rest, size if needs_test or request.test_size else 0, request.test_size or MAX_TEST_SIZE
        )
        rest = test.rest
        methods += [f"test is {test.method}"] if test.pairs else []
        if request.dev_size is None:
            dev_size = min(size // 2, len(rest) // 2)
    if "dev" in parts:
        dev = parts["dev"].pairs
    else:
        _refuse_leaving_nothing("dev", request.dev_size, rest)
        held = hold_out(rest, dev_size, request.dev_size or min(2 * dev_size, MAX_TEST_SIZE // 2))
        dev, rest = held.pairs, held.rest
        methods += [f"dev is {held.method}"] if dev else []
    if methods:
        notes.append(f"Split: {'; '.join(methods)}.")
    return rest, dev, test


def _refuse_leaving_nothing(part: str, size: int | None, rest: Sequence[Pair]) -> None:
    if size and size >= len(rest) > 0:
        raise HarnessError(
            f"--{part}-size {size} leaves none of the {len(rest):,} pairs to train on; "
            f"lower it, or name a file with --{part} to use all of that"
        )


def _machine_translation(raw: RawCorpus, test: Sequence[Pair]) -> list[str]:
    if not test or not any(pair.origin == MACHINE for part in raw.parts.values() for pair in part.pairs):
        return []
    count = sum(part.machine_translated for part in raw.parts.values())
    return [
        f"Units marked as machine-translated: {count:,}, of which {sum(pair.origin == MACHINE for pair in test):,} "
        "in test. As references they flatter the engine that made them."
    ]


def _filter(test: list[Pair], train: Sequence[Pair], request: CorpusRequest, notes: list[str]) -> list[Pair]:
    if request.drop_seen:
        seen = {pair.source for pair in train}
        test = _keep(test, [pair.source not in seen for pair in test], "whose source is in train", notes)
    if request.known_words:
        unknown = unknown_words(train, [pair.source for pair in test])
        test = _keep(test, [not words for words in unknown], "with a word that train lacks", notes)
    return test


def _keep(test: list[Pair], wanted: Sequence[bool], which: str, notes: list[str]) -> list[Pair]:
    kept = [pair for pair, keep in zip(test, wanted, strict=True) if keep]
    if not kept:
        raise HarnessError(f"the test set is empty once segments {which} are dropped; leave out that option")
    notes.append(f"Dropped {len(test) - len(kept):,} of {len(test):,} test segments {which}.")
    return kept


def _first(part: str, pairs: list[Pair], size: int | None, notes: list[str]) -> list[Pair]:
    if size is None or size >= len(pairs):
        return pairs
    notes.append(f"{part} is limited to the first {size:,} of {len(pairs):,} pairs.")
    return pairs[:size]
