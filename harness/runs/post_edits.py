"""`--post-edit`: pairing each edited text with its segment and with the output that was edited."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import defaults
from harness.corpus.outputs import OutputMatcher, find_places, read_side, read_systems, system_named
from harness.corpus.part import Part, keeping_tags, unusable_as
from harness.errors import HarnessError, unknown_name
from harness.formats import format_of
from harness.formats.cleaning import refuse_long_segments, tidy
from harness.formats.files import one_file
from harness.formats.remarks import remark
from harness.formats.units import UNCONFIRMED, ReadOptions, Units
from harness.plugins.interfaces import Metric
from harness.plugins.setup import split_assignment
from harness.records import Hypothesis, Pair
from harness.runs.inputs import Inputs
from harness.runs.selection import SystemSelection
from harness.store.run import PostEdit
from harness.store.writer import RunWriter
from harness.text import counted

PROPOSALS = ".mt"
"""Added to the name of a system that is a file's final text, it names the machine's proposals in that file."""

type Edited = dict[int, tuple[str | None, str]]
"""By segment, the machine's proposal if the file has it, and the final text."""


@dataclass(frozen=True)
class PostEditing:
    """Read before the run starts, so that a wrong file costs nothing; stored once the outputs exist."""

    edited: Mapping[str, Edited]
    metric: Metric | None

    def store(self, writer: RunWriter, outputs: Mapping[str, Sequence[str]]) -> None:
        for name, edited in self.edited.items():
            pairs = {}
            for index, (proposal, text) in edited.items():
                output = tidy(outputs[name][index]) if name in outputs else proposal
                if output is not None and proposal in (None, output):
                    pairs[index] = (output, text)
            if left_out := len(edited) - len(pairs):
                why = (
                    "their file shows that other text was edited" if name in outputs else "it has no outputs"
                )
                warning = f"Left out {counted(left_out, 'post-edit')} of {name}, as {why}."
                writer.update(warnings=tuple(dict.fromkeys([*writer.manifest.warnings, warning])))
            assert self.metric
            hypotheses = [Hypothesis(output, (text,)) for output, text in pairs.values()]
            counts = self.metric.statistics(hypotheses).tolist() if pairs else []
            rows = zip(pairs.items(), counts, strict=True)
            writer.write_post_edits(name, {index: PostEdit(*texts, *own) for (index, texts), own in rows})


def read_post_edits(flags: Sequence[str], inputs: Inputs, selection: SystemSelection) -> PostEditing:
    """Those of the flags, and those of each system's own file if it holds the machine's proposals too."""
    specs = {name: selection.systems[name].spec for name in selection.listed}
    delivered = {
        name: Path(spec.options["path"]).expanduser().resolve()
        for name, spec in specs.items()
        if spec and spec.kind == defaults.FILE_ADAPTER and selection.systems[name].outputs is not None
    }
    edited: dict[str, Edited] = {}
    named = set()
    for name, text in (split_assignment("--post-edit", flag, "SYSTEM=FILE") for flag in flags):
        path = Path(text).expanduser()
        named.add(path.resolve())
        proposals, is_delivery = _proposals(path, inputs), delivered.get(name) == path.resolve()
        if not proposals and (is_delivery or name not in specs):
            lack = (
                f"{path} is the output of {name} itself."
                if is_delivery
                else unknown_name("system", name, specs)
            )
            raise HarnessError(
                f"--post-edit: {lack} Give the machine's text as a system of the run, or an XLIFF file that holds "
                "its proposals beside the final text"
            )
        own = name + PROPOSALS * is_delivery
        if own in edited:
            raise HarnessError(f"--post-edit is given twice for {name}; put its post-edits in one file")
        edited[own] = _edited(path, name, proposals, own in specs, inputs)
        if not edited[own]:
            raise HarnessError(
                f"--post-edit: {path} has no confirmed translation of any test segment; check that it is of this "
                "text, and confirm its translations or add --keep-unconfirmed"
            )
    for name, path in delivered.items():
        is_new = not (inputs.previous and name in inputs.previous.ranked_systems)
        if is_new and path not in named and (proposals := _proposals(path, inputs)):
            edited.setdefault(name + PROPOSALS, _edited(path, name, proposals, False, inputs))
    spec = inputs.setup.spec("metric", defaults.EDIT_METRIC) if edited else None
    return PostEditing(edited, spec.build(inputs.corpus.languages) if spec else None)


def _proposals(path: Path, inputs: Inputs) -> list[Pair]:
    """One for each unit of an XLIFF file, empty where it has none; or none at all if no unit has."""
    if path.is_dir() or format_of(file := one_file(path)) != "xliff":
        return []
    found = read_side(file, ReadOptions(inputs.corpus.languages, inputs.encoding, side="proposal"))
    pairs = [pair for units in found if isinstance(units, Units) for pair in units.pairs]
    return pairs if any(pair.target.strip() for pair in pairs) else []


def _edited(path: Path, name: str, proposals: list[Pair], has_outputs: bool, inputs: Inputs) -> Edited:
    """The file may cover only some of the test set, unless position is all that ties it to the segments."""
    corpus, origin = inputs.corpus, str(path)
    texts = system_named(read_systems(path, corpus.languages, inputs.encoding), name, path)
    pairs = [text if isinstance(text, Pair) else Pair("", text) for text in texts]
    refuse_long_segments([pair.target for pair in pairs], path)
    if corpus.keeps_tags:
        pairs, proposals = keeping_tags(pairs, path), keeping_tags(proposals, path)
    places: Sequence[int | None] | None = find_places(origin, pairs, corpus.test)
    if places is None:
        lines, places = OutputMatcher(corpus).by_position(origin, [pair.target for pair in pairs])
        pairs = [*pairs[: len(lines)], *(Pair("", line) for line in lines[len(pairs) :])]
    edited: Edited = {}
    skipped = Counter({"not in the test set": len(pairs) - len({*places} - {None})})
    for index, place in enumerate(places):
        if place is None:
            continue
        proposal = tidy(proposals[place].target) or None if proposals else None
        # Text that nobody has confirmed may be the machine's still, and would count as left unchanged.
        reason = unusable_as(pairs[place], UNCONFIRMED if inputs.keep_unconfirmed else ())
        if reason or not (proposal or has_outputs):
            skipped[reason or "with no one proposal of a machine"] += 1
        else:
            edited[index] = (proposal, tidy(pairs[place].target))
    if +skipped:
        remark(f"Not counted as post-edits in {path.name}: {Part([], +skipped).describe_skipped()}.")
    return edited
