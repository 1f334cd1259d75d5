"""The command: progress goes to standard error, and the new weights to standard output."""

import json
import sys
from argparse import ArgumentParser
from itertools import islice
from statistics import mean

from fitting.confidence import fit_confidence
from fitting.rounds import fit
from fitting.systems import SYSTEMS
from harness.api import HarnessError, load_corpus


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("python -m fitting", description="Fit a system's built-in weights to dev sets.")
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("corpus", nargs="+", help="a name or folder, with any languages: jupyterlab@en-ko")
    parser.add_argument("--rounds", type=int, default=3, help="times to improve the weights (default: 3)")
    parser.add_argument("--confidence", action="store_true", help="fit confidence.json instead")
    given = parser.parse_args(arguments)
    if given.rounds < 0:
        parser.error("--rounds cannot be negative")
    try:
        named = [name.partition("@") for name in given.corpus]
        corpora = [load_corpus(name, langs=languages or None) for name, _, languages in named]
        if given.confidence:
            print(json.dumps(fit_confidence(given.system, corpora), indent=4))
            return
        rounds = islice(fit(SYSTEMS[given.system], corpora), 1 + given.rounds)
        for done, (weights, scores) in enumerate(rounds):
            each = " ".join(f"{score:.1f}" for score in scores)
            print(f"round {done}: dev BLEU {mean(scores):.2f} ({each})", file=sys.stderr)
            if done == given.rounds:
                print(json.dumps(weights, indent=4))
    except HarnessError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
