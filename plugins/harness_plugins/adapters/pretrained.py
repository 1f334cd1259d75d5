"""Loading a model with transformers, for `huggingface`, `neural` and `bertscore`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy from huggingface_hub import constants, try_to_load_from_cache
lazy from safetensors import SafetensorError
lazy from transformers import AutoTokenizer
lazy from transformers.utils import logging

from harness.api import HarnessError, option

_INSTALL = "in your clone of harness, run: pip install '.[huggingface]'"
_NOT_NEEDED = re.compile("embed_positions|pooler")
"""Sinusoidal position embeddings are computed, and no token's vector passes through an encoder's pooler."""


@dataclass(frozen=True)
class ModelOptions:
    model: str = option(help="A name on the hub, such as Helsinki-NLP/opus-mt-en-fr, or a folder.")
    revision: str | None = option(None, help="A branch, tag or commit on the hub.")
    prefix: str | None = option(
        None,
        help="Text to put before each source; empty puts none. Default: the model's own.",
        may_be_empty=True,
    )
    source_code: str | None = option(None, help="The model's code for the source, such as eng_Latn.")
    target_code: str | None = option(None, help="The model's code for the target, such as fra_Latn.")


def require_extra(plugin: str, *modules: str) -> None:
    if missing := [name for name in ("torch", "transformers", *modules) if not find_spec(name)]:
        raise HarnessError(f"{plugin} needs {', '.join(missing)}; {_INSTALL}")


def limit_hub_timeout() -> None:
    """The hub's client overflows on a timeout of over 24 days, which is how people write "never"."""
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)


@contextmanager
def loading(model: str, revision: str | None, kind: str) -> Iterator[dict[str, Any]]:
    """Gives the arguments of `from_pretrained`, and turns a failure to load into a message."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    limit_hub_timeout()
    name = str(Path(model).expanduser()) if model.startswith("~") else model
    try:
        yield {
            "pretrained_model_name_or_path": name,
            "revision": revision,
            "trust_remote_code": False,
            # A model's own choice can name a kernel on the hub, which transformers would download and run.
            "attn_implementation": None,
        }
    # PyTorch reports a device that it was not built for by a failed assertion.
    except (OSError, ValueError, RuntimeError, AssertionError, SafetensorError) as error:
        reason = str(error).partition("\n")[0]
        raise HarnessError(f"cannot load {name} as {kind}: {reason}") from None
    except ImportError as error:
        reason = str(error).strip().partition("\n")[0]
        raise HarnessError(f"cannot load {name}: {reason}; {_INSTALL}") from None


def load_model(kind: Any, source: dict[str, Any], **settings: Any) -> Any:
    """transformers fills in at random the weights that a checkpoint lacks."""
    model, loaded = kind.from_pretrained(**source, **settings, output_loading_info=True)
    if missing := sorted(name for name in loaded["missing_keys"] if not _NOT_NEEDED.search(name)):
        raise HarnessError(
            f"{source['pretrained_model_name_or_path']} lacks {len(missing)} weights, such as {missing[0]}; "
            "choose a checkpoint of the whole model"
        )
    return model


def load_tokenizer(source: dict[str, Any]) -> Any:
    """Where the files are missing, transformers makes one to which every word is the unknown token."""
    tokenizer, name = AutoTokenizer.from_pretrained(**source), source["pretrained_model_name_or_path"]

    def has(file: str) -> bool:
        if Path(name).is_dir():
            return Path(name, file).exists()
        return isinstance(try_to_load_from_cache(name, file, revision=source["revision"]), str)

    files = tokenizer.vocab_files_names.values()
    if files and not any(map(has, [*files, "tokenizer.json"])):
        raise HarnessError(f"{name} has no tokenizer files; save the model's tokenizer beside it")
    return tokenizer
