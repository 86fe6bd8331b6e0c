"""The agents' tools. Each asks the market or the web, records in the ledger, returns a table."""

from collections.abc import Callable

from finance_crew.tools import (
    calculator,
    companies,
    documents,
    figures,
    portfolio,
    prices,
    screener,
    web,
)
from finance_crew.tools.tool import ResearchTool

#: By the names that agents.yaml uses.
TOOLS: dict[str, Callable[..., ResearchTool]] = {
    name: tool
    for module in (companies, figures, prices, portfolio, screener, calculator, web, documents)
    for tool in vars(module).values()
    if isinstance(tool, type) and issubclass(tool, ResearchTool)
    if isinstance(name := tool.model_fields["name"].default, str)
}
