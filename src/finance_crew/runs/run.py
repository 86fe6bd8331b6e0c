"""A finished run, and the store that keeps it."""

import json
import secrets
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from finance_crew.database import Database
from finance_crew.reports.report import Report

MIGRATIONS = [
    "CREATE TABLE runs (id TEXT PRIMARY KEY, question TEXT NOT NULL, result TEXT NOT NULL)"
]


@dataclass(frozen=True, slots=True)
class Usage:
    model_calls: int
    tokens: int
    #: None where the model's price is unknown.
    cost_usd: float | None


@dataclass(frozen=True, slots=True)
class Run:
    report: Report
    usage: Usage
    id: str = field(
        default_factory=lambda: f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    )

    def to_json(self) -> dict[str, Any]:
        report = self.report
        return {
            "run": self.id,
            "status": report.status,
            "report": report.markdown,
            "figures": [figure.to_json(id) for id, figure in report.figures.items()],
            "passages": [passage.to_json(id) for id, passage in report.passages.items()],
            "gaps": [gap.to_json() for gap in report.gaps],
            "usage": asdict(self.usage),
        }


class RunStore:
    def __init__(self, home: Path) -> None:
        self._database = Database(home / "runs.db", MIGRATIONS)

    def add(self, question: str, run: Run) -> None:
        result = json.dumps(run.to_json())
        self._database.query("INSERT INTO runs VALUES (?, ?, ?)", run.id, question, result)
