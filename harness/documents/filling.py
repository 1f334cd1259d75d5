"""The text of each slot: a stored translation if the memory has its source, and else the system's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat

from harness.codes import code_damage, split_edges, without_codes
from harness.corpus.matching import ranked_translations
from harness.documents.document import Fill, Slot
from harness.errors import HarnessError
from harness.execution.translator import Translator
from harness.formats.cleaning import tidy
from harness.formats.plurals import DEFAULT_RULE, forms_of, numbers_taking
from harness.formats.units import UNCONFIRMED
from harness.formats.xml_stream import NOT_IN_XML
from harness.messages import category_of_form, plural_categories
from harness.progress import Progress
from harness.records import Pair, Segment, Translation
from harness.text import nfc
lazy from harness.corpus.fuzzy import FuzzyIndex
lazy from harness.formats.inline_codes import with_placeholders

MEMORY = "memory"
_LARGE_NUMBER = 100
"""Its plural form stands in for one that no whole number takes, where the memory has none of that."""


class Memory:
    """The pairs that the system learnt from. It alone says what an exact match is, whichever system is used."""

    def __init__(self, pairs: Sequence[Pair], terms: Sequence[Pair], language: str) -> None:
        self._pairs, self._language = pairs, language
        self._terms = [(term.source.casefold(), term) for term in terms]
        self._by_source: defaultdict[str, list[Pair]] = defaultdict(list)
        for pair in pairs:
            self._by_source[pair.source].append(pair)

    def recall(self, slot: Slot) -> Fill | None:
        """It needs review if the source has several translations, and its context does not choose among them."""
        stored = self._alike(slot)
        categories = self._categories(slot.pair)
        for category in categories:
            own = [pair for pair in stored if category is None or self._categories(pair)[0] == category]
            same = [pair for pair in own if pair.context == slot.pair.context]
            # A later correction that names no context is for every one.
            latest = max((pair.date or "" for pair in same), default="")
            same += [pair for pair in own if not pair.context and latest < (pair.date or "")] if same else []
            ranked = ranked_translations(replace(pair, source="") for pair in same or own).get("", [])
            if ranked:
                is_chosen = len(ranked) == 1 or (same and (category or same[0].plural_form is None))
                is_confirmed = any(
                    pair.target == ranked[0][0] and pair.state not in UNCONFIRMED for pair in own
                )
                is_exact = bool(is_chosen) and is_confirmed and category == categories[0]
                share = 1.0 if is_exact else ranked[0][1] / sum(count for _, count in ranked)
                return Fill(ranked[0][0], MEMORY, share, needs_review=not is_exact)
        return None

    def _alike(self, slot: Slot) -> list[Pair]:
        """Those with the slot's source and codes, each with a sound target that has the source's edge spaces."""
        wanted = {tidy(slot.source), tidy(source_of(slot))}
        before, _, after = split_edges(slot.source)
        found = []
        for source in sorted({tidy(slot.pair.source), *wanted}):
            for pair in self._by_source.get(source, ()):
                own = with_placeholders(pair) if pair.source_markup or pair.target_markup else pair
                # Line breaks that only wrap the stored text need not be this one's.
                texts = (before + text + after for text in (split_edges(own.target)[1], tidy(own.target)))
                text = next((text for text in texts if not problem_with(slot, text)), None)
                if text and tidy(own.source) in wanted and not self._breaks_glossary(own):
                    found.append(replace(pair, target=text))
        return found

    def _breaks_glossary(self, pair: Pair) -> bool:
        """Perhaps, since a term may be inflected. The system then decides."""
        source, target = pair.source.casefold(), pair.target.casefold()
        verdicts = defaultdict(list)
        for word, term in self._terms:
            if word in source:
                is_used = any(text.casefold() in target for text in term.references)
                if term.state != "forbidden":
                    verdicts[word].append(is_used)
                elif is_used:
                    return True
        return not all(map(any, verdicts.values()))

    def _categories(self, pair: Pair) -> list[str | None]:
        if pair.plural_form is None:
            return [None]
        own = category_of_form(pair.plural_form, pair.plural_rule, self._language)
        general = (
            name for name, numbers in plural_categories(self._language).items() if _LARGE_NUMBER in numbers
        )
        return [own, *general] if own.isdecimal() else [own]

    def form_for(self, pair: Pair) -> int | None:
        """A system reads a plural form's number by the rule that most of its pairs have, not by the file's."""
        forms = range((forms_of(self._rule) or (2,))[0])
        known = {category_of_form(form, self._rule, self._language): form for form in forms}
        return next((known[own] for own in self._categories(pair) if own in known), pair.plural_form)

    @cached_property
    def _rule(self) -> str:
        rules = Counter(pair.plural_rule for pair in self._pairs if pair.plural_form is not None)
        return max(rules, key=rules.__getitem__, default=None) or DEFAULT_RULE

    def is_outdated(self, slot: Slot) -> bool:
        """Whether the memory has this key's translation as that of another source."""
        target = tidy(slot.pair.target)
        is_current = any(pair.target == target for pair in self._by_source.get(tidy(slot.source), ()))
        return (slot.pair.id, target) in self._keyed and not is_current

    @cached_property
    def _keyed(self) -> set[tuple[str, str]]:
        return {(pair.id, pair.target) for pair in self._pairs if pair.id}

    def matches(self, slots: Sequence[Slot]) -> list[int | None]:
        """The best fuzzy match of each, in percent."""
        sources = [tidy(slot.pair.source) for slot in slots]
        percents: dict[str, int | None] = {source: 100 for source in sources if source in self._by_source}
        if self._pairs and (others := list(set(sources) - percents.keys())):
            found = FuzzyIndex(list(self._by_source)).best(others)
            percents |= {
                source: match.percent if match else 0 for source, match in zip(others, found, strict=True)
            }
        return [percents.get(source) for source in sources]


