"""The systems that a server holds: which one a request means, and getting only sound text from it."""

import asyncio
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import batched, count

import langcodes
from starlette.exceptions import HTTPException

from harness.codes import find_codes
from harness.errors import HarnessError, PluginLostError
from harness.execution.sentences import wording
from harness.execution.translator import Translator
from harness.formats.language_tags import matching_tags
from harness.formats.limits import MAX_SEGMENT_CHARACTERS
from harness.languages import base_language, standard_tag
from harness.progress import log
from harness.records import Languages, Segment, Translation
from harness.text import listed, nfc

MAX_TEXTS = 1_000
_TEXTS_IN_A_TURN = 20
"""A long list waits again after these, so that it does not hold up a translator who wants one sentence."""
_WARM_UP = ["Please do not open the <b>%s</b> file, or 2 of its pages.", "test"]
_ALIASES = {"pb": "pt-BR", "zt": "zh-Hant"}
"""LibreTranslate's own codes."""
_WEBLATE_MASK = re.compile(r"\[X\d+X\]")


class _WeblateText:
    """Weblate sends `[X12X]` for each code. Systems get a placeholder of a kind that they know."""

    def __init__(self, text: str) -> None:
        self._masks = _WEBLATE_MASK.findall(text)
        unused = (name for number in count(1) if (name := f"{{{number}}}") not in text)
        self._names = dict(zip(dict.fromkeys(self._masks), unused, strict=False))
        self._masks_by_name = {name: mask for mask, name in self._names.items()}
        self.source = nfc(_WEBLATE_MASK.sub(lambda mask: self._names[mask[0]], text))

    def restored(self, translation: Translation) -> Translation:
        """The masks may hide `<b>` and `</b>`, or `%s` and `%d`, so only a stored translation may reorder them."""
        if translation.error is not None:
            return translation
        may_move = len(self._masks) > 1 and self._is_stored_with_names(translation)

        def is_sound(text: str) -> bool:
            found = _WEBLATE_MASK.findall(text)
            return found == self._masks or (may_move and sorted(found) == sorted(self._masks))

        others = [replace(other, text=self._with_masks(other.text)) for other in translation.alternatives]
        sound = tuple(other for other in others if is_sound(other.text))
        for text in (self._with_masks(translation.text), *(other.text for other in sound)):
            if is_sound(text) and text.strip():
                return replace(translation, text=text, alternatives=sound)
        return Translation.failed("the output is empty, or has lost, added or reordered a placeholder")

    def _with_masks(self, text: str) -> str:
        return re.sub(r"\{\d+\}", lambda name: self._masks_by_name.get(name[0], name[0]), text)

    def _is_stored_with_names(self, translation: Translation) -> bool:
        for example in translation.examples:
            codes = find_codes(example.source)
            if len(codes) == len(self._masks) and wording(example.source) == wording(self.source):
                return all(code.kind == "placeholder" and not code.takes_next_argument for code in codes)
        return False


class ServedModel:
    """Requests take turns in one thread, so a slow model holds up no other."""

    def __init__(self, name: str, translator: Translator) -> None:
        self.name, self.languages = name, translator.languages
        self._translator, self._thread = translator, ThreadPoolExecutor(1)
        # Kernels and word lists load on first use, which can take longer than a tool will wait.
        translator.translate(_WARM_UP)

    async def translate(self, texts: Sequence[str]) -> list[Translation]:
        if len(texts) > MAX_TEXTS or max(map(len, texts), default=0) > MAX_SEGMENT_CHARACTERS:
            limits = f"{MAX_TEXTS:,} texts of {MAX_SEGMENT_CHARACTERS:,} characters"
            raise HTTPException(413, f"a request may have at most {limits}; send less at a time")
        translations = []
        for some in batched(texts, _TEXTS_IN_A_TURN, strict=False):
            translations += await asyncio.wrap_future(self._thread.submit(self._translate, some))
        return translations

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _translate(self, texts: Sequence[str]) -> list[Translation]:
        asked = {text: _WeblateText(text) for text in texts if text.strip()}
        try:
            found = self._translator.stream([Segment(each.source) for each in asked.values()])
            answers = {text: asked[text].restored(one) for text, one in zip(asked, found, strict=True)}
        except HarnessError as error:
            # Its message may quote the text, so only the sender gets that.
            is_lost = isinstance(error, PluginLostError)
            log.warning(f"{self.name} failed on a request{'; its worker will be replaced' * is_lost}")
            raise HTTPException(500, f"{self.name} failed: {error}") from None
        return [answers.get(text, Translation(text)) for text in texts]


class Models:
    """Of several for one language pair, the first serves unless a request names another."""

    def __init__(self, models: Sequence[ServedModel]) -> None:
        self._models = models
        spelt = (
            Languages(source, target)
            for model in models
            for source in _spellings(model.languages.source)
            for target in _spellings(model.languages.target)
        )
        self.pairs = [pair for pair in dict.fromkeys(spelt) if self.serving(pair.source, pair.target)]
        """What to list: tools offer only what they find there, under their own spelling."""

    def serving(self, source: str, target: str) -> list[ServedModel]:
        """Empty if there is none, or if the codes could mean either of two pairs."""
        try:
            source, target = (standard_tag(_ALIASES.get(code.lower(), code)) for code in (source, target))
            found = [
                model
                for model in self._models
                if source == "auto" or base_language(model.languages.source) == base_language(source)
            ]
            targets = _meant(target, [model.languages.target for model in found])
            found = [model for model in found if model.languages.target in targets]
            if source != "auto":
                sources = _meant(source, [model.languages.source for model in found])
                found = [model for model in found if model.languages.source in sources]
        except HarnessError, ValueError:
            return []
        return found if len({model.languages for model in found}) == 1 else []

    def choose(self, source: str, target: str, name: str = "") -> ServedModel:
        for model in self.serving(source, target):
            if name in ("", model.name):
                return model
        held = listed([f"{model.languages} ({model.name})" for model in self._models], most=30)
        which = f"model named '{name}'" if name else "single model"
        raise HTTPException(400, f"no {which} translates '{source}' to '{target}'; this server has {held}")


def _script(tag: str) -> str | None:
    return langcodes.get(tag).maximize().script


def _meant(wanted: str, present: Sequence[str]) -> list[str]:
    """`fr` serves `fr-CA`, but `zh` does not serve `zh-TW`. A bare code is all that some tools can send."""
    return [
        tag for tag in matching_tags(wanted, present) if "-" not in wanted or _script(tag) == _script(wanted)
    ]


def _spellings(tag: str) -> list[str]:
    base, script = base_language(tag), _script(tag)
    # Weblate falls back from either script of Chinese to `zh`.
    return [tag, f"{base}-{script}" if base == "zh" or script != _script(base) else base]
