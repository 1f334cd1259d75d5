"""The test sets of the WMT general translation tasks, which sacrebleu fetches and keeps."""

from pathlib import Path
from typing import Any

lazy from sacrebleu.dataset import DATASETS
lazy from sacrebleu.utils import SACREBLEU_DIR

from harness.api import Corpus, CorpusSource, HarnessError, Languages, Pair, base_language
lazy from harness.api import read_lines


class _SacrebleuTestSet(CorpusSource):
    def load(self, languages: Languages) -> Corpus:
        dataset: Any = DATASETS[self.name]
        direction = f"{base_language(languages.source)}-{base_language(languages.target)}"
        if direction not in dataset.langpairs:
            known = ", ".join(sorted(dataset.langpairs))
            raise HarnessError(f"{self.name} has no {direction}; give --langs one of {known}")
        try:
            files = dict(zip(dataset.fieldnames(direction), dataset.get_files(direction), strict=True))
            references = sorted(dataset.get_reference_files(direction))
        except (OSError, SystemExit) as error:  # sacrebleu logs a bad checksum or certificate, then exits.
            reason = f" ({error})" if isinstance(error, OSError) else ""
            raise HarnessError(
                f"{self.name} could not be downloaded{reason}; check the connection, or copy its folder "
                f"from another machine to {Path(SACREBLEU_DIR, self.name)}"
            ) from None
        rows = zip(*map(read_lines, [files["src"], files["docid"], *references]), strict=True)
        test = [Pair(source, first, tuple(others), document) for source, document, first, *others in rows]
        names = ", ".join(Path(path).name for path in references)
        note = f"A test set only, with sacrebleu's choice of references: {names}."
        return Corpus(self.name, languages, (), (), test, notes=(note,))


class Wmt21(_SacrebleuTestSet):
    """The WMT21 news test sets, downloaded on first use. No training data."""

    name = "wmt21"


class Wmt22(_SacrebleuTestSet):
    """The WMT22 general test sets, downloaded on first use. No training data."""

    name = "wmt22"


class Wmt23(_SacrebleuTestSet):
    """The WMT23 general test sets, downloaded on first use. No training data."""

    name = "wmt23"


class Wmt24(_SacrebleuTestSet):
    """The WMT24 general test sets, downloaded on first use. No training data."""

    name = "wmt24"
