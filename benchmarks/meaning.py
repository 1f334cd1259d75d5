"""Negation and confidence in a run's systems; or a glossary with which to measure terms.

python -m benchmarks.meaning RUN CORPUS
python -m benchmarks.meaning RUN CORPUS --glossary > terms.tsv
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from sacrebleu import sentence_chrf

from harness import api
from harness_plugins.metrics.glossary import Entry, Glossary
from harness_plugins.metrics.phrases import phrase_of

_LABEL = re.compile(r"[A-Z][a-z]{3,}(?: [A-Za-z]{3,})?")
_PLAIN_TRANSLATION = re.compile(r"[^\s_(:.%/<\"]+(?: [^\s_(:.%/<\"]+){0,2}")


def _glossary(corpus: api.Corpus) -> list[api.Pair]:
    """The corpus's labels of one or two words, where at least half of its translations agree with them."""
    languages, pairs = corpus.languages, [*corpus.train, *corpus.dev, *corpus.test]
    labels = {
        phrase_of(pair.source, languages.source): pair
        for pair in pairs
        if _LABEL.fullmatch(pair.source) and _PLAIN_TRANSLATION.fullmatch(pair.target)
    }
    glossary, lead = Glossary(labels.values(), languages), Counter[Entry]()
    for pair in pairs:
        entries = glossary.terms_in(phrase_of(pair.source, languages.source)).values()
        for use in glossary.usage(entries, phrase_of(pair.target, languages.target)):
            lead[use.entry] += 1 if use.is_right else -1
    return [pair for term, pair in labels.items() if lead[glossary.entries[term]] >= 0]


def _ranks(values: Sequence[float]) -> np.ndarray:
    ordered = np.sort(values)
    ranks: np.ndarray = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    return ranks


def _figures(run: api.Run, corpus: api.Corpus) -> Iterator[str]:
    checker, known = (
        api.QualityChecker(corpus.languages, corpus.train),
        {pair.source for pair in corpus.train},
    )
    for system in run.ranked_systems:
        rows = list(zip((segment.pair for segment in run.segments), run.translations(system), strict=True))
        negations = sum(
            fault.kind == "negation"
            for pair, translation in rows
            for fault in checker.faults(pair.source, translation.text, pair.references)
        )
        new = [(pair, translation) for pair, translation in rows if pair.source not in known]
        scores = [sentence_chrf(translation.text, pair.references).score / 100 for pair, translation in new]
        confidences = [translation.confidence or 0.0 for _, translation in new]
        correlation = np.corrcoef(_ranks(scores), _ranks(confidences))[0, 1]
        yield (
            f"{system}: {negations} negations lost or added in {len(rows)} segments; on {len(new)} new ones, "
            f"Spearman {correlation:.2f}, confidence - chrF {100 * np.mean(np.subtract(confidences, scores)):+.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.meaning", description=__doc__)
    parser.add_argument("run", help="a run's folder")
    parser.add_argument("corpus", help="its corpus")
    parser.add_argument("--glossary", action="store_true", help="print a glossary of the corpus's labels")
    arguments = parser.parse_args()
    run = api.open_run(arguments.run).run
    languages = run.manifest.corpus.languages
    corpus = api.load_corpus(arguments.corpus, langs=str(languages))
    if arguments.glossary:
        print(languages.source, languages.target, sep="\t")
        print(*(f"{pair.source}\t{pair.target}" for pair in _glossary(corpus)), sep="\n")
    else:
        print(*_figures(run, corpus), sep="\n")


if __name__ == "__main__":
    main()
