"""The fuzzy-match index beside an exhaustive search, which must find the same scores."""

from collections.abc import Iterator

from benchmarks.targets import Row, faster
from benchmarks.timing import PYTHON, Clock, Timing

_FUZZY = """
import sys, time
import numpy as np
from harness import api
corpus = api.load_corpus(sys.argv[1])
stored, queries = [pair.source for pair in corpus.train], [pair.source for pair in corpus.test]
start = time.process_time()
if sys.argv[2] == "index":
    best = [match.similarity if match else 0 for match in api.FuzzyIndex(stored).best(queries)]
else:
    from rapidfuzz.distance.Levenshtein import normalized_similarity
    from rapidfuzz.process import cdist
    codes = {}
    def coded(text):
        return "".join([codes.setdefault(word.casefold(), chr(len(codes) + 1)) for word in api.split_words(text)])
    stored, queries = list(map(coded, stored)), list(map(coded, queries))
    blocks = (queries[start : start + 256] for start in range(0, len(queries), 256))
    best = np.concatenate([cdist(block, stored, scorer=normalized_similarity).max(axis=1) for block in blocks])
print([time.process_time() - start, [round(float(score), 4) for score in best]])
"""


def fuzzy_matching(clock: Clock) -> Iterator[Row]:
    for corpus, target in (("postgres-de-en", None), ("large-en-fr", 3)):
        timings = [
            clock.python(_FUZZY, clock.data / "corpora" / corpus, way, once=True) for way in ("index", "all")
        ]
        if any(abs(one - other) > 2e-4 for one, other in zip(*(t.json[1] for t in timings), strict=True)):
            raise AssertionError("the index and the exhaustive search disagree")
        ours, peer = (Timing(timing.json[0], timing.megabytes) for timing in timings)
        yield faster(f"FuzzyIndex: {corpus}, CPU time", {PYTHON: ours}, "rapidfuzz's cdist", peer, target)
