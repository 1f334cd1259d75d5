"""Everything that a plugin or a program may import from harness.

Names that need NumPy or the rest of the host load on first use, so that importing this stays quick.
"""

from harness.blocks import Cell, Chart, Column, Number, Section, Table
from harness.codes import PLACEHOLDER, URL, Code, code_damage, find_codes, without_codes
from harness.digests import digest
from harness.errors import HarnessError, NotApplicableError, PluginError, unknown_name
from harness.kernels import kernel, lean_kernel
from harness.languages import base_language, is_unspaced, parse_languages, standard_tag
from harness.plugins.interfaces import CorpusSource, Experiment, Host, Metric, Outputs, System, hookimpl
from harness.plugins.options import option
from harness.records import (
    Alternative,
    Corpus,
    Example,
    Fault,
    Hypothesis,
    Languages,
    Pair,
    Segment,
    Tables,
    Training,
    Translation,
)
from harness.text import NUMBER, UNSPACED, WORD, nfc, one_line, pattern, split_words
lazy from harness.analysis.difference import Difference
lazy from harness.analysis.significance import holm
lazy from harness.commands.authoring import check, check_plugin, new_plugin
lazy from harness.commands.corpora import convert_corpus, show_corpus, split_corpus
lazy from harness.commands.judging import (
    carry_ratings,
    export_sheets,
    import_ratings,
    remove_ratings,
    restore_ratings,
    study_status,
)
lazy from harness.commands.listing import list_plugins
lazy from harness.commands.reporting import compare, open_run, open_sweep
lazy from harness.commands.running import estimate, experiment, run, score, sweep
lazy from harness.commands.serving import serve
lazy from harness.commands.translating import lexicon, train, translate
lazy from harness.corpus.coded_texts import CodedTexts, TokenCoder
lazy from harness.corpus.fuzzy import FuzzyIndex, Match
lazy from harness.corpus.matching import preferred_translations, ranked_translations
lazy from harness.corpus.outputs import read_outputs, read_systems
lazy from harness.corpus.resolve import load_corpus, read_glossary, read_pairs
lazy from harness.execution.translator import Translator
lazy from harness.formats.files import read_lines
lazy from harness.formats.headings import role_of
lazy from harness.formats.language_tags import find_tag
lazy from harness.formats.plurals import by_message
lazy from harness.formats.tables import read_sheets
lazy from harness.messages import Message, category_of_form, with_codes_of, without_access_key
lazy from harness.negation import NegationCheck, Negators, Polarity, polarity_change
lazy from harness.plugins.secrets import hide_keys
lazy from harness.qa import QualityChecker
lazy from harness.report.report import Report
lazy from harness.store.run import Run

__all__ = [
    "NUMBER",
    "PLACEHOLDER",
    "UNSPACED",
    "URL",
    "WORD",
    "Alternative",
    "Cell",
    "Chart",
    "Code",
    "CodedTexts",
    "Column",
    "Corpus",
    "CorpusSource",
    "Difference",
    "Example",
    "Experiment",
    "Fault",
    "FuzzyIndex",
    "HarnessError",
    "Host",
    "Hypothesis",
    "Languages",
    "Match",
    "Message",
    "Metric",
    "NegationCheck",
    "Negators",
    "NotApplicableError",
    "Number",
    "Outputs",
    "Pair",
    "PluginError",
    "Polarity",
    "QualityChecker",
    "Report",
    "Run",
    "Section",
    "Segment",
    "System",
    "Table",
    "Tables",
    "TokenCoder",
    "Training",
    "Translation",
    "Translator",
    "base_language",
    "by_message",
    "carry_ratings",
    "category_of_form",
    "check",
    "check_plugin",
    "code_damage",
    "compare",
    "convert_corpus",
    "digest",
    "estimate",
    "experiment",
    "export_sheets",
    "find_codes",
    "find_tag",
    "hide_keys",
    "holm",
    "hookimpl",
    "import_ratings",
    "is_unspaced",
    "kernel",
    "lean_kernel",
    "lexicon",
    "list_plugins",
    "load_corpus",
    "new_plugin",
    "nfc",
    "one_line",
    "open_run",
    "open_sweep",
    "option",
    "parse_languages",
    "pattern",
    "polarity_change",
    "preferred_translations",
    "ranked_translations",
    "read_glossary",
    "read_lines",
    "read_outputs",
    "read_pairs",
    "read_sheets",
    "read_systems",
    "remove_ratings",
    "restore_ratings",
    "role_of",
    "run",
    "score",
    "serve",
    "show_corpus",
    "split_corpus",
    "split_words",
    "standard_tag",
    "study_status",
    "sweep",
    "train",
    "translate",
    "unknown_name",
    "with_codes_of",
    "without_access_key",
    "without_codes",
]
