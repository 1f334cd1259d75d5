"""The flags of a sweep: as `sweep.json` keeps them, and as far as `--resume` may take its word for them."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, get_type_hints

from harness import defaults
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.loading import HOOKS
from harness.plugins.options import plain_options, split_list
from harness.plugins.request import PluginRequest, build_request, given_flags
from harness.plugins.secrets import COMMAND, WITHHELD
from harness.plugins.setup import (
    ALL,
    DEFAULT_CONFIG,
    KIND,
    Consent,
    HeldBackError,
    Setup,
    holding_files,
    not_given,
    parse_settings,
    split_assignment,
)
from harness.runs.request import RunRequest, SweepRequest, SystemsRequest
from harness.store.files import reading, write_json
from harness.store.run import SWEEP_PLAN
from harness.store.state import new_ticket, recall, remember

_MAY_CHANGE = ("jobs", "scheduler", "timeout", "resume", "budget", "dry_run")
"""What `--resume` takes from its own command line, as no result depends on it."""


@dataclass(frozen=True)
class SweepPlan:
    grid: SweepRequest
    systems: SystemsRequest
    selection: CorpusRequest
    request: RunRequest
    plugins: PluginRequest

    @property
    def named(self) -> list[str]:
        """The systems and metrics that the flags name."""
        lists = (self.systems.systems, self.request.metrics)
        return [*(name for text in lists for name in split_list(text or "")), *self._varied, *self._commands]

    @property
    def allows_anything(self) -> bool:
        return bool(self.named) or self.plugins != PluginRequest()

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """All that the flags set, by name. Of an option that is varied, all the values as one."""
        tables: dict[str, dict[str, Any]] = {}
        for layer in (self._commands, parse_settings(self.plugins.set), self._varied):
            for name, table in layer.items():
                tables.setdefault(name, {}).update(table)
        return tables

    @property
    def _varied(self) -> dict[str, dict[str, Any]]:
        return parse_settings(self.grid.vary, "--vary")

    @property
    def _commands(self) -> dict[str, dict[str, Any]]:
        programs = (split_assignment("--command", text, "NAME=CMD") for text in self.systems.command)
        return {name: {KIND: defaults.COMMAND_ADAPTER, COMMAND: command} for name, command in programs}

    def write(self, folder: Path) -> None:
        plan = replace(self, request=replace(self.request, resume=None))
        flags = {name: plain_options(request) for name, request in vars(plan).items()}
        public: dict[str, Any] = {"started_in": str(Path.cwd())} | {
            name: {flag: _storable(flag, value) for flag, value in table.items()}
            for name, table in flags.items()
        }
        public["ticket"] = new_ticket()
        remember(public, flags)
        write_json(folder / SWEEP_PLAN, public)

    @classmethod
    def of(cls, flags: Mapping[str, Any]) -> Self:
        return cls(
            **{name: build_request(kind, name, flags[name]) for name, kind in get_type_hints(cls).items()}
        )


@contextmanager
def resumed(asked: SweepPlan, folder: Path) -> Iterator[SweepPlan]:
    """The stored plan, in the folder to which its paths are relative."""
    if not (folder / SWEEP_PLAN).is_file():
        raise HarnessError(
            f"{folder} is not a sweep (it has no {SWEEP_PLAN}); name the folder that the sweep printed"
        )
    with reading(folder / SWEEP_PLAN):
        public = json.loads((folder / SWEEP_PLAN).read_bytes())
        record = recall(public)
        stored, started_in = SweepPlan.of(record or public), Path(public["started_in"])
    plan = _with_repeated_flags(stored, asked, folder)
    # What this command line allows is here, and not in whichever folder a stranger's file points to.
    with _working_in(
        started_in if started_in.is_dir() and (record or not asked.allows_anything) else Path.cwd()
    ):
        if not record:
            _refuse_unasked(plan, asked)
        yield plan


def _storable(flag: str, value: Any) -> Any:
    """A flag's value less any command line in it."""
    if flag not in ("command", "set", "vary"):
        return value
    sides = [text.partition("=") for text in value]
    return tuple(
        f"{key}={WITHHELD if flag == COMMAND or key.strip().endswith(f'.{COMMAND}') else text}"
        for key, _, text in sides
    )


def _with_repeated_flags(stored: SweepPlan, asked: SweepPlan, folder: Path) -> SweepPlan:
    """A flag may be given again, which allows it. It must be as it was."""
    requests = vars(stored).copy()
    requests["request"] = replace(
        stored.request, **{flag: getattr(asked.request, flag) for flag in _MAY_CHANGE}
    )
    for name, given in vars(asked).items():
        for flag, value in given_flags(given).items():
            before = getattr(requests[name], flag)
            if flag in ("systems", "metrics") and {*split_list(value)} <= {*stored.named}:
                continue
            is_default_config = (flag, before, value) == ("config", None, DEFAULT_CONFIG)
            if not is_default_config and value != before and _storable(flag, value) != before:
                raise HarnessError(
                    f"--{flag.replace('_', '-')} is not as it was in {folder}; leave it out, or start anew"
                )
            requests[name] = replace(requests[name], **{flag: value})
    return SweepPlan(**requests)


def _refuse_unasked(plan: SweepPlan, asked: SweepPlan) -> None:
    """The runs will take the plan for the user's own word, so all that it could start must be asked for now."""
    texts = {"--command": plan.systems.command, "--set": plan.plugins.set, "--vary": plan.grid.vary}
    for flag in (flag for flag in texts if any(text.endswith(f"={WITHHELD}") for text in texts[flag])):
        raise HeldBackError(
            f"{SWEEP_PLAN} holds no command lines, and there is no record that you started the sweep; "
            f"give each {flag} again, as at its start"
        )
    if plan.plugins.plugin and not asked.plugins.plugin:
        raise HeldBackError(holding_files([str(file) for file in plan.plugins.plugin]))
    unrecorded = (
        f"as only {SWEEP_PLAN} names it, and there is no record that you started the sweep; to allow it, add"
    )
    if plan.plugins.config and not asked.plugins.config:
        raise HeldBackError(
            f"{plan.plugins.config} is held back, {unrecorded} --config {plan.plugins.config}"
        )
    foreign = not_given(plan.settings, asked.settings)
    consent = Consent(tuple(asked.named), asked.plugins.config is not None, foreign)
    setup = Setup.load(plan.settings, plan.plugins.plugin, plan.plugins.config, strict=(), consent=consent)
    for category in HOOKS:
        for name in setup.names(category):
            is_set = ALL in foreign or any(name in text for text in (*plan.plugins.set, *plan.grid.vary))
            if (is_set or name in plan.named) and (reason := setup.held_back(category, name)):
                raise HeldBackError(reason)
    if engines := [name for name in plan.named if setup.is_engine(name) and name not in asked.named]:
        raise HeldBackError(f"{engines[0]} is held back, {unrecorded} --systems {','.join(engines)}")


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """A notebook has the current folder on Python's path, and must not come to import from another."""
    before = sys.path.copy()
    sys.path[:] = map(os.path.abspath, before)
    try:
        with chdir(folder):
            yield
    finally:
        sys.path[:] = before
