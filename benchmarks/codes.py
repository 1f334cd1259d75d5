"""How well the systems of a run kept its codes: python -m benchmarks.codes RUN [CORPUS]."""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean

from harness import api
from harness_plugins.language.markup import Layout
from harness_plugins.language.surface import Surface


def _words(text: str, language: str) -> Counter[str]:
    """Where there are no spaces, two characters in a row stand for a word."""
    words = [word.casefold() for word in api.split_words(api.without_codes(text)) if word[0].isalnum()]
    return Counter(map("".join, pairwise(words)) if api.is_unspaced(language) else words)


def _pairs(text: str) -> Iterator[tuple[str, str, str]]:
    """The start tag of each pair, the text inside it, and the text outside."""
    codes = api.find_codes(text)
    for code in codes:
        if code.role == "open" and code.partner is not None:
            end = codes[code.partner]
            yield code.key, text[code.end : end.start], f"{text[: code.start]} {text[end.end :]}"


def _agreeing(reference: str, output: str, language: str) -> Iterator[bool]:
    """For each pair of the reference that has words outside it: whether the output has one like it, with no
    word on the other side from where the reference has it. Words that only one of them has say nothing."""
    found = [
        (key, _words(inside, language), _words(outside, language)) for key, inside, outside in _pairs(output)
    ]
    for key, *sides in _pairs(reference):
        inside, outside = (_words(side, language) for side in sides)
        if outside:
            yield any(
                own == key
                and not (within - inside) & (outside - without)
                and not (without - outside) & (inside - within)
                for own, within, without in found
            )


def _placed_in_references(corpus: api.Corpus) -> Iterator[bool]:
    """The tags are taken off each reference and put back from its source, so only their placing can be wrong."""
    with api.train("edgar", corpus) as translator:
        placer = Surface(translator.system.save() or {}).placer
    for pair in corpus.test:
        source, target = Layout(pair.source), Layout(pair.target)
        if len(source.parts) == len(target.parts) == 1 and not api.code_damage(pair.source, pair.target):
            tagged = placer.place(source.parts[0], target.parts[0].text)
            placed = source.join([tagged.text if tagged else ""])
            found = [(key, _words(inside, "en")) for key, inside, _ in _pairs(placed)]
            for key, inside, outside in _pairs(pair.target):
                if _words(outside, "en"):
                    yield (key, _words(inside, "en")) in found


def _share(flags: list[bool]) -> str:
    return f"{mean(flags):.1%} of {len(flags)}" if flags else "none"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.codes", description=__doc__)
    parser.add_argument("run", help="a run's folder")
    parser.add_argument("corpus", nargs="?", help="its corpus, to place tags in the references too")
    arguments = parser.parse_args()
    report = api.open_run(arguments.run)
    run, described = report.run, report.run.manifest.corpus
    for system in run.ranked_systems:
        unsound, pairs = 0, list[bool]()
        for segment, output in zip(run.segments, run.translations(system), strict=True):
            source, is_plural_form = segment.source or "", segment.plural_form is not None
            unsound += bool(api.code_damage(source, output.text, is_plural_form=is_plural_form))
            if not api.code_damage(source, segment.reference):
                pairs += _agreeing(segment.reference, output.text, described.target_lang)
        bleu = report.scores[system]["bleu"].value
        print(f"{system}: BLEU {bleu:.2f}; unsound {unsound}; pairs that agree {_share(pairs)}")
    if arguments.corpus:
        languages = api.Languages(described.source_lang, described.target_lang)
        corpus = api.load_corpus(arguments.corpus, langs=str(languages))
        print(f"references: pairs placed exactly {_share(list(_placed_in_references(corpus)))}")


if __name__ == "__main__":
    main()