def _numbers(slot: Slot) -> set[int]:
    form = slot.pair.plural_form
    return set() if form is None else numbers_taking(form, slot.pair.plural_rule or DEFAULT_RULE)


def source_of(slot: Slot) -> str:
    """Russian's form for 1 is also for 21, so "One file" will not do for its source."""
    lacks_number = slot.general and _numbers(slot) - {0, 1} and code_damage(slot.general, slot.source)
    return slot.general or "" if lacks_number else slot.source


def problem_with(slot: Slot, text: str) -> str | None:
    """Only a form that is for one or two numbers may leave the number out."""
    if not text.strip():
        return "the system returned no text"
    if NOT_IN_XML.search(text) and not NOT_IN_XML.search(slot.source):
        return f"the output has a control character: '{text}'"
    may_drop = 0 < len(_numbers(slot)) <= 2 and not slot.pair.source_markup
    problems = dict.fromkeys(
        each.problem for each in code_damage(source_of(slot), text, is_plural_form=may_drop)
    )
    return f"the output {', '.join(problems)}: '{text}'" if problems else None


def is_doubtful(translation: Translation, least: float) -> bool:
    if least and translation.confidence is None and translation.error is None:
        raise HarnessError("the system gives no confidence; leave out --min-confidence")
    return (translation.confidence or 0) < least


def fill(
    slots: Sequence[Slot], memory: Memory, translator: Translator, least: float, progress: Progress
) -> dict[Slot, str]:
    """Give a fill to each slot that can have a sound one with at least this confidence.

    Returns those that failed, each with the reason; or with none, if another of its group did.
    """
    asked, failed = [], {}
    for slot in slots:
        has_text = any(map(str.isalnum, without_codes(slot.source)))
        found = memory.recall(slot) or (None if has_text else Fill(slot.source, "copy", 1.0, False))
        if not found:
            asked.append(slot)
        elif (found.confidence or 0) >= least:
            slot.fill = found
    for slot, translation in _translations(asked, memory, translator, progress):
        if problem := translation.error or problem_with(slot, translation.text):
            failed[slot] = problem
        elif not is_doubtful(translation, least):
            slot.fill = Fill(translation.text, translator.name, translation.confidence)
    broken = {slot.group for slot in failed} - {None}
    incomplete = {slot.group for slot in slots if not slot.fill} - {None}
    for slot in slots:
        if slot.group in incomplete:
            slot.fill = None
        if slot.group in broken:
            failed.setdefault(slot, "")
    return failed


def _translations(
    slots: Sequence[Slot], memory: Memory, translator: Translator, progress: Progress
) -> Iterator[tuple[Slot, Translation]]:
    """A repeat is translated, and paid for, once."""
    repeats: dict[object, tuple[Segment, list[Slot]]] = {}
    for slot in slots:
        pair, source = slot.pair, nfc(source_of(slot))
        segment = Segment(source, pair.document, None, pair.id, pair.context, memory.form_for(pair))
        key = (source, segment.plural_form, None if slot.is_keyed else pair.context)
        repeats.setdefault(key, (segment, []))[1].append(slot)
    segments = [segment for segment, _ in repeats.values()]
    is_local = not translator.system.profile.is_external
    translations = translator.stream(segments, at_once=is_local) if segments else iter(())
    for done, (_, own) in enumerate(repeats.values()):
        progress(translator.name, "translating", done, len(segments))
        yield from zip(own, repeat(next(translations)))
    progress(translator.name, "", 0, 0)
