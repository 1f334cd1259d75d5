"""What a test set was drawn in, and so what is resampled: whole documents, or single segments."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from harness.analysis.resampling import TIE_DECIMALS, Floats, Indices, Score, Scored, bootstrap, estimates
from harness.blocks import Number
from harness.defaults import Resample
from harness.errors import HarnessError
from harness.store.run import Run
from harness.text import counted

FEWEST_DOCUMENTS = 15
"""With fewer effective documents than this, nothing can be claimed of new ones."""
NO_DOCUMENTS = (
    "--resample documents needs a test set of two or more documents, and this one does not name them; "
    "give references that do, such as a table with a document column, or use --resample auto"
)


@dataclass(frozen=True)
class DocumentWins:
    """In how many documents one system scores better than another, and in how many worse."""

    wins: int
    losses: int
    documents: int

    @classmethod
    def of(cls, leads: Floats) -> Self:
        """From its lead in each document. One with no score is left out."""
        known = leads[~np.isnan(leads)].round(TIE_DECIMALS)
        return cls(int((known > 0).sum()), int((known < 0).sum()), len(known))

    def reversed(self) -> Self:
        return replace(self, wins=self.losses, losses=self.wins)


@dataclass(frozen=True)
class Design:
    """How a test set was resampled."""

    unit: Literal["documents", "segments"] = "segments"
    documents: int = 0
    """0 where segments count as drawn one by one."""
    effective_documents: float = 0.0
    runs_of_neighbours: bool = False
    """Whether such runs, which reports call passages, stand in for documents."""

    @property
    def too_few_documents(self) -> bool:
        """If so, every result is about these documents alone."""
        return self.unit == "segments" and self.documents > 0

    @property
    def is_unreliable(self) -> bool:
        """Whether documents were resampled on request, though too few for the bootstrap to show their spread."""
        return self.unit == "documents" and self.effective_documents < FEWEST_DOCUMENTS

    def units_in(self, segments: int) -> tuple[int, str]:
        """How many units a test set of that size was resampled in, and what one is called."""
        return (self.documents, self.noun) if self.unit == "documents" else (segments, "segment")

    @property
    def noun(self) -> str:
        return "passage" if self.runs_of_neighbours else "document"

    @property
    def unit_noun(self) -> str:
        return f"whole {self.noun}" if self.unit == "documents" else "segment"

    @property
    def scope(self) -> str:
        """The words that limit a claim to these documents, if it must be."""
        if not self.too_few_documents:
            return ""
        return (
            f" in these {counted(self.documents, self.noun)}"
            if self.documents > 1
            else f" in this {self.noun}"
        )

    def limit(self, *wins: DocumentWins | None) -> str:
        """What ends a claim that one system beats one or more others: its scope, and how often it holds."""
        known = [own for own in wins if own]
        if not known or self.documents < 2:
            return self.scope
        fewest = min(known, key=lambda own: own.wins)
        at_least = "at least " * (len({(own.wins, own.documents) for own in known}) > 1)
        concerned = " concerned" * (fewest.documents < self.documents)
        return f"{self.scope}; that holds in {at_least}{fewest.wins:,} of the {fewest.documents:,}{concerned}"

    @property
    def caution(self) -> str:
        """A sentence on what too few documents mean; empty if there are enough."""
        if not self.too_few_documents and not self.is_unreliable:
            return ""
        these = counted(self.documents, self.noun)
        few = f"{these} {'are' if self.documents > 1 else 'is'} too few"
        if self.documents >= FEWEST_DOCUMENTS:
            few = f"{these} as uneven as these count as {int(self.effective_documents)}: too few"
        if self.is_unreliable:
            return f"{few} to resample reliably, so the intervals may be too narrow."
        return f"{few} for a claim about new ones, so the intervals and tests are about this text only."


@dataclass(frozen=True)
class Sampling:
    """Some segments, and the units in which they are resampled."""

    documents: Indices
    """The number of each segment's document, from 0 and without gaps. A segment with none is its own."""
    seed: int
    design: Design = Design()

    @classmethod
    def singly(cls, segments: int, seed: int) -> Self:
        return cls(np.arange(segments), seed)

    @classmethod
    def of_documents(cls, documents: Indices, seed: int, *, however_few: bool, runs: bool = False) -> Self:
        sizes = np.bincount(documents)
        effective = _effective_count(sizes)
        enough = effective >= FEWEST_DOCUMENTS or (however_few and len(sizes) > 1)
        return cls(
            documents, seed, Design("documents" if enough else "segments", len(sizes), effective, runs)
        )

    @classmethod
    def of_run(cls, run: Run, resample: Resample | None, indices: Indices | None = None) -> Self:
        """For the run's whole test set, or for those segments of it."""
        segments = run.segments if indices is None else [run.segments[index] for index in indices.tolist()]
        runs, seed = run.segments[0].block is not None, run.manifest.seed
        names = [segment.block if runs else segment.document for segment in segments]
        if resample == "documents" and indices is None and len(set(names)) < 2:
            raise HarnessError(NO_DOCUMENTS)
        drawn_whole = resample == "documents" or (resample == "auto" and not run.manifest.corpus.drawn_singly)
        if not drawn_whole or set(names) == {None}:
            return cls.singly(len(names), seed)
        numbers: dict[Hashable, int] = {}
        keys = ((place,) if name is None else name for place, name in enumerate(names))
        documents = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        return cls.of_documents(documents, seed, however_few=resample == "documents", runs=runs)

    def __len__(self) -> int:
        return len(self.documents)

    @property
    def by_document(self) -> bool:
        return self.design.unit == "documents"

    @cached_property
    def units(self) -> Indices:
        """For each segment, the number of the unit that it is resampled in."""
        return self.documents if self.by_document else np.arange(len(self))

    def count(self, members: NDArray[np.bool_] | slice = slice(None)) -> float:
        """How many units of equal size these segments are worth."""
        units = self.units[members]
        return _effective_count(np.bincount(units)) if self.by_document and len(units) else len(units)

    def among(self, members: NDArray[np.bool_] | Indices) -> Self:
        """For some of the segments, which keep their kind of unit however few they are."""
        return replace(self, documents=np.unique(self.documents[members], return_inverse=True)[1])

    def pooled(self, scored: Scored) -> Scored:
        """From statistics by segment to those by unit."""
        return self._by_document(scored) if self.by_document else scored

    def document_scores(self, scored: Scored) -> Floats:
        """Shape (systems, documents), from statistics by segment."""
        return scored.scores_of(self._by_document(scored).statistics)

    def wins(self, pair: Scored, sign: int) -> DocumentWins | None:
        """Of the first of two systems, where a finding must say in how many documents it holds."""
        if not self.design.too_few_documents:
            return None
        first, second = self.document_scores(pair)
        return DocumentWins.of(sign * (first - second))

    def _by_document(self, scored: Scored) -> Scored:
        order = np.argsort(self.documents, kind="stable")
        starts = np.flatnonzero(np.diff(self.documents[order], prepend=-1))
        return Scored(np.add.reduceat(scored.statistics[:, order], starts, axis=1), scored.score)


