"""The screen engine as a tool."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

from finance_crew.evidence.ledger import Note
from finance_crew.finance.figures import Gap
from finance_crew.screens.definition import Screen, read_field
from finance_crew.screens.engine import run_screen
from finance_crew.tools.tool import ResearchTool
from finance_crew.tools.workspace import Finding

MAX_MATCHES = 25
MAX_PROBLEMS = 5
#: Under a minute's worth, since someone is waiting. Asking again continues.
MAX_CALLS = 290


class ScreenArguments(BaseModel):
    where: str
    sector: str | None = None
    industry: str | None = None
    sort: str | None = None
    watchlist: str | None = Field(None, description='Companies, or "portfolio"')


class Screener(ResearchTool):
    name: str = "screener"
    description: str = (
        'Companies that meet a condition: "market_cap < $5B and revenue_growth > 20%".'
    )
    args_schema: type[BaseModel] = ScreenArguments

    def find(self, where: str, **options: str | None) -> Iterator[Finding]:
        fields = {key: read_field(key, value) for key, value in options.items() if value}
        screen = Screen(
            read_field("where", where), limit=MAX_MATCHES, max_calls=MAX_CALLS, **fields
        )
        result = run_screen(screen, self.workspace.settings, self.workspace.market.as_of)
        yield Note(result.summary(), is_answer=True)
        if len(result.matching) > MAX_MATCHES:
            yield Note(f"{MAX_MATCHES} matches are shown. `finance-crew screen` lists them all.")
        yield from map(Note, result.notes)
        for verdict in result.shown:
            yield verdict.company
            yield from verdict.figures
        yield from result.problems[-MAX_PROBLEMS:]
        if unjudged := result.unjudged():
            reason = f"{unjudged} `finance-crew screen` lists them if given --gaps"
            yield Gap(None, None, None, reason, incidental=result.status == "complete")
