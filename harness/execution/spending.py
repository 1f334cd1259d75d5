"""Paying services: once for each answer, and never beyond the budget."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from time import time
from typing import Any

from harness.blocks import Column, Columns, Section, table_of
from harness.digests import digest
from harness.errors import HarnessError
from harness.execution.messages import TaskError
from harness.plugins.loading import Spec
from harness.plugins.request import SpendingRequest
from harness.progress import NOTICE, log
from harness.store.paid import PaidAnswer, PaidStore
from harness.store.rows import Row
from harness.text import counted
lazy from harness.formats.rates import read_rates

_DAY = 86400

type Count[Question] = Callable[[Sequence[Question]], Sequence[int]]
"""The characters that are sent for each."""


@dataclass(frozen=True)
class Charge:
    """What one engine or metric is to be sent."""

    name: str
    destination: str
    segments: int
    characters: int
    stored: int
    """Segments that need not be sent."""
    price: float | None


@dataclass(frozen=True)
class Estimate:
    charges: Sequence[Charge]
    currency: str | None
    """None without rates."""
    notes: Sequence[str] = ()

    @property
    def characters(self) -> int:
        return sum(charge.characters for charge in self.charges)

    @property
    def price(self) -> float | None:
        """None unless the rates have a price for all that is to be sent."""
        if self.currency is None or any(each.price is None and each.characters for each in self.charges):
            return None
        return sum(charge.price or 0 for charge in self.charges)

    def as_dict(self) -> dict[str, Any]:
        engines = {charge.name: {**vars(charge)} for charge in self.charges}
        total = {"characters": self.characters, "price": self.price, "currency": self.currency}
        return {"dry_run": True, **total, "engines": engines, "notes": list(self.notes)}

    def sections(self) -> list[Section]:
        title = "Dry run: nothing was sent"
        if not self.charges:
            return [
                Section(
                    title,
                    ("Nothing here sends text to a server. A program counts only with its option sends_to.",),
                )
            ]
        each, total = self.charges, len(self.charges) > 1
        prices = [*(own.price for own in each), self.price]
        price = Column(f"Price {self.currency or ''}".strip(), max(_decimals(own or 0) for own in prices))
        columns: Columns = [
            ("Engine", [*(own.name for own in each), "Total"]),
            ("Server", [*(own.destination for own in each), ""]),
            ("Stored", [*(own.stored for own in each), sum(own.stored for own in each)]),
            ("To send", [*(own.segments for own in each), sum(own.segments for own in each)]),
            ("Characters", [*(own.characters for own in each), self.characters]),
            (price, prices),
        ]
        table = table_of("", [(heading, cells if total else cells[:-1]) for heading, cells in columns])
        return [Section(title, (table, *self.notes))]


class OverBudgetError(TaskError, HarnessError):
    """It stops one system of a run, as a spent quota does, and is a refusal anywhere else."""

    def __str__(self) -> str:
        return self.reason


class DryRunStop(HarnessError):  # noqa: N818
    """Ends a dry run, which has no report or translations to return."""

    def __init__(self, estimate: Estimate) -> None:
        super().__init__(
            f"a dry run would send {counted(estimate.characters, 'character')}; "
            "for the details, call it through harness.api.estimate"
        )
        self.estimate = estimate


@dataclass
class _Tally:
    spec: Spec
    destination: str
    to_send: dict[str, int] = field(default_factory=dict)
    """The characters of each question, by its key."""
    found: set[str] = field(default_factory=set)


class Spending:
    """The accounts of one command. The runs of a sweep share them."""

    def __init__(self, request: SpendingRequest) -> None:
        self.is_dry_run, self.budget = request.dry_run, request.budget
        self.store = PaidStore()
        self.began = time()
        self.since = self.began if request.fresh else 0.0
        """Older answers are not used."""
        self.notes: dict[str, None] = {}
        """For the estimate."""
        self._rates = read_rates(request.rates) if request.rates else None
        self._foreseen: dict[str, _Tally] = {}
        self._spent = 0.0
        self._lock = threading.RLock()
        self._turns: dict[str, threading.Lock] = {}

    @property
    def looks_ahead(self) -> bool:
        return self.is_dry_run or self.budget is not None

    def turn(self, service: str) -> threading.Lock:
        """Two runs of a sweep would otherwise pay for the same question at the same time."""
        return self._turns.setdefault(service, threading.Lock())

    def foresee(self, spec: Spec, destination: str, sizes: Mapping[str, int], found: Collection[str]) -> None:
        """Add questions to the estimate: the characters of each by its key, and the keys that have an answer."""
        with self._lock:
            tally = self._foreseen.setdefault(spec.name, _Tally(spec, destination))
            tally.to_send |= {key: size for key, size in sizes.items() if key not in found}
            tally.found |= {*found}

    def estimate(self) -> Estimate:
        charges, notes = [], [*self.notes]
        for name, tally in self._foreseen.items():
            characters = sum(tally.to_send.values())
            price = self._price(tally.spec, characters)
            charges.append(
                Charge(name, tally.destination, len(tally.to_send), characters, len(tally.found), price)
            )
            if self._rates and price is None:
                notes.append(f"The rates have no price for {name}.")
        return Estimate(charges, self._rates.currency if self._rates else None, notes)

    def settle(self) -> None:
        """Once all that can be foreseen has been: end a dry run, or refuse what the budget cannot pay for."""
        foreseen = [(tally.spec, sum(tally.to_send.values())) for tally in self._foreseen.values()]
        try:
            self.afford(foreseen)
        except OverBudgetError as error:
            if not self.is_dry_run:
                raise HarnessError(f"nothing was sent: {error}") from None
            self.notes[f"It would be refused: {error}."] = None
        if self.is_dry_run:
            raise DryRunStop(self.estimate())

    def afford(self, amounts: Sequence[tuple[Spec, int]], *, pay: bool = False) -> None:
        """Raises OverBudgetError if sending each of these so many characters would go beyond the budget."""
        amounts = [(spec, characters) for spec, characters in amounts if characters]
        if self.budget is None or not amounts:
            return
        with self._lock:
            cost = sum(self._cost(spec, characters) for spec, characters in amounts)
            if round(self._spent + cost, 9) > self.budget:
                left = f", of which {self._amount(self._spent)} is spent" if self._spent else ""
                raise OverBudgetError(
                    f"{' and '.join(spec.name for spec, _ in amounts)} would take {self._amount(cost)}, and "
                    f"--budget is {self._amount(self.budget)}{left}; raise it, or send less"
                    + ("" if self._rates else ". To give the budget in money, add --rates FILE")
                )
            self._spent += cost * pay

    def _price(self, spec: Spec, characters: int) -> float | None:
        price = self._rates.engine_price(spec.name, spec.kind) if self._rates else None
        return None if price is None else price * characters / 1e6

    def _cost(self, spec: Spec, characters: int) -> float:
        """In the unit of the budget."""
        if (cost := self._price(spec, characters) if self._rates else characters) is None:
            raise OverBudgetError(
                f"--budget needs the price of {spec.name}; add it to [engines] in the rates, as 0 if it is free"
            )
        return cost

    def _amount(self, cost: float) -> str:
        if not self._rates:
            return counted(int(cost), "character")
        return f"{cost:,.{_decimals(cost)}f} {self._rates.currency}".strip()


class Account[Question]:
    """One plugin's dealings with its service."""

    def __init__(
        self,
        spending: Spending,
        spec: Spec,
        destination: str,
        conditions: object,
        identify: Callable[[Question], object],
    ) -> None:
        """An answer serves again under equal options and `conditions`, for a question that is identified alike."""
        self.spending, self._spec, self._destination = spending, spec, destination
        self._service = digest([spec.fingerprint, destination, conditions])
        self._identify = identify
        self._reused: dict[str, float] = {}

    def key(self, question: Question) -> str:
        return digest([self._service, self._identify(question)])

    def turn(self) -> threading.Lock:
        return self.spending.turn(self._service)

    def look_up(self, questions: Iterable[Question]) -> tuple[dict[str, PaidAnswer], dict[str, Question]]:
        """By key, the answers that are stored, and one of each question that has none."""
        asked: dict[str, Question] = {}
        for question in questions:
            asked.setdefault(self.key(question), question)
        found = self.spending.store.find(asked, self.spending.since)
        self._reused |= {
            key: each.received for key, each in found.items() if each.received < self.spending.began
        }
        return found, {key: question for key, question in asked.items() if key not in found}

    def foresee(self, questions: Iterable[Question], count: Count[Question]) -> None:
        found, unpaid = self.look_up(questions)
        sizes = dict(zip(unpaid, count([*unpaid.values()]), strict=True))
        self.spending.foresee(self._spec, self._destination, sizes, found)

    def announce(self, questions: Iterable[Question], count: Count[Question], extra: str) -> None:
        """Say what is about to be sent away, and where. Refuses what the budget does not allow."""
        if self.spending.is_dry_run:
            return
        found, unpaid = self.look_up(questions)
        name, characters = self._spec.name, sum(count([*unpaid.values()]))
        self.spending.afford([(self._spec, characters)])
        if earlier := [self._reused[key] for key in found if key in self._reused]:
            log.log(NOTICE, f"{name}: reusing {_stored(earlier)}; --fresh asks again")
        if unpaid:
            amount = f"{counted(characters, 'character')} in {counted(len(unpaid), 'segment')}"
            log.log(NOTICE, f"{name}: sending {amount} to {self._destination}{extra}")

    def pay(self, questions: Iterable[Question], count: Count[Question]) -> None:
        if self.spending.budget is not None:
            self.spending.afford([(self._spec, sum(count([*questions])))], pay=True)

    def keep(self, rows: Mapping[str, Row]) -> None:
        if rows:
            self.spending.store.keep(rows)

    @property
    def notes(self) -> list[str]:
        """For the report."""
        return [f"Reused {_stored(self._reused.values())}; --fresh asks again."] if self._reused else []


def _stored(moments: Collection[float]) -> str:
    """`80 stored answers from 2027-01-05 (3 days old)`."""
    first, last = (datetime.fromtimestamp(pick(moments), UTC).date() for pick in (min, max))
    days = int((time() - min(moments)) // _DAY)
    age = f"{'up to ' * (first != last)}{counted(days, 'day')}" if days > 0 else "under a day"
    return (
        f"{counted(len(moments), 'stored answer')} from {first}{f' to {last}' * (first != last)} ({age} old)"
    )


def _decimals(price: float) -> int:
    """A small test costs a fraction of a cent, which must not look free."""
    return 2 if price >= 1 or not price else 4
