"""From a translation's keys to its text: case, spacing and quotes as train shows them."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from harness.api import UNSPACED, Host, Tables, Training, pattern, ranked_translations
from harness_plugins.language.alignment import Alignment, learn_alignment
from harness_plugins.language.arrays import in_threads
from harness_plugins.language.bitext import Bitext, learn_bitext
from harness_plugins.language.markup import learn_plain
from harness_plugins.language.names import learn_names, name_pairs, training_pairs
from harness_plugins.language.surface.batch import AlignedBatch, learn_partners
from harness_plugins.language.surface.casing import Casing, learn_casing
from harness_plugins.language.surface.placement import Placer, learn_placement
from harness_plugins.language.surface.repair import (
    Elision,
    drop_mnemonics,
    drop_stray_marks,
    learn_elision,
    match_brackets,
    restore_protected,
)
from harness_plugins.language.surface.spacing import choose_gaps, learn_quotes, learn_spacing, write_quotes
from harness_plugins.language.surface.units import keep_units, learn_units
from harness_plugins.language.tokens import Tokens, tokenise

_MOST_CHARACTERS = 3_000_000
"""Of target text to learn from. A larger train is sampled evenly."""
_LONGEST_SEGMENT = 2000
_TOKENS_AT_ONCE = 20_000
_LEAST_UNSPACED = 0.01
"""With a smaller share of the tokens, a script without spaces is only quoted."""


def learn_surface(training: Training, host: Host) -> Tables:
    """A shared learner. The names of its tables all start with `surface_`."""
    bitext = Bitext(host.shared(learn_bitext))
    partners = learn_partners(bitext, Alignment(host.shared(learn_alignment)))
    plain = training_pairs(training, host)
    tagged = [training.train[place] for place, _, _ in host.shared(learn_plain)["changed"]]
    distinct = dict.fromkeys((pair.source, pair.target) for pair in plain)
    pairs = [pair for pair in distinct if max(map(len, pair)) <= _LONGEST_SEGMENT]
    pairs = pairs[:: 1 + sum(len(target) for _, target in pairs) // _MOST_CHARACTERS]
    targets = [tokenise(target) for _, target in pairs]
    batch = AlignedBatch(
        [tokenise(source) for source, _ in pairs], [target.keys for target in targets], partners
    )
    written = list(chain.from_iterable(target.words for target in targets))
    gaps = list(chain.from_iterable(target.gaps[:-1] for target in targets))
    learners = [
        partial(learn_casing, batch, written),
        partial(learn_spacing, batch, written, gaps),
        partial(learn_quotes, batch, written),
        partial(learn_elision, training.languages.target, batch.target.keys),
        partial(learn_placement, tagged),
        partial(learn_units, plain, partners),
    ]
    learnt = in_threads(learners, host.threads)
    unspaced = bitext.source.counts[
        [bool(pattern(UNSPACED).match(word)) for word in bitext.source.words]
    ].sum()
    sides = {"surface_source_counts": bitext.source, "surface_counts": bitext.target}
    return {
        "surface_partners": partners,
        "surface_from_unspaced": bool(unspaced > _LEAST_UNSPACED * len(bitext.source.tokens)),
        "surface_name_tags": host.shared(learn_names)["sorts"],
        "surface_names": ranked_translations(name_pairs(host)),
        **{name: dict(zip(side.words, side.counts.tolist(), strict=True)) for name, side in sides.items()},
        **{**part for part in learnt},
    }


class Surface:
    """Writes translations out. `tables` holds those of `learn_surface`, and may hold others."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._partners = tables, tables["surface_partners"]
        self._elision, self._casing = Elision(tables), Casing(tables)
        self.placer = Placer(
            self._partners, *(tables[f"surface_{name}"] for name in ("edges", "enclosed", "tag_quotes"))
        )

    def render_all(
        self, sources: Sequence[str], candidates: Sequence[Sequence[Sequence[str]]]
    ) -> list[list[str]]:
        """The text of each source's candidates, which are lists of target keys.

        An untranslated word is given as its source key. Many sources at once are several times faster.
        """
        texts: list[str] = []
        waiting: list[tuple[Tokens, list[str]]] = []
        size = 0
        for tokens, its_candidates in zip(map(tokenise, sources), candidates, strict=True):
            for keys in its_candidates:
                waiting.append((tokens, self._repair(tokens.keys, keys) if tokens.keys else []))
                size += len(tokens.keys) + len(keys)
                if size > _TOKENS_AT_ONCE:
                    texts += self._write(waiting)
                    waiting, size = [], 0
        written = iter(texts + self._write(waiting))
        units = self._tables["surface_units"]
        return [
            [keep_units(source, next(written), units, self._partners) for _ in its_candidates]
            for source, its_candidates in zip(sources, candidates, strict=True)
        ]

    def _repair(self, source: Sequence[str], keys: Sequence[str]) -> list[str]:
        keys = restore_protected(source, keys, self._partners)
        keys = drop_mnemonics(source, keys, self._partners)
        keys = drop_stray_marks(source, match_brackets(keys), self._partners)
        return self._elision.apply(keys, set(source))

    def _write(self, translations: Sequence[tuple[Tokens, list[str]]]) -> list[str]:
        batch = AlignedBatch(
            [source for source, _ in translations], [keys for _, keys in translations], self._partners
        )
        words = write_quotes(self._tables, batch, self._casing.apply(batch))
        pieces = list(map(str.__add__, choose_gaps(self._tables, batch, words), words, strict=True))
        return [
            "".join([source.gaps[0], *pieces[start : start + len(keys)], *source.gaps[1:][-1:]])
            for start, (source, keys) in zip(batch.target.starts.tolist(), translations, strict=True)
        ]
