"""A run as its reader gets it: the report, and what it cost."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from finance_crew.reports.report import Report
from finance_crew.runs.records import Call


@dataclass(frozen=True, slots=True)
class Usage:
    model_calls: int
    tokens: int
    #: None where a model's price is unknown.
    cost_usd: float | None
    #: Without the time spent waiting for the person.
    seconds: float

    @classmethod
    def of(cls, calls: Sequence[Call], seconds: float) -> "Usage":
        paid = [call for call in calls if call.kind == "model"]
        costs = [call.cost_usd for call in paid if call.cost_usd is not None]
        cost = round(sum(costs), 8) if len(costs) == len(paid) else None
        return cls(len(paid), sum(call.tokens for call in paid), cost, round(seconds, 1))

    @property
    def cost(self) -> str:
        if self.cost_usd is None:
            return "cost unknown"
        return f"${self.cost_usd:.4f}" if self.cost_usd else "$0"

    def __str__(self) -> str:
        calls = f"{self.model_calls} model call{'s' * (self.model_calls != 1)}"
        return f"{calls}, {self.tokens:,} tokens, {self.cost}, {self.seconds:.1f} s"


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    report: Report
    usage: Usage
    resumable: bool
    models: Sequence[str]

    def closing(self) -> str:
        """What is said after the report."""
        hint = f"`finance-crew runs resume {self.id}` goes on with it, on a fresh budget.\n"
        return f"{hint * self.resumable}Run {self.id}: {self.usage}"

    def to_json(self) -> dict[str, Any]:
        report = self.report
        return {
            "run": self.id,
            "question": report.content.title,
            "date": str(report.content.written),
            "as_of": report.content.as_of and str(report.content.as_of),
            "models": list(self.models),
            "status": report.status,
            "report": report.markdown,
            "figures": [figure.to_json(id) for id, figure in report.figures.items()],
            "passages": [passage.to_json(id) for id, passage in report.passages.items()],
            "gaps": [gap.to_json() for gap in report.gaps],
            "usage": asdict(self.usage),
            "resumable": self.resumable,
        }
