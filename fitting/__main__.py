"""The command: progress goes to standard error, and the new weights to standard output."""

import json
import sys
from argparse import ArgumentParser
from dataclasses import replace
from itertools import islice
from statistics import mean

from fitting.confidence import fit_confidence
from fitting.rounds import fit
from fitting.systems import FUSED, SYSTEMS
from harness.api import Corpus, HarnessError, load_corpus, read_lines


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("python -m fitting", description="Fit a system's built-in weights to dev sets.")
    parser.add_argument("system", choices=[*SYSTEMS, "fused"])
    parser.add_argument("corpus", nargs="+", help="a name or folder, with any languages: jupyterlab@en-ko")
    parser.add_argument(
        "--outputs", nargs="+", default=[], help="for fused: an engine's lines for each dev set"
    )
    parser.add_argument("--rounds", type=int, default=3, help="times to improve the weights (default: 3)")
    parser.add_argument("--confidence", action="store_true", help="fit confidence.json instead")
    given = parser.parse_args(arguments)
    if given.rounds < 0:
        parser.error("--rounds cannot be negative")
    is_fused = given.system == "fused"
    if len(given.outputs) != is_fused * len(given.corpus) or (is_fused and given.confidence):
        parser.error("fused, and only fused, takes --outputs, one for each corpus; it has no --confidence")
    try:
        named = [name.partition("@") for name in given.corpus]
        corpora = [load_corpus(name, langs=languages or None) for name, _, languages in named]
        if given.confidence:
            print(json.dumps(fit_confidence(given.system, corpora), indent=4))
            return
        if is_fused:
            corpora = list(map(_with_outputs, corpora, given.outputs, strict=True))
        rounds = islice(fit(SYSTEMS.get(given.system, FUSED), corpora), 1 + given.rounds)
        for done, (weights, scores) in enumerate(rounds):
            each = " ".join(f"{score:.1f}" for score in scores)
            print(f"round {done}: dev BLEU {mean(scores):.2f} ({each})", file=sys.stderr)
            if done == given.rounds:
                print(json.dumps(weights, indent=4))
    except HarnessError as error:
        parser.error(str(error))


def _with_outputs(corpus: Corpus, path: str) -> Corpus:
    if len(lines := read_lines(path)) != len(corpus.dev):
        raise HarnessError(
            f"{path} has {len(lines)} lines, and the dev set of {corpus.name} has {len(corpus.dev)}"
        )
    dev = [replace(pair, other_targets=(line,)) for pair, line in zip(corpus.dev, lines, strict=True)]
    return replace(corpus, dev=dev)


if __name__ == "__main__":
    main(sys.argv[1:])
