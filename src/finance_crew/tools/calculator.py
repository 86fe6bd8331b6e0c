"""Arithmetic over figures in the ledger, so that a model never does any."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pydantic import BaseModel

from finance_crew.errors import UsageError
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Figure
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Period
from finance_crew.tools.tool import ResearchTool
from finance_crew.tools.workspace import Finding, Workspace

#: Formulas are evaluated at this period. Each figure then goes back as far from its own.
_NOW = Period(0)


class CalculatorArguments(BaseModel):
    formula: str


class Calculator(ResearchTool):
    name: str = "calculator"
    description: str = 'Computes with figures by id: "E1 - E2", "E3 / E4", "cagr(E1, 3)".'
    args_schema: type[BaseModel] = CalculatorArguments

    def find(self, formula: str) -> Iterable[Finding]:
        node = parse(re.sub(r"[{}]", "", formula))
        scope = _LedgerScope(self.workspace)
        value = evaluate(node, scope, _NOW)
        companies = " and ".join(dict.fromkeys(figure.company for figure in value.inputs))
        figure = value.as_figure(companies, "", "", node)
        newest = max(value.inputs, key=lambda part: part.period_end)
        # Ids mean nothing to a reader, so each is spelled out.
        spelled = re.sub(
            r"\be\d+\b", lambda id: _spelled(scope.cited(id[0]), figure, newest), str(node)
        )
        return [replace(figure, metric=spelled, period=newest.period, formula=spelled)]


@dataclass
class _LedgerScope:
    workspace: Workspace

    def cited(self, name: str) -> Figure:
        if not (figure := self.workspace.ledger.figures.get(name.upper())):
            raise UsageError(
                f'"{name}" is not the id of a figure. Use ids that a tool gave, as E1.'
            )
        return figure

    def figure(self, name: str, period: Period) -> Figure:
        figure = self.cited(name)
        if period == _NOW:
            return figure
        company = self.workspace.ledger.companies.get(figure.company)
        own = Period.parse(figure.period)
        if (
            not (company and own and own.kind == "year" and figure.metric in METRICS)
            or figure.segment
        ):
            raise UsageError(f"{name.upper()} has no earlier years here. Use the metrics tool.")
        return self.workspace.market.books(company).figure(
            figure.metric, own.years_back(-period.year)
        )

    def exchange_rate(self, base: str, quote: str) -> Figure:
        return self.workspace.market.quotes.exchange_rate(base, quote)


def _spelled(part: Figure, result: Figure, newest: Figure) -> str:
    name = part.metric if part.metric.isidentifier() else f"({part.metric})"
    if (part.company, part.period, part.segment) == (result.company, newest.period, None):
        return name
    return f"{name}({' '.join(filter(None, (part.company, part.segment, part.period)))})"
