"""Gough and Way's main question: does it do more to control the source language, or the target?

They train on pairs whose English obeys a controlled language, and compare the scores of the two directions on
text that does not obey it. That also compares English with French as a language to be scored in. So here each
direction is set against a control too, which is trained on as many words of unfiltered text.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

lazy import numpy as np

from harness.api import Cell, Column, Corpus, HarnessError, Pair, Section, Table, split_words
from harness_plugins.experiments.steps import Claim, Runner, failures, findings, score_cells, spread
from harness_plugins.metrics import harness_metrics
from harness_plugins.metrics.conformance import ControlledLanguage, read_rules
lazy from harness.api import Report
lazy from harness_plugins.language.arrays import Doubles

METRICS = {"precision": "Precision", "recall": "Recall", "bleu": "BLEU", "wer": "WER", "ser": "SER"}
_PLAIN_ENGLISH = Path(__file__).with_name("plain_english.toml")
_SIDES = ("source", "target")


def reversed_corpus(corpus: Corpus) -> Corpus:
    parts = (corpus.train, corpus.dev, corpus.test)
    train, dev, test = ([pair.reversed() for pair in part] for part in parts)
    return replace(
        corpus, languages=corpus.languages.reversed(), train=train, dev=dev, test=test, whole_test=()
    )


def compare_directions(corpus: Corpus, rules: Path | None, system: str, run: Runner) -> Section:
    title = f"{corpus.name}: controlling the source or the target"
    ruled = [
        each
        for each in (corpus, reversed_corpus(corpus))
        if read_rules(rules or _PLAIN_ENGLISH, each.languages.source)
    ]
    if not ruled:
        languages = f"{corpus.languages.source} or {corpus.languages.target}"
        if rules:
            raise HarnessError(
                f"{rules} has no rules for {languages}; add some, such as longest_sentence = 20"
            )
        return Section(title, (f"Not tested: give rules for {languages} with --set gough-way.rules=FILE.",))
    corpus, language = ruled[0], ruled[0].languages.source
    controlled = ControlledLanguage(read_rules(rules or _PLAIN_ENGLISH, language), language)
    conforming = [pair for pair in corpus.train if controlled.allows(pair.source)]
    counted = (
        f"The {language} side of {len(conforming):,} of {len(corpus.train):,} training pairs obeys the rules."
    )
    if len(conforming) in (0, len(corpus.train)):
        return Section(title, (f"{counted} The test needs some pairs that do and some that do not.",))
    sample = spread(
        corpus.train, max(1, round(len(corpus.train) * _words(conforming) / max(1, _words(corpus.train))))
    )
    reports: dict[tuple[str, str], Report] = {}
    for training, pairs in (("controlled", conforming), ("unfiltered", sample)):
        forward = replace(corpus, train=pairs, dev=())
        for side, part in zip(_SIDES, (forward, reversed_corpus(forward)), strict=True):
            reports[training, side] = run(
                f"{training}-{part.languages}", part, systems=[system], metrics=list(METRICS)
            )
    if reasons := [reason for report in reports.values() for reason in failures(report)]:
        return Section(title, tuple(dict.fromkeys(reasons)))
    described = (
        f"{counted} {system} is trained on those, and as a control on {len(sample):,} unfiltered pairs with as many "
        f"words. The {len(corpus.test):,} test segments are not filtered. The paper's English was written to the "
        "rules and its French came from an engine; these pairs only happen to obey them, "
        "and keep their own translations."
    )
    return Section(title, (described, _scores(reports, system), *_findings(reports, system, corpus)))


def _words(pairs: Sequence[Pair]) -> int:
    return sum(len(split_words(pair.source)) for pair in pairs)


def _scores(reports: Mapping[tuple[str, str], Report], system: str) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for (training, side), report in sorted(reports.items(), key=lambda item: item[0][1]):
        corpus = report.run.manifest.corpus
        label = f"controlled {side}" if training == "controlled" else training
        rows.append(
            (f"{corpus.source_lang} to {corpus.target_lang}, {label}", *score_cells(report, system, METRICS))
        )
    return Table("All test segments", tuple(map(Column, ("Training", *METRICS.values()))), tuple(rows))


def _findings(reports: Mapping[tuple[str, str], Report], system: str, corpus: Corpus) -> list[Table]:
    """Both directions have the same pairs in their test sets, so the tests are paired."""
    report = reports["controlled", "source"]
    known = np.array([[not segment.unknown] for segment in reports["controlled", "target"].run.segments])
    plain, controlled = [], []
    for metric_type in sorted(
        (each for each in harness_metrics() if each.name in METRICS),
        key=lambda each: list(METRICS).index(each.name),
    ):
        metric = metric_type(metric_type.Options(), corpus.languages)
        name, sign = METRICS[metric.name], 1 if metric.higher_is_better else -1
        source, target, source_control, target_control = (
            reports[training, side].run.measures(metric.name, system).statistics
            for training in ("controlled", "unfiltered")
            for side in _SIDES
        )
        # BLEU alone put their controlled target first.
        winner, favours = ("target", -sign) if metric.name == "bleu" else ("source", sign)
        found = report.difference(source * known, target * known, metric.score)
        plain.append(Claim(f"{name} is better with a controlled {winner}", found, favours))
        # (source - its control) - (target - its control), arranged so that a swap exchanges each with its control.
        found = report.difference(
            np.hstack([source, target_control]), np.hstack([source_control, target]), _added(metric.score)
        )
        if found:
            sums = (each.sum(axis=0, keepdims=True) for each in (source, source_control))
            effect = float(np.subtract(*map(metric.score, sums)).item())
            found = replace(found, first=effect, second=effect - found.delta.value)
        controlled.append(Claim(f"Controlling the source does more for {name}", found, sign))
    as_they_do = (
        f"Figure is with the source controlled, and Against with the target. As in the paper, these are the "
        f"{known.sum():,} segments whose {corpus.languages.target} words are all in train."
    )
    effects = (
        "Figure is what controlling the source changes from its control, and Against the same for the target."
    )
    return [
        findings("The two directions, compared as the paper does", plain, report, as_they_do),
        findings("The two directions, each against its control", controlled, report, effects),
    ]


def _added(score: Callable[[Doubles], Doubles]) -> Callable[[Doubles], Doubles]:
    """The sum of the scores of two systems whose statistics stand side by side."""
    return lambda sums: np.add(*map(score, np.hsplit(sums, 2)))