def _effective_count(sizes: Indices) -> float:
    """Kish's: one document of 90 segments and one of 10 are worth 1.2 of equal length."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())


MOST_UNITS = 5000
"""A larger part is resampled as this many random groups of its segments, or of its documents.

Statistics add up, so groups give the same variance and an equally exact test, at a cost that stops growing.
"""
FEWEST_FOR_INTERVAL = 10
"""A slice worth fewer units gets no interval: the bootstrap would promise more than it keeps."""


@dataclass(frozen=True)
class Subset:
    segments: Indices
    starts: Indices | None
    """Where in `segments` each unit starts; None if each segment is one."""
    count: float
    """How many units of equal size it is worth."""

    @classmethod
    def of(cls, sampling: Sampling, members: NDArray[np.bool_] | None = None) -> Self:
        """The segments whose flag is set, or all."""
        members = np.ones(len(sampling), bool) if members is None else members
        segments, count = np.flatnonzero(members), sampling.count(members)
        generator = np.random.default_rng([abs(sampling.seed), 2])
        if sampling.by_document:
            groups = (
                generator.permutation(sampling.documents.max() + 1)[sampling.documents[segments]] % MOST_UNITS
            )
            order = np.argsort(groups, kind="stable")
            return cls(segments[order], np.flatnonzero(np.diff(groups[order], prepend=-1)), count)
        if len(segments) <= MOST_UNITS:
            return cls(segments, None, count)
        return cls(
            generator.permutation(segments), np.arange(MOST_UNITS) * len(segments) // MOST_UNITS, count
        )

    def __len__(self) -> int:
        return len(self.segments)

    def units(self, statistics: Floats) -> Floats:
        """From shape (all segments, statistics) to (what is resampled, statistics)."""
        own = statistics[self.segments]
        return own if self.starts is None else np.add.reduceat(own, self.starts)


def gather(systems: Iterable[Floats], score: Score, parts: Sequence[Subset]) -> list[Scored]:
    """The systems on each part. Only one system's full statistics need be in memory at a time."""
    units = [[part.units(statistics) for part in parts] for statistics in systems]
    return [Scored(np.stack(of_part), score) for of_part in zip(*units, strict=True)]


def slice_scores(metrics: Sequence[Scored], part: Subset, seed: int) -> list[list[Number | None]]:
    """By metric and system, the scores on that part."""
    if part.count < FEWEST_FOR_INTERVAL:
        return [[bare(value) for value in metric.values.tolist()] for metric in metrics]
    return [
        estimates(metric.values, samples, part.count)
        for metric, samples in zip(metrics, bootstrap(metrics, seed), strict=True)
    ]


def sampled_estimates(values: Floats, samples: Floats, sampling: Sampling) -> list[Number | None]:
    """For some of a test set's segments, which may be from too few of its documents for an interval."""
    if sampling.by_document and sampling.count() < FEWEST_FOR_INTERVAL:
        return list(map(bare, values.tolist()))
    return estimates(values, samples, sampling.count())


def bare(value: float) -> Number | None:
    """A score with no interval."""
    return None if np.isnan(value) else Number(value)
