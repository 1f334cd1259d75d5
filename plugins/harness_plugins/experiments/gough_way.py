"""The experiment of Gough and Way, "Example-Based Controlled Translation" (2004): their tables 2 and 5."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
lazy from statistics import NormalDist

from harness.api import (
    Cell,
    Column,
    Corpus,
    Experiment,
    Languages,
    Number,
    Pair,
    Section,
    Table,
    option,
    split_words,
)
from harness_plugins.experiments.controlled_language import METRICS, compare_directions, reversed_corpus
from harness_plugins.experiments.steps import (
    Claim,
    Runner,
    Step,
    additions,
    beats,
    failures,
    findings,
    gains,
    require_train,
    score_cells,
    systems_of,
    verdicts,
)
lazy from harness.api import Difference, Report, read_pairs

_CORRECTION_STEPS = {
    "corrected-frequent": ("Frequent words corrected", 10),
    "corrected": ("Repeated words corrected", 1),
}
"""The paper corrects first the words that the test set has more than 10 times, then more than once."""
_ALIGNMENTS = {"sequential": "Sequential alignment", "scored": "Scored alignment"}
_SYSTEM, _LAST = "marker-2004", "five-translations"
_ADDITIONS = additions(
    Step(_SYSTEM, _SYSTEM),
    "marker",
    {"language-models": "Language models", "reordering": "Reordering", "context": "Choice by context"},
    "Word alignment, weights",
)
_PAPERS_RATIO, _PAPERS_SHARE = 6, 85
"""The scored alignment gave over so many times the fragments, from over such a percentage of the pairs."""


class GoughWay(Experiment):
    """Gough and Way: marker-2004 step by step, and whether to control the source or the target language."""

    name = "gough-way"

    @dataclass(frozen=True)
    class Options:
        engine: str | None = option(
            "apertium", help="The outside engine to compare with, or none.", guarded=True
        )
        reverse_engine: str | None = option(
            "apertium", help="The same, for the other direction.", guarded=True
        )
        corrections: Path | None = option(None, help="Corrected words, for the corpus's own direction.")
        reverse_corrections: Path | None = option(None, help="Corrected words, for the other direction.")
        rules: Path | None = option(
            None, help="A controlled language, as for conformance. By default a plain technical English."
        )

    options: Options

    def conduct(self, corpus: Corpus, run: Runner) -> list[Section]:
        require_train(corpus)
        options, backward = self.options, reversed_corpus(corpus)
        directions = [
            (corpus, options.engine, _read(options.corrections, corpus.languages)),
            (backward, options.reverse_engine, _read(options.reverse_corrections, backward.languages)),
        ]
        control = compare_directions(corpus, options.rules, _SYSTEM, run)
        return [*(self._direction(run, *direction) for direction in directions), control]

    def _direction(
        self, run: Runner, corpus: Corpus, engine: str | None, corrections: Sequence[Pair]
    ) -> Section:
        with TemporaryDirectory() as folder:
            steps = _marker_rows(corpus, corrections, Path(folder))
            rows = [*steps, *([Step(engine, engine)] if engine else [])]
            report = run(
                str(corpus.languages), corpus, **systems_of([*rows, *_ADDITIONS]), metrics=list(METRICS)
            )
        entries = report.run.manifest.systems
        scored = [row for row in rows if row.system in report.scores]
        blocks: list[str | Table] = [
            _scores(f"All {len(corpus.test):,} test segments", scored, report),
            _known_vocabulary(corpus, scored, report, run),
            _fragments({label: entries[name].facts for name, label in _ALIGNMENTS.items()}),
            findings(
                "Findings", [*_yield_claims(report), *_claims(steps, engine, report)], report, _YIELD_NOTE
            ),
            gains(
                _ADDITIONS, report, {metric: METRICS[metric] for metric in ("bleu", "precision", "recall")}
            ),
            *failures(report),
        ]
        if not corrections:
            blocks.append("No corrected lexicon was given, so its rows are left out.")
        return Section(
            f"{corpus.name}, {corpus.languages.source} to {corpus.languages.target}", tuple(blocks)
        )


def _read(file: Path | None, languages: Languages) -> Sequence[Pair]:
    return read_pairs(file, languages) if file else ()


def _marker_rows(corpus: Corpus, corrections: Sequence[Pair], folder: Path) -> list[Step]:
    """As in the paper, each row keeps what the one above it added."""
    settings: dict[str, Any] = {"kind": _SYSTEM, "word_translations": 1}
    rows = [Step(name, label, settings | {"alignment": name}) for name, label in _ALIGNMENTS.items()]
    counts = Counter(word for pair in corpus.test for word in split_words(pair.source.lower()))
    for name, (label, least) in _CORRECTION_STEPS.items():
        chosen = [
            pair
            for pair in corrections
            if all(counts[word] > least for word in split_words(pair.source.lower()))
        ]
        if chosen:
            settings |= {"corrections": _write(chosen, folder / f"{name}.jsonl")}
            rows.append(Step(name, label, dict(settings)))
    return [
        *rows,
        Step(_LAST, "Five translations per word", settings | {"word_translations": 5}),
    ]


def _write(pairs: Sequence[Pair], file: Path) -> str:
    lines = [
        json.dumps({"source": pair.source, "target": target}) + "\n"
        for pair in pairs
        for target in pair.references
    ]
    file.write_text("".join(lines), encoding="utf-8")
    return str(file)


def _scores(title: str, rows: Sequence[Step], report: Report) -> Table:
    # Only neighbours are compared, so the correction is for those, and not for every pair in the run.
    claims = [Claim("", beats(report, "bleu", row.system, above.system)) for above, row in pairwise(rows)]
    p_values = [None, *(p for _, p, _ in verdicts(claims))]
    cells = [
        (row.label, *score_cells(report, row.system, METRICS), p)
        for row, p in zip(rows, p_values, strict=False)
    ]
    analysis = report.analysis
    digits = {metric: ranking.digits for metric, ranking in analysis.rankings.items()}
    scores = (Column(heading, digits.get(metric, 1)) for metric, heading in METRICS.items())
    note = f"p is for the difference in BLEU from the row above{analysis.design.scope}, Holm-corrected."
    return Table(title, (Column("Experiment"), *scores, Column("p", analysis.p_digits)), tuple(cells), note)


def _known_vocabulary(corpus: Corpus, rows: Sequence[Step], report: Report, run: Runner) -> str | Table:
    """The paper's test set had no word that train lacks. The same outputs are scored again on that part."""
    known = [index for index, segment in enumerate(report.run.segments) if not segment.unknown]
    if not known or not rows:
        return "No test segment has only words that train has."
    outputs = {}
    for row in rows:
        translations = report.run.translations(row.system)
        outputs[row.system] = [translations[index].text for index in known]
    blocks = [corpus.blocks[index] for index in known if len(corpus.blocks) == len(corpus.test)]
    part = replace(corpus, train=(), dev=(), test=[corpus.test[index] for index in known], blocks=blocks)
    scores = run(f"{corpus.languages}-known", part, systems="", outputs=outputs, metrics=list(METRICS))
    return _scores(f"The {len(known):,} segments whose words are all in train", rows, scores)


