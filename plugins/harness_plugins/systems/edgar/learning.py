"""Training: the examples are analysed and aligned, and compiled into a case base."""

from pathlib import Path

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, learn_split_alignment
from harness_plugins.language.bitext import Bitext
from harness_plugins.language.subwords import learn_split_bitext
from harness_plugins.systems.decoding import Weights
from harness_plugins.systems.edgar.case_base import compile_case_base
from harness_plugins.systems.edgar.generation import learn_inflections
from harness_plugins.systems.edgar.morphology import Morphology
from harness_plugins.systems.edgar.templates import Examples
from harness_plugins.systems.lattice_search import learn_common, markers_in


def learn(
    training: Training, host: Host, marker_file: Path | None, weights: Weights, *, keep_features: bool = False
) -> Tables:
    """`n_best` needs `keep_features`, which makes the case base much larger."""
    text, links = map(host.shared, (learn_split_bitext, learn_split_alignment))
    common = learn_common(training, host, marker_file)
    bitext, languages = Bitext(text), training.languages
    source_markers, target_markers = markers_in(common)
    source = Morphology.of(bitext.source.words, languages.source, source_markers)
    target = Morphology.of(bitext.target.words, languages.target, target_markers)
    examples = Examples(bitext, Alignment(links), source, target)
    return {
        **text,
        **common,
        **{name: table for name, table in links.items() if name.startswith("forward")},
        **compile_case_base(examples, weights, host.threads, keep_features),
        **learn_inflections(bitext, examples, languages),
        "source_forms": source.forms,
        "source_lexemes": source.lexemes,
        "source_roles": source.roles,
        "target_lexemes": target.lexemes,
        "weights": dict(weights),
        "partners": examples.target.partners,
    }
