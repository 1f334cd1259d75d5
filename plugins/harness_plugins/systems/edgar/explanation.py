"""The cases, templates and words of a decomposition, as a reader would want to see them."""

from collections.abc import Iterator, Sequence

from harness.api import Example
from harness_plugins.language.tokens import is_word, spell
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.decomposition import Tree
from harness_plugins.systems.edgar.layouts import walk
from harness_plugins.systems.edgar.matching import COPY, Matches
from harness_plugins.systems.edgar.specification import Specifier, Word

UNMATCHED = "unmatched"
_VARIABLES = ("X1", "X2")


def explain(
    tree: Tree, keys: Sequence[str], matches: Matches, base: CaseBase, specifier: Specifier
) -> Iterator[Example]:
    """What fills the variables comes first, as it was reduced first."""
    for filler in tree.fillers:
        yield from explain(filler, keys, matches, base, specifier)
    layout = matches.source[:, tree.match].tolist()
    source = [keys[place] if variable is None else _VARIABLES[variable] for place, variable in walk(layout)]
    side = specifier.target_side(tree.match)
    target = spell(part.key if isinstance(part, Word) else _VARIABLES[part] for part in side)
    entry = matches.entries[tree.match]
    if entry == COPY:
        yield Example(UNMATCHED if is_word(source[0]) else "copy", source[0], target)
    elif entry < 0:
        yield Example("word", source[0], target, "" if side else "left out")
    else:
        notes = [f"level {_level(tree)}"] if tree.fillers else []
        notes.append("seen once" if base.counts[entry] == 1 else f"seen {base.counts[entry]:.0f} times")
        if any(isinstance(part, Word) and part.is_borrowed for part in side):
            notes.append("matched by lexeme")
        yield Example("template" if tree.fillers else "case", spell(source), target, ", ".join(notes))


def _level(tree: Tree) -> int:
    """0 for a case; for a template, one more than the highest of its fillers."""
    return max((_level(filler) + 1 for filler in tree.fillers), default=0)


def explain_refinement(before: Sequence[Word], after: Sequence[Word]) -> Iterator[Example]:
    for old, new in zip(before, after, strict=True):
        if old.key != new.key:
            yield Example("refinement", old.key, new.key)
