"""All that edgar learns from train, as plain tables."""

from pathlib import Path

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, learn_split_alignment
from harness_plugins.language.bitext import Bitext
from harness_plugins.language.split_bitext import learn_split_bitext
from harness_plugins.systems.common_tables import learn_common, markers_in
from harness_plugins.systems.edgar.aligned_examples import Examples
from harness_plugins.systems.edgar.compilation import compile_case_base
from harness_plugins.systems.edgar.morphology import Analysis
from harness_plugins.systems.edgar.refinement import learn_inflections


def learn(training: Training, host: Host, marker_file: Path | None) -> Tables:
    text, links = map(host.shared, (learn_split_bitext, learn_split_alignment))
    common = learn_common(training, host, marker_file)
    bitext, languages = Bitext(text), training.languages
    source_markers, target_markers = markers_in(common)
    source = Analysis.of(bitext.source.words, languages.source, source_markers)
    target = Analysis.of(bitext.target.words, languages.target, target_markers)
    examples = Examples(bitext, Alignment(links), source, target)
    return {
        **text,
        **common,
        **{name: table for name, table in links.items() if name.startswith("forward")},
        **compile_case_base(examples, host.threads),
        **learn_inflections(bitext, examples, languages),
        "source_forms": source.forms,
        "source_lexemes": source.lexemes,
        "source_roles": source.roles,
        "target_lexemes": target.lexemes,
        "partners": examples.target.partners,
    }