def _fragments(facts: Mapping[str, Mapping[str, float]]) -> Table:
    columns = {
        "fragments": Column("Fragments", 0),
        "chunks": Column("Different", 0),
        "pairs_with_fragments_percent": Column("Pairs with any, %"),
        "fragments_of_long_pairs": Column("From long pairs", 0),
    }
    rows: tuple[tuple[Cell, ...], ...] = tuple(
        (label, *map(own.get, columns)) for label, own in facts.items()
    )
    sequential, scored = facts.values()
    note = "A long pair has three source chunks or more."
    if scored and sequential.get("fragments_of_long_pairs"):
        overall, long = (scored[name] / sequential[name] for name in ("fragments", "fragments_of_long_pairs"))
        note += (
            f" Scored alignment gives {overall:.1f} times the fragments, and {long:.1f} times from long pairs. "
            f"Pairing every source chunk would give {scored['source_chunks'] / sequential['fragments']:.1f} times."
        )
    return Table("Chunk pairs extracted from train", (Column("Experiment"), *columns.values()), rows, note)


def _claims(steps: Sequence[Step], engine: str | None, report: Report) -> list[Claim]:
    claims = [
        Claim(
            f"{step.label} gives a better BLEU than the step before",
            beats(report, "bleu", step.system, before.system),
        )
        for before, step in pairwise(steps)
    ]
    if engine in report.scores:
        claims += [
            Claim(f"It beats {engine} in {METRICS[metric]}", beats(report, metric, _LAST, str(engine)))
            for metric in ("bleu", "precision", "recall")
        ]
    return claims


_YIELD_NOTE = (
    "The first two are z-tests over the training pairs; the others are paired, on all test segments."
)


def _yield_claims(report: Report) -> list[Claim]:
    pairs, entries = report.run.manifest.corpus.train, report.run.manifest.systems
    sequential, scored = (entries[name].facts for name in _ALIGNMENTS)
    if not sequential or not scored:
        return []
    # However the two counts of a pair are correlated, their difference varies no more than this.
    deviation = (
        scored["fragments_per_pair_deviation"] + _PAPERS_RATIO * sequential["fragments_per_pair_deviation"]
    )
    yields = (100 * count / pairs for count in (scored["fragments"], _PAPERS_RATIO * sequential["fragments"]))
    return [
        Claim(
            f"Scored alignment gives over {_PAPERS_RATIO} times the fragments, per 100 pairs",
            _z_test(*yields, error=100 * deviation / math.sqrt(pairs)),
        ),
        Claim(
            f"It finds fragments in over {_PAPERS_SHARE}% of the pairs",
            _z_test(
                scored["pairs_with_fragments_percent"],
                _PAPERS_SHARE,
                error=math.sqrt(_PAPERS_SHARE * (100 - _PAPERS_SHARE) / pairs),
            ),
        ),
    ]


def _z_test(first: float, second: float, *, error: float) -> Difference | None:
    if not error:
        return None
    estimate = NormalDist(first - second, error)
    delta = Number(estimate.mean, estimate.inv_cdf(0.025), estimate.inv_cdf(0.975))
    return Difference(first, float(second), delta, 2 * NormalDist().cdf(-abs(estimate.zscore(0))))
