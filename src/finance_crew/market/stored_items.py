"""Line items as the market table stores them, so that a new formula need not read the filings.

`Financials` computes from these as it does from the filings, so the two cannot disagree.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any, TypeVar

from msgspec import Raw, msgpack

from finance_crew.errors import Meaningless, NoData, Unavailable
from finance_crew.finance.catalogue import METRICS, QUOTED, STATEMENTS, Metric
from finance_crew.finance.figures import Doubt, Figure
from finance_crew.finance.formula import names, parse
from finance_crew.finance.periods import Kind, Period
from finance_crew.market.financials import TRAILING_EPS, Financials, Statements

LINE_ITEMS = [
    name
    for name, metric in METRICS.items()
    if metric.section in (*STATEMENTS, "market") and name not in QUOTED
]
#: What is stored beside the line items: the latest periods, their ends, and the kind of company.
OUTLINE = "outline"
#: Formulas treat these apart, so each is stored as what it is. The most particular comes first.
ERRORS = (Doubt, NoData, Meaningless)

Answer = TypeVar("Answer")
_ANSWERS = msgpack.Decoder(dict[str, Raw])
#: An answer is stored with two blanks or, in its place, an error's number and its reason.
_DECODERS: dict[type, "msgpack.Decoder[Any]"] = {
    Figure: msgpack.Decoder(tuple[Figure | None, int | None, str | None]),
    Period: msgpack.Decoder(tuple[Period | None, int | None, str | None]),
    date: msgpack.Decoder(tuple[date | None, int | None, str | None]),
    bool: msgpack.Decoder(tuple[bool | None, int | None, str | None]),
}


class NeedsFilings(Exception):
    """What was asked is not stored, so only the filings can answer it."""


class StoredStatements(Statements):
    """A company's statements, from answers that were stored.

    What is not stored is read from `filed` and kept. With no `filed`, it raises `NeedsFilings`.
    """

    def __init__(self, packed: dict[str, bytes], filed: Financials | None = None) -> None:
        self._answers = {name: _ANSWERS.decode(answers) for name, answers in packed.items()}
        self._filed = filed

    def item(self, metric: Metric, period: Period) -> Figure:
        return self._answer(
            metric.name, str(period), Figure, lambda filed: filed.statements.item(metric, period)
        )

    def end(self, period: Period) -> date:
        return self._answer(OUTLINE, str(period), date, lambda filed: filed.statements.end(period))

    def latest(self, kind: Kind) -> Period:
        return self._answer(OUTLINE, kind, Period, lambda filed: filed.statements.latest(kind))

    def is_financial(self) -> bool:
        return self._answer(OUTLINE, "is_financial", bool, lambda filed: filed.is_financial())

    def read_latest(self, kind: Kind) -> None:
        """Read every line item of the latest period, for formulas yet to be asked."""
        with suppress(Unavailable):
            self.is_financial()
        for name in LINE_ITEMS:
            with suppress(Unavailable):
                self.item(METRICS[name], self.latest(kind))

    def merged(self, stored: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
        """Each name with its answers packed, together with those that were stored before."""
        for name, answers in self._answers.items():
            earlier = _ANSWERS.decode(stored[name]) if name in stored else {}
            yield name, msgpack.encode(earlier | answers)

    def _answer(
        self, name: str, key: str, type: type[Answer], read: Callable[[Financials], Answer]
    ) -> Answer:
        answers = self._answers.setdefault(name, {})
        answer: Answer
        if key in answers:
            answer, error, reason = _DECODERS[type].decode(answers[key])
            if error is not None:
                raise ERRORS[error](reason)
            return answer
        if not self._filed:
            raise NeedsFilings
        try:
            answer = read(self._filed)
        except ERRORS as lack:
            error = next(n for n, kind in enumerate(ERRORS) if isinstance(lack, kind))
            answers[key] = Raw(msgpack.encode((None, error, str(lack))))
            raise
        answers[key] = Raw(msgpack.encode((answer, None, None)))
        return answer


def stored_names(terms: Iterable[str]) -> list[str]:
    """The stored names that some metrics and formulas may read."""
    reached: set[str] = set()
    formulas = list(terms)
    while formulas:
        for name in set(names(parse(formulas.pop()))) - reached:
            reached.add(name)
            formulas += filter(None, [METRICS[name].formula, TRAILING_EPS.get(name)])
    return [OUTLINE, *sorted(reached.intersection(LINE_ITEMS))]
