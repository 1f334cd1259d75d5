"""Reading and writing corpora, in every format."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks import calls
from benchmarks.commands import DEFAULT
from benchmarks.targets import Row, faster
from benchmarks.timing import COMMAND, PYTHON, Clock

_TOOLKIT = """
import sys
from translate.storage.tmx import tmxfile
print(len([(unit.source, unit.target) for unit in tmxfile(open(sys.argv[1], "rb"), "en", "fr").units]))
"""
_MOST_SHARE_OF_MEMORY = 0.25


def _corpora(clock: Clock) -> dict[str, str | Path]:
    return {"default corpus": DEFAULT, "large-en-fr": clock.data / "corpora/large-en-fr"}


def formats(clock: Clock) -> Iterator[Row]:
    for name, corpus in _corpora(clock).items():
        for suffix in (".tsv", ".csv", ".jsonl", ".xlsx", ".po", ".xlf", ".tmx"):
            path = clock.new_path(suffix)
            writing = clock.do(calls.command("corpus", "convert", corpus, path))
            yield Row(f"{name}: write {suffix}", {COMMAND: writing})
            yield Row(
                f"{name}: read {suffix}", clock.time(calls.read(path, clock.new_path(".tsv")), once=True)
            )


def corpus_commands(clock: Clock) -> Iterator[Row]:
    for name, corpus in _corpora(clock).items():
        yield Row(f"corpus show: {name}", clock.time(calls.command("corpus", "show", corpus)))
        splitting = calls.command("corpus", "split", corpus, clock.new_path())
        yield Row(f"corpus split: {name}", {COMMAND: clock.do(splitting)})
    building = calls.command("corpus", "build", DEFAULT, out=clock.new_path())
    yield Row(f"corpus build {DEFAULT}", {COMMAND: clock.do(building)})


def tmx_against_toolkit(clock: Clock) -> Iterator[Row]:
    if not find_spec("translate"):
        yield Row("read .tmx beside translate-toolkit", remark="left out, as that is not installed")
        return
    plain = clock.new_path(".tmx")
    clock.do(calls.command("corpus", "convert", clock.data / "corpora/large-en-fr", plain))
    for kind, path in (("plain", plain), ("dated and tagged", _as_from_a_cat_tool(plain))):
        ours = clock.time(calls.Call(code=calls.read(path, path).code))
        peer, work = clock.python(_TOOLKIT, path), f"large-en-fr: read .tmx, {kind}"
        yield faster(work, ours, "translate-toolkit", peer, 2)
        share = ours[PYTHON].megabytes / peer.megabytes
        remark = f"{share:.0%} of translate-toolkit's; at most {_MOST_SHARE_OF_MEMORY:.0%}"
        yield Row(f"{work}, memory", ours, remark, share / _MOST_SHARE_OF_MEMORY)


def _as_from_a_cat_tool(plain: Path) -> Path:
    """With dates and a property on every unit, and inline tags in one of four."""
    from harness import api

    opening, closing = '<bpt i="1">&lt;b&gt;</bpt>', '<ept i="1">&lt;/b&gt;</ept>'
    path = plain.with_stem(f"{plain.stem}-tagged")
    with path.open("w", encoding="utf-8") as stream:
        stream.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4"><header srclang="en"/><body>\n'
        )
        for number, pair in enumerate(api.read_pairs(plain, api.Languages("en", "fr"))):
            form = "{}" if number % 4 else f"{opening}{{}}{closing}"
            date = f"20{number * 24 // 400_000:02}0101T120000Z"
            stream.write(f'<tu creationdate="{date}" changedate="{date}" creationid="translator">')
            stream.write(f'<prop type="x-context">{number}</prop>')
            for language, text in (("en", pair.source), ("fr", pair.target)):
                stream.write(f'<tuv xml:lang="{language}"><seg>{form.format(escape(text))}</seg></tuv>')
            stream.write("</tu>\n")
        stream.write("</body></tmx>\n")
    return path
