"""The screen engine as a tool."""

from collections.abc import Iterator

from pydantic import BaseModel

from finance_crew.evidence.ledger import Note
from finance_crew.screens.engine import screen
from finance_crew.tools.tool import ResearchTool
from finance_crew.tools.workspace import Finding


class ScreenArguments(BaseModel):
    where: str
    sector: str | None = None


class Screener(ResearchTool):
    name: str = "screener"
    description: str = (
        'Companies that meet a condition: "market_cap < $5B and revenue_growth > 20%".'
    )
    args_schema: type[BaseModel] = ScreenArguments

    def find(self, where: str, sector: str | None) -> Iterator[Finding]:
        result = screen(self.workspace.market, where, sector)
        among = f"{result.screened} {f'{sector} ' if sector else ''}companies"
        yield Note(f"{len(result.matches)} of {among} meet `{result.condition}`.", is_answer=True)
        yield from map(Note, result.notes)
        for company, figures in result.matches.items():
            yield from (company, *figures)
        yield from result.gaps
