"""What the user holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

from finance_crew.database import Database
from finance_crew.errors import NoData

MIGRATIONS = [
    "CREATE TABLE holdings (ticker TEXT PRIMARY KEY, quantity TEXT, file TEXT NOT NULL, "
    "day TEXT NOT NULL)"
]


@dataclass(frozen=True, slots=True)
class Holding:
    ticker: str
    quantity: Decimal | None
    #: The file that it was imported from, and when.
    file: Path
    day: date


class Portfolio:
    def __init__(self, home: Path) -> None:
        self._database = Database(home / "portfolio.db", MIGRATIONS)

    def replace(self, holdings: Sequence[Holding]) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM holdings")
            for holding in holdings:
                quantity = None if holding.quantity is None else str(holding.quantity)
                row = (holding.ticker, quantity, str(holding.file), str(holding.day))
                self._database.query("INSERT INTO holdings VALUES (?, ?, ?, ?)", *row)

    def holdings(self) -> list[Holding]:
        """In the order of their file. Raises `NoData` if there are none."""
        if not (rows := self._database.query("SELECT * FROM holdings ORDER BY rowid")):
            raise NoData("No portfolio is stored. Run `finance-crew portfolio import FILE.csv`.")
        return [
            Holding(ticker, quantity and Decimal(quantity), Path(file), date.fromisoformat(day))
            for ticker, quantity, file, day in rows
        ]
