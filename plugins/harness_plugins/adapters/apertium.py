"""Apertium, run so that each segment comes out as if it had been translated alone.

A line end is only a space to Apertium, so segments are parted by NUL, which flushes each stage. That leaves
one leak. When the HMM tagger meets a word whose set of tags it was not trained on, it changes the tags that
it allows for every later unknown word. So the few segments with such a word get a tagger of their own.
"""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path

from harness.api import NotApplicableError, Segment, System, Training, option, unknown_name
from harness_plugins.adapters.language_codes import Side, nearest_code, parse_tag
from harness_plugins.adapters.tags import MASK, has_masks
lazy from harness_plugins.adapters.process import ProgramOutput, run_filter

_MODE = re.compile(r"([a-z]{2,3})(?:_(\w+))?-([a-z]{2,3})(?:_(\w+))?")
_SERBO_CROATIAN = ("bs", "hr", "sr-Latn")
"""What `hbs` stands for. It is written in Latin script, and its variants are named for the languages."""
_TAGGER = re.compile(r"apertium-tagger\b[^|]*")
_NEW_AMBIGUITY_CLASS = re.compile(r"^Word '(.*)'\.\nNew ambiguity class", re.MULTILINE)
_SURFACE_FORM = re.compile(r"\^((?:\\.|[^/\\$^])*)/")
_RESERVED = re.compile(r"[\^$/\\\[\]{}<>@]")
_BLANKS = re.compile(r"[ \t\r\n~]+")
_MARKUP = re.compile(r"\\(.)|\.\[\]|[\[\]]", re.DOTALL)
_ESCAPED_MASK = re.compile(r"\\\{(?:\\(/))?(\d+)\\\}")
_BOUND = re.compile(r"\[\[(t:[^\]]*)\]\](.*?)\[\[/\]\]", re.DOTALL)
_END = ".[]"
"""A full stop that closes the last sentence, marked as one to take out again."""


class Apertium(System):
    """The rule-based Apertium engine, if it is installed with the language pair."""

    name = "apertium"
    is_external = True
    keeps_time = True
    batch_size = 5000

    @dataclass(frozen=True)
    class Options:
        mode: str | None = option(None, help="A name from `apertium -l`. Default: the corpus's languages.")
        data: Path | None = option(
            None, help="The folder of a language pair that is not installed.", guarded=True
        )
        mark_unknown: bool = option(False, help="Keep the marks *, @ and # on words it cannot translate.")

    options: Options

    def check(self) -> None:
        if not (shutil.which("apertium") and shutil.which("apertium-wblank-mode")):
            raise NotApplicableError(
                "Apertium 3.7 or later is not on PATH; install it with a language pair, as in "
                "'apt install apertium apertium-eng-spa', or see https://wiki.apertium.org/wiki/Installation"
            )
        _ = self._mode

    def train(self, training: Training) -> None:
        arguments = ["apertium-wblank-mode", "-z", str(self._modes / f"{self._mode}.mode")]
        self._script = run_filter(arguments, "", timeout=self.host.timeout).text()
        self.host.note(f"Mode {self._mode}.")

    def translate_batch(self, segments: Sequence[Segment]) -> list[str]:
        streams = [_with_blanks(each) if has_masks(each) else _to_stream(each.source) for each in segments]
        if tagger := _TAGGER.search(self._script):
            analysed = self._run(f"{self._script[: tagger.start()]} cat", streams)
            streams = self._run(f"cat {self._script[tagger.end() :]}", self._tag(tagger[0], analysed))
        else:
            streams = self._run(self._script, streams)
        return [_from_stream(_BOUND.sub(_masked_word, stream)) for stream in streams]

    def _tag(self, tagger: str, streams: Sequence[str]) -> list[str]:
        debugging = tagger.replace("apertium-tagger", "apertium-tagger -d", 1).strip()
        log = self._shell(f"{debugging} 2>&1 >/dev/null", streams).text()
        untrained = set(_NEW_AMBIGUITY_CLASS.findall(log))
        alone = {stream for stream in streams if not untrained.isdisjoint(_SURFACE_FORM.findall(stream))}
        together = [stream for stream in streams if stream not in alone]
        tagged = iter(self._run(tagger, together) if together else [])
        return [self._run(tagger, [stream])[0] if stream in alone else next(tagged) for stream in streams]

    def _run(self, script: str, streams: Sequence[str]) -> list[str]:
        output = self._shell(script, streams)
        # A stage that gives up half way may still exit with 0. Each stage adds an empty piece at the end.
        pieces = output.text().rstrip("\0").split("\0")
        if len(pieces) != len(streams) or not all(pieces):
            raise output.failure(f"was given {len(streams)} segments and did not return one for each")
        return pieces

    def _shell(self, script: str, streams: Sequence[str]) -> ProgramOutput:
        # A mode is a line of shell, whose first argument goes to the generator and second to the tagger.
        generator = "-g" if self.options.mark_unknown else "-n"
        arguments = ["bash", "-o", "pipefail", "-c", script, "apertium", generator, ""]
        text = "".join(f"{stream}\0" for stream in streams)
        return run_filter(arguments, text, timeout=self.host.timeout, name="apertium")

    @property
    def _modes(self) -> Path:
        """The folder that `apertium -l` lists."""
        installed = Path(shutil.which("apertium") or "").resolve().parent.parent / "share" / "apertium"
        return Path(self.options.data or os.environ.get("APERTIUM_DATADIR") or installed) / "modes"

    @cached_property
    def _mode(self) -> str:
        modes = sorted(file.stem for file in self._modes.glob("*.mode"))
        if self.options.mode:
            if self.options.mode not in modes:
                raise unknown_name("apertium mode", self.options.mode, modes)
            return self.options.mode
        languages = self.host.languages
        fits = {mode: _fit(mode, languages.source, languages.target) for mode in modes}
        usable = {mode: fit for mode, fit in fits.items() if fit is not None}
        if not usable:
            raise NotApplicableError(
                f"apertium has no mode for {languages} (installed: {', '.join(modes) or 'none'}); "
                "install the pair's package, which 'apt search apertium-' finds, or set mode"
            )
        return max(usable, key=usable.__getitem__)


