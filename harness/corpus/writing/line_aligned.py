"""Writing the parts of a corpus as plain text, a file for each side."""

from collections.abc import Sequence
from itertools import islice

from harness.corpus.folders import LANGUAGES_FILE, PARTS
from harness.corpus.formats.lines import DOCUMENTS
from harness.corpus.writing.tables import tab_separated
from harness.records import Corpus, Pair


def plain_text_files(corpus: Corpus) -> dict[str, bytes]:
    """By name, a file for each side of each part that has pairs, with a segment to a line."""
    source, target = corpus.languages.source, corpus.languages.target
    if source == target:
        source, target = "src", "tgt"
    files = {LANGUAGES_FILE: [str(corpus.languages)]}
    for part in PARTS:
        pairs: Sequence[Pair] = getattr(corpus, part)
        if pairs:
            files[f"{part}.{source}"] = [pair.source for pair in pairs]
            for number, references in enumerate(_reference_lines(pairs), 1):
                files[f"{part}.ref{number}.{target}" if number > 1 else f"{part}.{target}"] = references
        if any(pair.document for pair in pairs):
            files[f"{part}.{DOCUMENTS}"] = [pair.document or "" for pair in pairs]
    return {name: "".join(tab_separated([lines])).encode() for name, lines in files.items()}


def _reference_lines(pairs: Sequence[Pair]) -> list[list[str]]:
    """A segment with fewer references than others repeats its first, as an empty line would count in TER."""
    most = max(len(pair.references) for pair in pairs)
    rows = ((*pair.references, *[pair.target] * most) for pair in pairs)
    return [list(lines) for lines in islice(zip(*rows, strict=False), most)]
