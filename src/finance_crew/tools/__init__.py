"""The agents' tools. Each asks the market or the web, records in the ledger, returns a table."""

from collections.abc import Callable

from finance_crew.tools import (
    annual_reports,
    browsing,
    calculator,
    comps,
    earnings,
    financials,
    insiders,
    prices,
    profiles,
    reading,
    screener,
    valuation,
    watch,
)
from finance_crew.tools.tool import ResearchTool

#: By the names that agents.yaml uses.
TOOLS: dict[str, Callable[..., ResearchTool]] = {
    name: tool
    for module in (
        profiles,
        comps,
        financials,
        prices,
        screener,
        calculator,
        valuation,
        browsing,
        reading,
        insiders,
        annual_reports,
        earnings,
        watch,
    )
    for tool in vars(module).values()
    if isinstance(tool, type) and issubclass(tool, ResearchTool)
    if isinstance(name := tool.model_fields["name"].default, str)
}
