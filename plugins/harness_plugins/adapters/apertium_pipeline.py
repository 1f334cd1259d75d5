"""Running an Apertium mode so that each segment comes out as if it had been translated alone.

A line end is only a space to Apertium, so segments are parted by NUL, which flushes each stage. That leaves
one leak. When the HMM tagger meets a word whose set of tags it was not trained on, it changes the tags that
it allows for every later unknown word. So the few segments with such a word get a tagger of their own.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from harness_plugins.adapters.process import run_filter

_TAGGER = re.compile(r"apertium-tagger\b[^|]*")
_UPSETTING_WORD = re.compile(r"^Word '(.*)'\.\nNew ambiguity class", re.MULTILINE)
_SURFACE_FORM = re.compile(r"\^((?:\\.|[^/\\$^])*)/")
_RESERVED = re.compile(r"[\^$/\\\[\]{}<>@]")
_BLANKS = re.compile(r"[ \t\r\n~]+")
_MARKUP = re.compile(r"\\(.)|\.\[\]|[\[\]]", re.DOTALL)
_END = ".[]"
"""A full stop that closes the last sentence, marked as one to take out again."""


class Pipeline:
    def __init__(self, mode_file: Path, *, mark_unknown: bool, timeout: float) -> None:
        self._timeout = timeout
        # A mode is a line of shell, whose first argument goes to the generator and second to the tagger.
        self._arguments = ["-g" if mark_unknown else "-n", ""]
        self._script = run_filter(["apertium-wblank-mode", "-z", str(mode_file)], "", timeout=timeout).text()

    def translate(self, texts: Sequence[str]) -> list[str]:
        streams = [_to_stream(text) for text in texts]
        if tagger := _TAGGER.search(self._script):
            analysed = self._run(f"{self._script[: tagger.start()]} cat", streams)
            streams = self._run(f"cat {self._script[tagger.end() :]}", self._tag(tagger[0], analysed))
        else:
            streams = self._run(self._script, streams)
        return [_from_stream(stream) for stream in streams]

    def _tag(self, tagger: str, streams: Sequence[str]) -> list[str]:
        debugging = tagger.replace("apertium-tagger", "apertium-tagger -d", 1).strip()
        log = run_filter(self._command(f"{debugging} 2>&1 >/dev/null"), _join(streams), timeout=self._timeout)
        upsetting = set(_UPSETTING_WORD.findall(log.text()))
        is_harmless = [upsetting.isdisjoint(_SURFACE_FORM.findall(stream)) for stream in streams]
        harmless = [stream for stream, flag in zip(streams, is_harmless, strict=True) if flag]
        tagged = iter(self._run(tagger, harmless) if harmless else [])
        return [
            next(tagged) if flag else self._run(tagger, [stream])[0]
            for stream, flag in zip(streams, is_harmless, strict=True)
        ]

    def _run(self, script: str, streams: Sequence[str]) -> list[str]:
        finished = run_filter(self._command(script), _join(streams), timeout=self._timeout, name="apertium")
        # A stage that gives up half way may still exit with 0. Each stage adds an empty piece at the end.
        pieces = finished.text().rstrip("\0").split("\0")
        if len(pieces) != len(streams) or not all(pieces):
            raise finished.failure(f"was given {len(streams)} segments and did not return one for each")
        return pieces

    def _command(self, script: str) -> list[str]:
        return ["bash", "-o", "pipefail", "-c", script, "apertium", *self._arguments]


def _join(streams: Sequence[str]) -> str:
    return "".join(f"{stream}\0" for stream in streams)


def _to_stream(text: str) -> str:
    """What `apertium-destxt` makes of the text. That program drops NULs, so it cannot take a batch."""
    # U+FFFF is the end of input to the library that Apertium reads with.
    escaped = _RESERVED.sub(r"\\\g<0>", text.replace("\0", " ").replace("\uffff", " ").strip())
    return _BLANKS.sub(lambda blank: " " if blank[0] == " " else f"[{blank[0]}]", escaped) + _END


def _from_stream(stream: str) -> str:
    """A word that Apertium drops, such as a subject pronoun, leaves its space behind."""
    return _MARKUP.sub(r"\1", re.sub(r"(?<![\[ ]) {2,}(?![\] ])", " ", stream)).strip()
