"""Each piece of work, as the command line and the Python API ask for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Call:
    arguments: Sequence[object] = ()
    """After `harness`."""
    code: str = ""
    """After `from harness import api`. Empty where the API has no such function."""


def _flags(flags: dict[str, object]) -> list[object]:
    words: list[object] = []
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        words += [flag] if value is True else [flag, value]
    return words


def _function(name: str, *arguments: object, **flags: object) -> str:
    def literal(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(literal, value))}]"
        return repr(str(value) if isinstance(value, Path) else value)

    keywords = [f"{key}={literal(value)}" for key, value in flags.items()]
    return f"api.{name}({', '.join([*map(literal, arguments), *keywords])})"


def _printed(code: str) -> str:
    """So that both interfaces do the work of the JSON report."""
    return f"import json; print(json.dumps({code}.as_dict()))"


def command(*arguments: object, **flags: object) -> Call:
    return Call([*arguments, *_flags(flags)])


def run(**flags: object) -> Call:
    return Call(["run", *_flags(flags), "--format", "json"], _printed(_function("run", **flags)))


def score(outputs: list[Path], reference: Path, **flags: object) -> Call:
    """As a person would: with the report in the terminal."""
    flags = {"langs": "de-en", **flags}
    return Call(
        ["score", *outputs, "--ref", reference, *_flags(flags)],
        f"print({_function('score', outputs, [reference], **flags)})",
    )


def report(folder: Path, format: str, **flags: object) -> Call:
    code = f"{_function('open_run', folder)}.render({format!r}, **{flags!r})"
    return Call(["report", folder, "--format", format, *_flags(flags)], code)


def compare(old: Path, new: Path) -> Call:
    return Call(["compare", old, new, "--format", "json"], _printed(_function("compare", old, new)))


def sweep(corpus: str | Path, **flags: object) -> Call:
    return Call(["sweep", "--corpus", corpus, *_flags(flags)], _function("sweep", corpus, **flags))


def experiment(name: str, corpus: str | Path) -> Call:
    return Call(["experiment", name, "--corpus", corpus], _function("experiment", name, corpus))


def check(plugin: str) -> Call:
    return Call(["check", plugin], _function("check_plugin", plugin))


def translate(model: Path, text: Path) -> Call:
    code = f"{_function('Translator.load', model)}.translate({_function('read_lines', text)})"
    return Call(["translate", "--model", model, text], code)


def learn(model: Path, edited: Path, new: Path) -> Call:
    code = f"system = {_function('Translator.load', model)}; system.learn({str(edited)!r}); system.save({str(new)!r})"
    return Call(["translate", "--model", model, "--learn", edited, "--save", new], code)


def read(path: Path, copy: Path) -> Call:
    """No command only reads, so the command's time includes writing `copy`."""
    return Call(
        ["corpus", "convert", path, copy, "--langs", "en-fr"],
        f"api.read_pairs({str(path)!r}, api.Languages('en', 'fr'))",
    )


def export_sheets(folder: Path, **flags: object) -> Call:
    return Call(["human", "export", folder, *_flags(flags)], _function("export_sheets", folder, **flags))


def import_ratings(folder: Path, sheet: Path, **flags: object) -> Call:
    return Call(
        ["human", "import", folder, sheet, *_flags(flags)],
        _function("import_ratings", folder, [sheet], **flags),
    )
