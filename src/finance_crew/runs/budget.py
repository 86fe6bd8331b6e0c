"""What a run may spend, and the meter that holds all of its agents to that."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass
from typing import TypeVar

from finance_crew.errors import FinanceCrewError, UsageError

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Budget:
    """Each limit is named as its flag and its key in crew.yaml are. None leaves it unset."""

    max_calls: int | None = None
    max_tokens: int | None = None
    max_cost: float | None = None
    max_seconds: float | None = None

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not 0 <= limit < 10**9:
                raise UsageError(f"{_flag(name)} is {limit}. Give a number from 0 to a billion.")

    def over(self, other: "Budget") -> "Budget":
        """These limits, and the other's where these are unset."""
        own = {name: limit for name, limit in asdict(self).items() if limit is not None}
        return Budget(**asdict(other) | own)


#: Several times what a question needs, even with corrections and a sending back.
DEFAULT_BUDGET = Budget(max_calls=40, max_tokens=200_000, max_cost=1, max_seconds=900)
_SPENT_ON = {
    "max_calls": "model calls",
    "max_tokens": "tokens",
    "max_cost": "dollars",
    "max_seconds": "time",
}


def report_budget(parts: int) -> Budget:
    """The defaults for a report with so many parts to write: a quarter of a question's for each."""
    share = max(1, parts / 4)
    calls, tokens, cost, seconds = (limit * share for limit in astuple(DEFAULT_BUDGET))
    return Budget(round(calls), round(tokens), cost, seconds)


class Halted(FinanceCrewError):
    """The run may go no further, for now."""


@dataclass(slots=True)
class Charge:
    """A model call's tokens and dollars: an estimate until the reply has come."""

    tokens: int
    cost: float
    settled: bool = False


class Meter:
    def __init__(self, budget: Budget) -> None:
        self.set_limits(budget)
        self._charges: list[Charge] = []
        self._changed = threading.Condition()
        self._started = time.monotonic()
        self._paused: float | None = None
        #: Why no more model calls are let through. Those under way finish, being paid for.
        self.spent: str | None = None
        #: Why all work is given up at once.
        self.stopped: str | None = None

    def set_limits(self, budget: Budget) -> None:
        self._limits = asdict(budget.over(DEFAULT_BUDGET))

    @property
    def seconds(self) -> float:
        with self._changed:
            return (self._paused or time.monotonic()) - self._started

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A person's time to think is not charged."""
        with self._changed:
            self._paused = since = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                self._started, self._paused = self._started + time.monotonic() - since, None

    def stop(self, reason: str) -> None:
        with self._changed:
            self.stopped = self.stopped or reason
            self._changed.notify_all()

    def check(self) -> None:
        if self.seconds >= self._limits["max_seconds"]:
            self.stop(self._reason("max_seconds"))
        if self.stopped:
            raise Halted(self.stopped)

    @contextmanager
    def charging(self, charge: Charge) -> Iterator[None]:
        """Let a model call through if it fits beside all others. The block corrects `charge`."""
        with self._changed:
            # What is held for another agent's call may turn out to be less.
            self._wait(lambda: not self._exceeded(charge) or all(c.settled for c in self._charges))
            if limit := self._exceeded(charge):
                self.spent = self.spent or self._reason(limit)
            if self.spent:
                raise Halted(self.spent)
            self._charges.append(charge)
        try:
            yield
        finally:
            with self._changed:
                charge.settled = True
                self._changed.notify_all()

    def left(self) -> tuple[float, float]:
        """The tokens and the dollars that are neither spent nor held for a call under way."""
        with self._changed:
            return (
                self._limits["max_tokens"] - sum(c.tokens for c in self._charges),
                self._limits["max_cost"] - sum(c.cost for c in self._charges),
            )

    def in_time(self, work: Callable[[], T]) -> T:
        """The work's result, unless the run is stopped first. The work is then left behind."""
        self.check()
        return self.wait_for(in_background(work))

    def wait_for(self, future: Future[T]) -> T:
        """The future's result, or `Halted` if the run is stopped first."""
        future.add_done_callback(lambda _: self._wake())
        with self._changed:
            self._wait(future.done)
        return future.result()

    def _wait(self, done: Callable[[], bool]) -> None:
        while not done():
            self.check()
            self._changed.wait(max(0.01, self._limits["max_seconds"] - self.seconds))

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _exceeded(self, charge: Charge) -> str | None:
        charges = [*self._charges, charge]
        totals = {
            "max_calls": len(charges),
            "max_tokens": sum(c.tokens for c in charges),
            "max_cost": sum(c.cost for c in charges),
        }
        return next((name for name, total in totals.items() if total > self._limits[name]), None)

    def _reason(self, limit: str) -> str:
        flag = f"{_flag(limit)} {self._limits[limit]:.10g}"
        return f"The budget for {_SPENT_ON[limit]} ({flag}) ran out before the work was done."


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a thread that the process does not wait for at exit, as it would for a pool's."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
