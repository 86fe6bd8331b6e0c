"""What the user holds, as it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Literal

from finance_crew.database import Database
from finance_crew.errors import NoData
from finance_crew.finance.display import first_few
from finance_crew.finance.figures import Gap
from finance_crew.market.companies import Companies
from finance_crew.market.company_index import Company
from finance_crew.portfolio.listings import is_called, traded_company

MIGRATIONS = [
    "CREATE TABLE holdings (ticker TEXT PRIMARY KEY, quantity TEXT, file TEXT NOT NULL, "
    "day TEXT NOT NULL)",
    """
    ALTER TABLE holdings ADD COLUMN name TEXT;
    ALTER TABLE holdings ADD COLUMN description TEXT NOT NULL DEFAULT '';
    CREATE TABLE left_out (
        place TEXT NOT NULL, line INTEGER NOT NULL, text TEXT NOT NULL, reason TEXT NOT NULL,
        kind TEXT NOT NULL
    )
    """,
]
MAX_NAMED = 5
#: A stock whose company could not be told, an asset of another kind, or nothing that is held.
RowKind = Literal["stock", "asset", "nothing"]


@dataclass(frozen=True, slots=True)
class Holding:
    ticker: str
    #: Negative if the position is short.
    quantity: Decimal | None
    #: The file that it was imported from, and when.
    file: Path
    day: date
    #: Its company's name, if that was found then.
    name: str | None = None
    #: If not, what the file called it.
    description: str = ""

    @property
    def is_short(self) -> bool:
        return self.quantity is not None and self.quantity < 0

    def company(self, companies: Companies) -> Company:
        """Raises `Unavailable` if no company has the ticker, or not the one that the file named."""
        company = traded_company(self.ticker, companies)
        if not is_called(company, self.description, companies):
            raise NoData(
                f'Your file calls {self.ticker} "{self.description}", but it is the ticker of '
                f"{company.name}. Correct the file and import it again."
            )
        return company


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A row of the file that gave no holding, and why."""

    #: The file and the line, as a message names them.
    place: str
    line: int
    text: str
    reason: str
    kind: RowKind = "nothing"

    def __str__(self) -> str:
        return f"{self.place}: skipped {self.text!r}. {self.reason}"


class Portfolio:
    def __init__(self, home: Path) -> None:
        self._database = Database(home / "portfolio.db", MIGRATIONS)

    def replace(self, holdings: Sequence[Holding], left_out: Sequence[LeftOut] = ()) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM holdings")
            self._database.query("DELETE FROM left_out")
            for held in holdings:
                quantity = None if held.quantity is None else str(held.quantity)
                self._database.query(
                    "INSERT INTO holdings VALUES (?, ?, ?, ?, ?, ?)",
                    *(held.ticker, quantity, str(held.file), str(held.day)),
                    *(held.name, held.description),
                )
            for row in left_out:
                if row.kind != "nothing":
                    self._database.query(
                        "INSERT INTO left_out VALUES (?, ?, ?, ?, ?)",
                        *(row.place, row.line, row.text, row.reason, row.kind),
                    )

    def holdings(self) -> list[Holding]:
        """In the order of their file. Raises `NoData` if there are none."""
        if not (rows := self._database.query("SELECT * FROM holdings ORDER BY rowid")):
            raise NoData("No portfolio is stored. Run `finance-crew portfolio import FILE.csv`.")
        return [
            Holding(ticker, shares and Decimal(shares), Path(file), date.fromisoformat(day), *names)
            for ticker, shares, file, day, *names in rows
        ]

    def left_out(self) -> list[LeftOut]:
        """What the file holds besides: other assets, and stocks that could not be told."""
        sql = "SELECT * FROM left_out GROUP BY text, reason ORDER BY min(rowid)"
        return [LeftOut(*row) for row in self._database.query(sql)]

    def gaps(self) -> list[Gap]:
        """What an answer about the whole portfolio does not cover."""
        rows = self.left_out()
        gaps = [
            Gap.general(f'"{row.text}" in your portfolio is left out. {row.reason}')
            for row in rows
            if row.kind == "stock"
        ]
        if assets := [f'"{row.text}"' for row in rows if row.kind == "asset"]:
            reason = f"Only stocks and funds are covered, so not {first_few(assets, MAX_NAMED)}"
            gaps.append(Gap.general(reason, incidental=True))
        return gaps

    def notes(self) -> list[str]:
        """What a reader of any answer about the holdings must know."""
        shorts = ", ".join(holding.ticker for holding in self.holdings() if holding.is_short)
        return [f"You are short {shorts}: a higher price is a loss to you."] if shorts else []
