"""From what was read to the three parts: splitting, reversing, limiting and filtering."""

from collections.abc import Sequence

from harness.corpus.checks import check_references
from harness.corpus.folders import WHOLE
from harness.corpus.holdout import MAX_TEST_SIZE, default_test_size, hold_out, oldest_first
from harness.corpus.part import Part
from harness.corpus.raw_corpus import RawCorpus
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.flags import given_flags
from harness.records import Corpus, Languages, Pair

_SPLIT_OPTIONS = ("test_on", "train_size", "dev_size", "test_size", "drop_seen", "known_words")


def partition(raw: RawCorpus, request: CorpusRequest, *, needs_test: bool = True) -> Corpus:
    """Without `needs_test`, no test set is held out unless the request gives its size."""
    notes = [*raw.notes, *describe_reading(raw, request.keep_tags)]
    train, dev, test = _split(raw, request, notes, needs_test)
    warnings = [*raw.warnings, *_machine_translation(raw, test)]
    languages = raw.languages
    if request.reverse:
        languages = languages.reversed()
        train, dev, test = _reverse(train), _reverse(dev), _reverse(test)
    if request.train_size is not None and request.train_size < len(train):
        notes.append(f"Train is limited to the last {request.train_size:,} of {len(train):,} pairs.")
        train = train[len(train) - request.train_size :]
    if request.test_on == "train":
        notes.append("Tested on train: the scores show what the systems retain, not how they translate.")
        test = train
    if not test and not needs_test:
        return Corpus(raw.name, languages, train, dev, (), tuple(notes), tuple(warnings))
    if not test:
        raise HarnessError(f"{raw.name}: the test set is empty; give it at least one translated segment")
    whole_test = test
    test = _first("Test", _filter(test, train, request, notes), request.test_size, notes)
    dev = _first("Dev", dev, request.dev_size, notes)
    warnings += check_references("The test set", test)
    return Corpus(raw.name, languages, train, dev, test, tuple(notes), tuple(warnings), whole_test)


def describe_reading(raw: RawCorpus, keep_tags: bool) -> list[str]:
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
        if part.tagged:
            fate = "kept as numbered placeholders" if keep_tags else "removed; --keep-tags keeps them"
            notes.append(f"Segments with inline tags{within}: {part.tagged:,}. The tags were {fate}.")
    return notes


def unsplit(raw: RawCorpus, request: CorpusRequest) -> tuple[Part, Languages]:
    """Every pair that was read, in the order of the files."""
    if given := [name for name in _SPLIT_OPTIONS if name in given_flags(request)]:
        raise HarnessError(f"--{given[0].replace('_', '-')} acts on a split corpus; use it with corpus split")
    turn = _reverse if request.reverse else list
    whole = Part()
    for part in raw.parts.values():
        whole.pairs += turn(part.pairs)
        whole.dates += part.dates
        whole.machine_translated.update(turn(list(part.machine_translated)))
        whole.skipped += part.skipped
    return whole, raw.languages.reversed() if request.reverse else raw.languages


def _reverse(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair.reversed() for pair in pairs]


def _split(
    raw: RawCorpus, request: CorpusRequest, notes: list[str], needs_test: bool
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """The parts that the corpus has, and those that it lacks held out of the rest."""
    parts = raw.parts
    rest = oldest_first(parts.get("train") or parts.get(WHOLE) or Part())
    dev_size, methods = request.dev_size or 0, []
    if "test" in parts:
        test = parts["test"].pairs
    else:
        _refuse_leaving_nothing("test", request.test_size, rest)
        size = request.test_size or default_test_size(len(rest.pairs))
        held = hold_out(
            rest, size if needs_test or request.test_size else 0, request.test_size or MAX_TEST_SIZE
        )
        test, rest = held.pairs, held.rest
        methods += [f"test is {held.method}"] if test else []
        if request.dev_size is None:
            dev_size = min(size // 2, len(rest.pairs) // 2)
    if "dev" in parts:
        dev = parts["dev"].pairs
    else:
        _refuse_leaving_nothing("dev", request.dev_size, rest)
        held = hold_out(rest, dev_size, request.dev_size or min(2 * dev_size, MAX_TEST_SIZE // 2))
        dev, rest = held.pairs, held.rest
        methods += [f"dev is {held.method}"] if dev else []
    if methods:
        notes.append(f"Split: {'; '.join(methods)}.")
    return rest.pairs, dev, test


def _refuse_leaving_nothing(part: str, size: int | None, rest: Part) -> None:
    if size and size >= len(rest.pairs) > 0:
        raise HarnessError(
            f"--{part}-size {size} leaves none of the {len(rest.pairs):,} pairs to train on; "
            f"lower it, or name a file with --{part} to use all of that"
        )


def _machine_translation(raw: RawCorpus, test: Sequence[Pair]) -> list[str]:
    marked = {pair for part in raw.parts.values() for pair in part.machine_translated}
    if not marked or not test:
        return []
    count = sum(pair in marked for part in raw.parts.values() for pair in part.pairs)
    return [
        f"Units marked as machine-translated: {count:,}, of which {sum(pair in marked for pair in test):,} "
        "in test. As references they flatter the engine that made them."
    ]


def _filter(test: list[Pair], train: Sequence[Pair], request: CorpusRequest, notes: list[str]) -> list[Pair]:
    if request.drop_seen:
        seen = {pair.source for pair in train}
        test = _keep(test, [pair.source not in seen for pair in test], "whose source is in train", notes)
    if request.known_words:
        from harness.corpus.matching import unknown_words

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
