"""The options of the `huggingface` adapter."""

from dataclasses import dataclass

from harness.api import option


@dataclass(frozen=True)
class HuggingFaceOptions:
    model: str = option(help="A name on the hub, such as Helsinki-NLP/opus-mt-en-fr, or a folder.")
    revision: str | None = option(None, help="A branch, tag or commit on the hub.")
    prefix: str | None = option(
        None,
        help="Text to put before each source; empty puts none. Default: the model's own.",
        may_be_empty=True,
    )
    source_code: str | None = option(None, help="The model's code for the source, such as eng_Latn.")
    target_code: str | None = option(None, help="The model's code for the target, such as fra_Latn.")
    beams: int | None = option(None, help="The beam width. Default: the model's own.", low=1)
    max_tokens: int | None = option(
        None, help="The cap on an output. Default: by the source.", low=1, resumable=True
    )
    batch_size: int = option(16, help="Most segments given to the model at once.", low=1, resumable=True)
    device: str = option("cpu", help="A PyTorch device, such as cuda or mps.")
