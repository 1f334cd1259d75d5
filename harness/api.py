"""Everything that a plugin or a program may import from harness.

Names that need NumPy or the rest of the host load on first use, so that importing this stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.blocks import Cell, Column, Number, Section, Table
from harness.digests import digest
from harness.errors import HarnessError, NotApplicableError, unknown_name
from harness.kernels import kernel
from harness.languages import base_language, is_unspaced, parse_languages, standard_tag
from harness.plugins.base import option
from harness.plugins.corpus import CorpusSource
from harness.plugins.experiment import Experiment
from harness.plugins.hooks import hookimpl
from harness.plugins.metric import Metric
from harness.plugins.system import Host, Outputs, System
from harness.records import (
    Alternative,
    Corpus,
    Example,
    Hypothesis,
    Languages,
    Pair,
    Segment,
    Tables,
    Training,
    Translation,
)
from harness.text import NUMBER, PLACEHOLDER, UNSPACED, URL, WORD, nfc, one_line, pattern, split_words

if TYPE_CHECKING:
    from harness.authoring.contract.driver import check_plugin as check_plugin
    from harness.commands.corpora import convert_corpus as convert_corpus
    from harness.commands.corpora import show_corpus as show_corpus
    from harness.commands.corpora import split_corpus as split_corpus
    from harness.commands.experiments import experiment as experiment
    from harness.commands.judging import export_sheets as export_sheets
    from harness.commands.judging import import_ratings as import_ratings
    from harness.commands.listing import list_plugins as list_plugins
    from harness.commands.reporting import compare as compare
    from harness.commands.reporting import open_run as open_run
    from harness.commands.running import run as run
    from harness.commands.running import score as score
    from harness.commands.sweeping import sweep as sweep
    from harness.corpus.coded_texts import CodedTexts as CodedTexts
    from harness.corpus.coded_texts import TokenCoder as TokenCoder
    from harness.corpus.fuzzy import FuzzyIndex as FuzzyIndex
    from harness.corpus.fuzzy import Match as Match
    from harness.corpus.matching import preferred_translations as preferred_translations
    from harness.corpus.matching import ranked_translations as ranked_translations
    from harness.corpus.outputs import read_outputs as read_outputs
    from harness.corpus.outputs import read_systems as read_systems
    from harness.corpus.resolve import load_corpus as load_corpus
    from harness.corpus.resolve import read_glossary as read_glossary
    from harness.corpus.resolve import read_pairs as read_pairs
    from harness.formats.files import read_lines as read_lines
    from harness.formats.headings import role_of as role_of
    from harness.formats.language_tags import find_tag as find_tag
    from harness.formats.plurals import by_message as by_message
    from harness.formats.tables import read_sheets as read_sheets
    from harness.hosting.translator import Translator as Translator
    from harness.hosting.translator import train as train
    from harness.report.report import Report as Report
    from harness.store.run import Run as Run

_ON_FIRST_USE = {
    "CodedTexts": "harness.corpus.coded_texts",
    "FuzzyIndex": "harness.corpus.fuzzy",
    "Match": "harness.corpus.fuzzy",
    "Report": "harness.report.report",
    "Run": "harness.store.run",
    "TokenCoder": "harness.corpus.coded_texts",
    "Translator": "harness.hosting.translator",
    "by_message": "harness.formats.plurals",
    "check_plugin": "harness.authoring.contract.driver",
    "compare": "harness.commands.reporting",
    "convert_corpus": "harness.commands.corpora",
    "experiment": "harness.commands.experiments",
    "export_sheets": "harness.commands.judging",
    "find_tag": "harness.formats.language_tags",
    "import_ratings": "harness.commands.judging",
    "list_plugins": "harness.commands.listing",
    "load_corpus": "harness.corpus.resolve",
    "open_run": "harness.commands.reporting",
    "preferred_translations": "harness.corpus.matching",
    "ranked_translations": "harness.corpus.matching",
    "read_glossary": "harness.corpus.resolve",
    "read_lines": "harness.formats.files",
    "read_outputs": "harness.corpus.outputs",
    "read_pairs": "harness.corpus.resolve",
    "read_sheets": "harness.formats.tables",
    "read_systems": "harness.corpus.outputs",
    "role_of": "harness.formats.headings",
    "run": "harness.commands.running",
    "score": "harness.commands.running",
    "show_corpus": "harness.commands.corpora",
    "split_corpus": "harness.commands.corpora",
    "sweep": "harness.commands.sweeping",
    "train": "harness.hosting.translator",
}

__all__ = [
    "NUMBER",
    "PLACEHOLDER",
    "UNSPACED",
    "URL",
    "WORD",
    "Alternative",
    "Cell",
    "Column",
    "Corpus",
    "CorpusSource",
    "Example",
    "Experiment",
    "HarnessError",
    "Host",
    "Hypothesis",
    "Languages",
    "Metric",
    "NotApplicableError",
    "Number",
    "Outputs",
    "Pair",
    "Section",
    "Segment",
    "System",
    "Table",
    "Tables",
    "Training",
    "Translation",
    "base_language",
    "digest",
    "hookimpl",
    "is_unspaced",
    "kernel",
    "nfc",
    "one_line",
    "option",
    "parse_languages",
    "pattern",
    "split_words",
    "standard_tag",
    "unknown_name",
]

if not TYPE_CHECKING:
    __all__ += _ON_FIRST_USE

    def __getattr__(name: str) -> Any:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_ON_FIRST_USE[name]), name)
