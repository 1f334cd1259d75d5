"""The data behind the page's segment browser and n-gram lists."""

import json
from base64 import b64encode
from collections.abc import Hashable
from itertools import permutations
from typing import Any

import numpy as np

from harness.analysis.resampling import Floats
from harness.codes import PLACEHOLDER, URL
from harness.corpus.matching import BANDS, band_of
from harness.report.cells import metric_name
from harness.report.results import Results
from harness.report.segments import written_with_faults
from harness.text import nfc

_NGRAM_SYSTEMS = 20
"""N-grams are listed for every pair among so many systems, the best."""


class _Numbering(dict[Hashable, int]):
    """Numbers each distinct item in order of arrival, so that the page holds it once."""

    def __missing__(self, item: Hashable) -> int:
        self[item] = number = len(self)
        return number


def data_scripts(results: Results) -> str:
    """Examples are in a script element of their own, which the page parses only when one is asked for."""
    texts, examples = _Numbering(), _Numbering()
    segments = [results.run.segments[index] for index in results.excerpt]
    systems, examples_used = [], []
    for name, own in results.excerpt_translations.items():
        faults = results.faults(name) or {}
        written = written_with_faults(results, name, faults)
        used = [[examples[example] for example in of_segment] for of_segment in own.examples]
        examples_used.append(used)
        systems.append(
            {
                "name": name,
                "texts": [texts[nfc(text)] for text in own.texts],
                "scores": [
                    _exact(results.segment_scores(metric, name)[results.excerpt])
                    for metric in results.metrics
                ],
                "confidences": _tenths(100 * own.confidences),
                "coverages": _tenths(100 * own.coverages),
                "faults": {
                    place: [
                        (fault.kind, fault.description, fault.span, fault.severity) for fault in faults[index]
                    ]
                    for place, index in enumerate(results.excerpt)
                    if index in faults
                },
                "written": {
                    place: (written[index].source, written[index].text)
                    for place, index in enumerate(results.excerpt)
                    if index in written
                },
                "examples": list(map(len, used)),
            }
        )
    corpus = results.run.manifest.corpus
    data = {
        "languages": [corpus.source_lang, corpus.target_lang],
        "metrics": [
            {"name": metric_name(name), "sign": ranking.sign, "digits": results.digits(name)}
            for name, ranking in results.analysis.rankings.items()
        ],
        "bands": BANDS,
        "size": corpus.test,
        "code": f"{URL}|{PLACEHOLDER}",
        "systems": systems,
        "segments": [
            {
                "number": index + 1,
                "source": segment.source,
                "references": [texts[nfc(reference)] for reference in segment.references],
                **({} if segment.document is None else {"document": segment.document}),
                **({} if segment.match is None else {"match": segment.match, "band": band_of(segment.match)}),
                **({"stored": [segment.match_source, segment.match_target]} if segment.match_source else {}),
                **({"unknown": segment.unknown} if segment.unknown else {}),
            }
            for index, segment in zip(results.excerpt, segments, strict=True)
        ],
        "texts": list(texts),
        "ngrams": _ngrams(results) if results.has_references else {},
    }
    return _script("data", data) + _script("examples", {"pool": list(examples), "used": examples_used})


def ratings_script(results: Results) -> str:
    """Apart from the other data, as it alone changes with the judgements. `ratings.js` names its fields."""
    human, names = results.human, _Numbering()
    criteria = [result.criterion for result in human.by_weight] if human else []
    order = {criterion.name: place for place, criterion in enumerate(criteria)}
    places = {index: place for place, index in enumerate(results.excerpt)}
    ratings: dict[str, dict[int, list[list[object]]]] = {}
    kinds = set[tuple[str, str]]()
    for (system, index), own in human.ratings.by_output.items() if human else ():
        for key, rating in own if index in places else ():
            row: list[object] = [names[key.judge], order[key.criterion], rating.score, names[key.against]]
            row.append(names[rating.comment])
            for severity, category, start, end, side, omission, comment in rating.spans:
                category = category or "omission" * omission
                kinds.add((severity, category))
                row.append(
                    [names[severity], names[category], start, end, int(side == "source"), names[comment]]
                )
            ratings.setdefault(system, {}).setdefault(places[index], []).append(row)
    categories = {part for _, category in kinds for part in (category, category.partition("/")[0]) if part}
    references = human.ratings.outputs.references if human else {}
    data = {
        "criteria": [{"name": criterion.name, "sign": criterion.sign} for criterion in criteria],
        "errors": sorted({severity for severity, _ in kinds}) + sorted(categories),
        "references": {place: name for name, place in references.items()},
        "systems": list(ratings),
        "ratings": list(ratings.values()),
        "names": list(names),
    }
    return _script("ratings", data)


def data_within(page: str, script: str) -> str:
    """What `data_scripts` put in a page; empty unless it was made for this very script to read."""
    start, end = page.find(_opening("data")), page.rfind("<script>")
    return page[start:end] if 0 < start < end and script in page[end:] else ""


def _ngrams(results: Results) -> dict[str, list[tuple[str, int, int]]]:
    return {
        f"{a},{b}": [
            (lead.ngram, lead.right, lead.other_right) for lead in results.ngrams.leads(first, second)
        ]
        for (a, first), (b, second) in permutations(enumerate(results.systems[:_NGRAM_SYSTEMS]), 2)
    }


def _exact(scores: Floats) -> str:
    """Unrounded, so that the browser finds the same wins and losses as the tables."""
    return b64encode(scores.astype("<f8").tobytes()).decode()


def _tenths(values: Floats) -> list[int | None]:
    """Whole numbers are shorter, and far quicker to write. An empty list stands for no value at all."""
    missing = ~np.isfinite(values)
    if missing.all():
        return []
    tenths: list[int | None] = np.rint(10 * np.where(missing, 0, values)).astype(np.int64).tolist()
    for place in np.flatnonzero(missing).tolist():
        tenths[place] = None
    return tenths


def _script(name: str, data: dict[str, Any]) -> str:
    # With no "<" in it, no text can end the element or open a comment.
    content = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f"{_opening(name)}{content}</script>\n"


def _opening(name: str) -> str:
    return f'<script type="application/json" id="{name}">'
