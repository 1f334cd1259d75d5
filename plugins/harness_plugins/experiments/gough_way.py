"""The experiment of Gough and Way, "Example-Based Controlled Translation" (2004): their tables 2 and 5."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.api import (
    Cell,
    Column,
    Corpus,
    Experiment,
    Languages,
    Pair,
    Section,
    Table,
    option,
    split_words,
)
from harness_plugins.experiments.steps import Runner, failures, require_train, score_cells
lazy from harness.api import Report, read_pairs

_METRICS = {"precision": "Precision", "recall": "Recall", "bleu": "BLEU", "wer": "WER", "ser": "SER"}
_CORRECTION_STEPS = {
    "corrected-frequent": ("Frequent words corrected", 10),
    "corrected": ("Repeated words corrected", 1),
}
"""The paper corrects first the words that the test set has more than 10 times, then more than once."""
_ALIGNMENTS = {"sequential": "Sequential alignment", "scored": "Scored alignment"}


@dataclass(frozen=True)
class _Step:
    system: str
    label: str
    settings: Mapping[str, Any] | None = None


class GoughWay(Experiment):
    """Gough and Way: sequential and scored alignment, a corrected lexicon, more translations per word."""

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

    options: Options

    def conduct(self, corpus: Corpus, run: Runner) -> list[Section]:
        require_train(corpus)
        options, backward = self.options, _reversed(corpus)
        directions = [
            (corpus, options.engine, _read(options.corrections, corpus.languages)),
            (backward, options.reverse_engine, _read(options.reverse_corrections, backward.languages)),
        ]
        return [self._direction(run, *direction) for direction in directions]

    def _direction(
        self, run: Runner, corpus: Corpus, engine: str | None, corrections: Sequence[Pair]
    ) -> Section:
        with TemporaryDirectory() as folder:
            rows = _marker_rows(corpus, corrections, Path(folder))
            rows += [_Step(engine, engine)] if engine else []
            settings = {row.system: row.settings for row in rows if row.settings}
            systems = [row.system for row in rows]
            report = run(
                str(corpus.languages), corpus, systems=systems, settings=settings, metrics=list(_METRICS)
            )
        entries = report.run.manifest.systems
        scored = [row for row in rows if row.system in report.scores]
        blocks: list[str | Table] = [
            _scores(f"All {len(corpus.test):,} test segments", scored, report),
            _known_vocabulary(corpus, scored, report, run),
            _fragments({label: entries[name].facts for name, label in _ALIGNMENTS.items()}),
            *failures(report),
        ]
        if not corrections:
            blocks.append("No corrected lexicon was given, so its rows are left out.")
        return Section(
            f"{corpus.name}, {corpus.languages.source} to {corpus.languages.target}", tuple(blocks)
        )


def _reversed(corpus: Corpus) -> Corpus:
    parts = (corpus.train, corpus.dev, corpus.test)
    train, dev, test = ([pair.reversed() for pair in part] for part in parts)
    return replace(
        corpus, languages=corpus.languages.reversed(), train=train, dev=dev, test=test, whole_test=()
    )


def _read(file: Path | None, languages: Languages) -> Sequence[Pair]:
    return read_pairs(file, languages) if file else ()


def _marker_rows(corpus: Corpus, corrections: Sequence[Pair], folder: Path) -> list[_Step]:
    """As in the paper, each row keeps what the one above it added."""
    settings: dict[str, Any] = {"kind": "marker", "word_translations": 1}
    rows = [_Step(name, label, settings | {"alignment": name}) for name, label in _ALIGNMENTS.items()]
    counts = Counter(word for pair in corpus.test for word in split_words(pair.source.lower()))
    for name, (label, least) in _CORRECTION_STEPS.items():
        chosen = [
            pair
            for pair in corrections
            if all(counts[word] > least for word in split_words(pair.source.lower()))
        ]
        if chosen:
            settings |= {"corrections": _write(chosen, folder / f"{name}.jsonl")}
            rows.append(_Step(name, label, dict(settings)))
    return [
        *rows,
        _Step("five-translations", "Five translations per word", settings | {"word_translations": 5}),
    ]


def _write(pairs: Sequence[Pair], file: Path) -> str:
    lines = [
        json.dumps({"source": pair.source, "target": target}) + "\n"
        for pair in pairs
        for target in pair.references
    ]
    file.write_text("".join(lines), encoding="utf-8")
    return str(file)


def _scores(title: str, rows: Sequence[_Step], report: Report) -> Table:
    p_values = {
        frozenset((pair["a"], pair["b"])): pair["p_adjusted"]
        for pair in report.as_dict()["comparisons"]
        if pair["metric"] == "bleu"
    }
    cells: list[tuple[Cell, ...]] = []
    for above, row in zip([None, *rows], rows, strict=False):
        p = p_values.get(frozenset((above.system, row.system))) if above else None
        cells.append((row.label, *score_cells(report, row.system, _METRICS), p))
    analysis = report.analysis
    digits = {metric: ranking.digits for metric, ranking in analysis.rankings.items()}
    scores = (Column(heading, digits.get(metric, 1)) for metric, heading in _METRICS.items())
    note = f"p is for the difference in BLEU from the row above{analysis.design.scope}, Holm-corrected."
    return Table(title, (Column("Experiment"), *scores, Column("p", analysis.p_digits)), tuple(cells), note)


def _known_vocabulary(corpus: Corpus, rows: Sequence[_Step], report: Report, run: Runner) -> str | Table:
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
    scores = run(f"{corpus.languages}-known", part, systems="", outputs=outputs, metrics=list(_METRICS))
    return _scores(f"The {len(known):,} segments whose words are all in train", rows, scores)


def _fragments(facts: Mapping[str, Mapping[str, float]]) -> Table:
    columns = (
        Column("Experiment"),
        Column("Fragments", 0),
        Column("Different", 0),
        Column("Pairs with any, %"),
    )
    rows: list[tuple[Cell, ...]] = [
        (label, *(figures.get(name) for name in ("fragments", "chunks", "pairs_with_fragments_percent")))
        for label, figures in facts.items()
    ]
    return Table("Chunk pairs extracted from train", columns, tuple(rows))
