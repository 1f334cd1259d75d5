"""Servers that limit texts in a moving minute and send no Retry-After, as LibreTranslate does."""

import random
from dataclasses import dataclass, field

import pytest

from harness.api import HarnessError


@dataclass
class Limiter:
    """Each 429 counts towards a ban, and one is forgiven every ten minutes."""

    clock: object
    limit: int
    ban_at: float = 2
    window: float = 60
    passed: list = field(default_factory=list)
    refusals: int = 0
    offences: int = 0
    periods: int = 0

    def __call__(self, request):
        with self.clock.lock:
            return self.answer(request)

    def answer(self, request):
        now = self.clock.now
        self.offences, self.periods = max(self.offences - (now // 600 - self.periods), 0), now // 600
        if self.offences >= self.ban_at:
            return 403, {"error": "Too many request limits violations"}
        if sum(moment >= now - self.window for moment in self.passed) + len(request.texts) > self.limit:
            self.refusals, self.offences = self.refusals + 1, self.offences + 1
            return 429, {"error": f"Slowdown: {self.limit} per 1 minute"}
        self.clock.now += 0.3
        self.passed += [self.clock.now] * len(request.texts)
        return None


def finishes(translator, count):
    sources = [f"text {number}" for number in range(count)]
    return [translation.text for translation in translator.translate(sources)] == [*map(str.upper, sources)]


def test_a_run_keeps_to_the_limit_after_one_refusal(service, clock):
    service.fault = limiter = Limiter(clock, 80)
    assert finishes(service.translator("libretranslate"), 400)
    assert limiter.refusals == 1
    assert clock.now < 5 * 60


@pytest.mark.parametrize("seed", range(5))
def test_no_limit_or_batch_size_earns_a_ban(service, clock, seed):
    chance = random.Random(seed)
    service.fault = limiter = Limiter(clock, chance.randint(20, 90))
    translator = service.translator("libretranslate", batch_size=chance.randint(10, 20))
    assert finishes(translator, 15 * limiter.limit)


def test_requests_under_way_together_also_keep_to_the_limit(service, clock):
    service.fault = limiter = Limiter(clock, 80, ban_at=5)
    assert finishes(service.translator("libretranslate", concurrency=2), 400)
    assert limiter.refusals <= 4


def test_a_limit_that_another_client_used_up_does_not_slow_the_whole_run(service, clock):
    service.fault = Limiter(clock, 400, passed=[0.0] * 380)
    assert finishes(service.translator("libretranslate"), 1000)
    assert clock.now < 15 * 60


def test_a_limit_for_the_day_stops_the_system(service, clock):
    service.fault = limiter = Limiter(clock, 40, ban_at=4, window=86400)
    with pytest.raises(HarnessError, match="even after a quiet minute; resume"):
        service.translator("libretranslate").translate([f"a{number}" for number in range(100)])
    assert limiter.refusals == 3


@pytest.mark.parametrize(("kind", "limit"), [("deepl", 100), ("openai", 10)])
def test_other_services_are_not_given_up_within_the_minute(service, clock, kind, limit):
    service.fault = Limiter(clock, limit, ban_at=float("inf"))
    assert finishes(service.translator(kind, concurrency=1), 3 * limit)
