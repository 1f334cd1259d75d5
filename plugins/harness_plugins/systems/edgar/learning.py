"""All that edgar learns from train, as plain tables."""

from pathlib import Path

from harness.api import Host, Tables, Training, ranked_translations
from harness_plugins.language.agreement import learn_agreement
from harness_plugins.language.alignment import Alignment, learn_split_alignment
from harness_plugins.language.bitext import Bitext
from harness_plugins.language.markers import markers_of_both
from harness_plugins.language.ngrams import learn_target_model
from harness_plugins.language.split_bitext import learn_split_bitext
from harness_plugins.language.surface import learn_surface
from harness_plugins.systems.edgar.aligned_examples import Examples
from harness_plugins.systems.edgar.compilation import compile_case_base
from harness_plugins.systems.edgar.morphology import Analysis
from harness_plugins.systems.edgar.refinement import learn_inflections


def learn(training: Training, host: Host, marker_file: Path | None) -> Tables:
    text, links, model, surface = map(
        host.shared, (learn_split_bitext, learn_split_alignment, learn_target_model, learn_surface)
    )
    bitext, languages = Bitext(text), training.languages
    source_markers, target_markers = markers_of_both(training, host, marker_file)
    source = Analysis.of(bitext.source.words, languages.source, source_markers)
    target = Analysis.of(bitext.target.words, languages.target, target_markers)
    examples = Examples(bitext, Alignment(links), source, target)
    return {
        **text,
        **model,
        **surface,
        **{name: table for name, table in links.items() if name.startswith("forward")},
        **compile_case_base(examples, host.threads),
        **learn_inflections(bitext, examples, languages),
        **learn_agreement(bitext.target, target_markers),
        "sentences": ranked_translations(training.train),
        "source_markers": source_markers.tables(),
        "target_markers": target_markers.tables(),
        "source_forms": source.forms,
        "source_lexemes": source.lexemes,
        "source_roles": source.roles,
        "target_lexemes": target.lexemes,
        "partners": examples.target.partners,
    }
