"""What `marker` and `edgar` both learn from train, besides their own examples."""

from pathlib import Path

from harness.api import Host, Tables, Training, ranked_translations
from harness_plugins.language.agreement import learn_agreement
from harness_plugins.language.bitext import Bitext, learn_bitext
from harness_plugins.language.markers import Markers, function_words
from harness_plugins.language.ngrams import learn_target_model
from harness_plugins.language.surface import learn_surface


def learn_common(training: Training, host: Host, marker_file: Path | None) -> Tables:
    """The stored sentences, and the tables of `markers_in`, `LatticeSearch`, `Negations` and `Surface`."""
    text, model, surface = map(host.shared, (learn_bitext, learn_target_model, learn_surface))
    languages, pairs, target = training.languages, training.train, Bitext(text).target
    source_markers = function_words(languages.source, [pair.source for pair in pairs], host, marker_file)
    target_markers = function_words(languages.target, [pair.target for pair in pairs], host, marker_file)
    return {
        **model,
        **surface,
        **learn_agreement(target, target_markers),
        "sentences": ranked_translations(pairs),
        "source_markers": source_markers.tables(),
        "target_markers": target_markers.tables(),
        "target_words": target.words,
    }


def markers_in(tables: Tables) -> tuple[Markers, Markers]:
    """Those of the source language and of the target language."""
    return Markers.from_tables(tables["source_markers"]), Markers.from_tables(tables["target_markers"])
