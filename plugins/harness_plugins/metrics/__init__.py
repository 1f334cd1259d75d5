"""The built-in metrics."""

from harness.api import Metric, hookimpl
from harness_plugins.metrics.bleu import Bleu
from harness_plugins.metrics.chrf import Chrf
from harness_plugins.metrics.error_rates import Ser, Wer
from harness_plugins.metrics.gtm import FMeasure, Precision, Recall
from harness_plugins.metrics.ter import Ter
from harness_plugins.metrics.translation_scores import Ts1, Ts2


@hookimpl
def harness_metrics() -> list[type[Metric]]:
    return [Bleu, Chrf, Ter, Wer, Ser, Precision, Recall, FMeasure, Ts1, Ts2]
