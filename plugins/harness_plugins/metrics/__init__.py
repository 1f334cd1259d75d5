"""The built-in metrics."""

from harness.api import Metric, hookimpl
from harness_plugins.metrics.bertscore import BertScore
from harness_plugins.metrics.bleu import Bleu, SpBleu
from harness_plugins.metrics.chrf import Chrf
from harness_plugins.metrics.comet import Comet
from harness_plugins.metrics.conformance import Conformance
from harness_plugins.metrics.error_rates import Ser, Wer
from harness_plugins.metrics.gtm import FMeasure, Precision, Recall
from harness_plugins.metrics.llm import Llm
from harness_plugins.metrics.outside_scores import Imported, ScorerProgram
from harness_plugins.metrics.qa import Qa
from harness_plugins.metrics.ter import Ter
from harness_plugins.metrics.terms import Terms
from harness_plugins.metrics.translation_scores import Ts1, Ts2


@hookimpl
def harness_metrics() -> list[type[Metric]]:
    by_default = [Bleu, Chrf, Ter, Wer, Ser, Precision, Recall, FMeasure, Ts1, Ts2, Qa]
    return [*by_default, Terms, Conformance, SpBleu, BertScore, Comet, Llm, Imported, ScorerProgram]
