"""Arithmetic over figures in the ledger, so that a model never does any."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress

from pydantic import BaseModel

from finance_crew.errors import UsageError
from finance_crew.finance.captions import split_caption
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.display import title
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Figure
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Period
from finance_crew.tools.tool import Finding, ResearchTool, ToolContext

#: Formulas are evaluated at this period. Each figure then goes back as far from its own.
_NOW = Period(0)
_ID = re.compile(r"\be\d+\b")


class CalculatorArguments(BaseModel):
    formula: str


class Calculator(ResearchTool):
    name: str = "calculator"
    description: str = (
        'Computes with figures by id: "E1 - E2", "cagr(E1, 3)", "Tax rate: E3 / E4 as percent".'
    )
    args_schema: type[BaseModel] = CalculatorArguments

    def find(self, formula: str) -> Iterable[Finding]:
        formula, caption = split_caption(formula)
        node = parse(re.sub(r"[{}]", "", formula))
        scope = _LedgerScope(self.tool_context)
        value = evaluate(node, scope, _NOW)
        companies = " and ".join(dict.fromkeys(figure.company for figure in value.inputs))
        figure = value.as_figure(companies, "", "", node)
        newest = max(value.inputs, key=lambda part: part.period_end)
        # Ids mean nothing to a reader, so each is spelled out.
        spelled = _ID.sub(lambda id: _spelled(scope.cited(id[0]), figure, newest), str(node))
        figure = replace(figure, metric=spelled, period=newest.period, formula=spelled)
        if any(not part.metric.islower() for part in value.inputs):  # A printed label.
            figure = replace(figure, label=_in_words(str(node), scope))
        return [caption.applied(figure)]


@dataclass
class _LedgerScope:
    tool_context: ToolContext

    def cited(self, name: str) -> Figure:
        if not (figure := self.tool_context.ledger.figures.get(name.upper())):
            raise UsageError(
                f'"{name}" is not the id of a figure. Use ids that a tool gave, as E1.'
            )
        return figure

    def figure(self, name: str, period: Period) -> Figure:
        figure = self.cited(name)
        if period == _NOW:
            return figure
        company = self.tool_context.ledger.companies.get(figure.company)
        own = Period.parse(figure.period)
        if company and own and own.kind == "year" and not figure.segment:
            market, earlier = self.tool_context.market, own.years_back(-period.year)
            if figure.metric in METRICS:
                return market.financials(company).figure(figure.metric, earlier)
            # A statement shows a line with the page's sign, which may not be its tag's.
            lines = market.own_lines(company) if figure.source.place else None
            if lines and any(
                (line.name, line.figure.value) == (figure.metric, figure.value)
                for line in lines.all(own)
            ):
                return lines.figure(figure.metric, earlier)
        raise UsageError(f"{name.upper()} has no earlier years here. Look those years up first.")

    def exchange_rate(self, base: str, quote: str) -> Figure:
        return self.tool_context.market.quotes.exchange_rate(base, quote)


def _in_words(formula: str, scope: _LedgerScope) -> str:
    """A heading with what tells its figures apart: `Total debt, FY2022 - FY2021`."""
    parts = {id: scope.cited(id) for id in _ID.findall(formula)}
    words = {id: (part.company, title(part), part.period) for id, part in parts.items()}
    differs = [len(set(column)) > 1 for column in zip(*words.values(), strict=True)]
    if not any(differs):
        differs[1] = True
    shared = "" if differs[1] else f"{title(next(iter(parts.values())))}, "
    return shared + _ID.sub(lambda id: " ".join(compress(words[id[0]], differs)), formula)


def _spelled(part: Figure, result: Figure, newest: Figure) -> str:
    name = part.metric if part.metric.isidentifier() else f"({part.metric})"
    if (part.company, part.period, part.segment) == (result.company, newest.period, None):
        return name
    return f"{name}({' '.join(filter(None, (part.company, part.segment, part.period)))})"
