"""The judges, systems and criteria of an export, from its flags."""

from collections.abc import Mapping

from harness import defaults
from harness.errors import HarnessError
from harness.human.forms import WITHOUT_SOURCE
from harness.human.requests import ExportRequest
from harness.plugins.options import split_list
from harness.store.criteria import (
    STANDARD,
    Criterion,
    folded_name,
    name_key,
    on_scale,
    parse_scales,
    scale_flag,
    scale_text,
)
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Judgements


def choose_judges(names: str, stored: Judgements) -> list[str]:
    judges = split_list(names)
    if not judges:
        raise HarnessError("name the judges, as in --judges anna,ben")
    if len(set(map(name_key, judges))) < len(judges):
        raise HarnessError(f"--judges {names} names someone twice; give each judge a name of their own")
    return [stored.judges.get(name_key(judge), judge) for judge in judges]


def choose_systems(names: str, outputs: JudgedTexts) -> list[str]:
    usual = [name for name in outputs.systems if name not in defaults.UNJUDGED_SYSTEMS]
    chosen = [
        system for name in split_list(names) or ["all"] for system in (usual if name == "all" else [name])
    ]
    if not chosen:
        raise HarnessError(
            f"{outputs.run.paths.folder} has no finished system to judge; name one with --systems"
        )
    return [outputs.require(system) for system in dict.fromkeys(chosen)]


def choose_criteria(request: ExportRequest, stored: Mapping[str, Criterion]) -> list[Criterion]:
    """Those judged without the source come first, before the judge has seen it."""
    scales = parse_scales(request.scale)
    usual = stored if request.unjudged and stored else STANDARD
    names = dict.fromkeys([*map(folded_name, split_list(request.criteria) or usual), *filter(None, scales)])
    criteria = []
    for name in sorted(names, key=lambda name: name not in WITHOUT_SOURCE):
        known = stored.get(name) or STANDARD.get(name)
        scale = scales.get(name) or scales.get("") or (known and known.scale)
        if not scale:
            raise HarnessError(f"{name} has no scale; add one with {scale_flag(name)}")
        if name in stored and stored[name].scale != scale:
            raise HarnessError(
                f"this run has {name} ratings on {scale_text(stored[name].scale)}; keep that scale"
            )
        criteria.append(stored.get(name) or on_scale(name, scale))
    return criteria