def _fit(mode: str, source: str, target: str) -> int | None:
    """None for other languages; else a point for each wanted variant, less one for each other."""
    parts = _MODE.fullmatch(mode)
    if not parts:
        return None
    fit = 0
    sides: tuple[tuple[Side, str, str | None, str], ...] = (
        ("source", parts[1], parts[2], source),
        ("target", parts[3], parts[4], target),
    )
    for side, code, variant, tag in sides:
        if not nearest_code(side, tag, _SERBO_CROATIAN if code in ("hbs", "sh") else [code]):
            return None
        wanted = str(parse_tag(tag)).lower().split("-")
        fit += sum(1 if name in wanted else -1 for name in (variant or "").lower().split("_") if name)
    return fit


def _to_stream(text: str) -> str:
    """What `apertium-destxt` makes of the text. That program drops NULs, so it cannot take a batch."""
    # U+FFFF is the end of input to the library that Apertium reads with.
    escaped = _RESERVED.sub(r"\\\g<0>", text.replace("\0", " ").replace("\uffff", " ").strip())
    return _BLANKS.sub(lambda blank: " " if blank[0] == " " else f"[{blank[0]}]", escaped) + _END


def _with_blanks(segment: Segment) -> str:
    """A pair around words becomes word-bound blanks, which move with them. Any other mask is a blank that stays put."""
    stream = _to_stream(segment.source).removesuffix(_END)
    text, *rest = _ESCAPED_MASK.split(stream)
    opened: list[str] = []
    for end, number, run in batched(rest, 3, strict=True):
        if not _holds_only_words(number, segment.source):
            text += f"[{{{end or ''}{number}}}]"
        else:
            opened = opened[:-1] if end else [*opened, number]
        binding = "; ".join(f"t:{each}" for each in opened)
        text += f"[[{binding}]]{run}[[/]]" if opened and run.strip() else run
    return text + _END


def _holds_only_words(number: str, masked: str) -> bool:
    """Or other such pairs. A blank that stays put could not follow the pair that it is in."""
    content, end, _ = masked.partition(f"{{{number}}}")[2].partition(f"{{/{number}}}")
    masks = MASK.findall(content)
    are_pairs = 2 * sum(bool(slash) for slash, _ in masks) == len(masks)
    return bool(end) and are_pairs and any(map(str.isalpha, content))


def _masked_word(bound: re.Match[str]) -> str:
    """Each word of a pair comes back with the pair around it, and the host joins them."""
    numbers = sorted(set(map(int, re.findall(r"\d+", bound[1]))))
    starts, ends = (f"{{{number}}}" for number in numbers), (f"{{/{number}}}" for number in numbers[::-1])
    return "".join([*starts, bound[2], *ends])


def _from_stream(stream: str) -> str:
    """A word that Apertium drops, such as a subject pronoun, leaves its space behind."""
    return _MARKUP.sub(r"\1", re.sub(r"(?<![\[ ]) {2,}(?![\] ])", " ", stream)).strip()
