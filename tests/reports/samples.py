"""Invented figures, and reports and screens made of them."""

from datetime import date
from decimal import Decimal

from finance_crew.errors import NoData
from finance_crew.evidence import Excerpt, Ledger, Note, Passage, RecordTable
from finance_crew.finance.evaluation import evaluate
from finance_crew.finance.figures import Figure, Gap, Source
from finance_crew.finance.formula import parse
from finance_crew.finance.periods import Period
from finance_crew.market.company_index import Company
from finance_crew.reports.report import Heading, compose
from finance_crew.screens.definition import Screen, read_field
from finance_crew.screens.job import Outcome
from finance_crew.screens.results import Changes, Screening, Verdict

NOTICE = "Written on 2026-01-15 by some-model. This is not investment advice."


def figure(value, metric="revenue", company="ACME", year=2025, unit="USD", month=12, **fields):
    source = Source("SEC", f"https://sec.example/{company}/{year}", date(year + 1, 2, 1), "10-K")
    defaults = {"period": f"FY{year}", "period_end": date(year, month, 28), "source": source}
    return Figure(company, metric, value=Decimal(str(value)), unit=unit, **(defaults | fields))


class Financials:
    """Each name's values, the latest year first."""

    def __init__(self, unit="USD", **series):
        self.unit, self.series = unit, series

    def figure(self, name, period):
        values = self.series.get(name, [])
        if 2025 - period.year >= len(values):
            raise NoData(f"no {name}")
        value = values[2025 - period.year]
        if isinstance(value, Figure):
            return value
        return figure(value, name, year=period.year, unit=self.unit)

    def exchange_rate(self, base, quote):
        return figure("1.25", "exchange_rate", f"{base}{quote}", unit=f"{quote}/{base}")

    def compute(self, text, metric=None):
        formula = parse(text)
        value = evaluate(formula, self, Period(2025))
        return value.as_figure("ACME", metric or text, "FY2025", formula)


def report(*evidence, draft="", question="How is Acme doing?"):
    """Figures are E1, E2 and so on, in order. A company that is not given is named for its id."""
    ledger = Ledger()
    add = {Figure: ledger.add_figure, Gap: ledger.add_gap, Passage: ledger.add_passage}
    add |= {Company: ledger.add_company, Note: ledger.add_note}
    add |= {RecordTable: ledger.add_table, Excerpt: ledger.add_excerpt}
    for item in evidence:
        add[type(item)](item)
        if id := getattr(item, "company", None):
            ledger.add_company(Company(id, f"{id.title()} Inc."))
    return compose(Heading(question, date(2026, 1, 15)), draft, ledger, 0, ["some-model"])


def screen(*figures, entered=(), left=(), name="{} Inc."):
    """A match for each figure, and one more that lacks it."""
    companies = {id: Company(id, name.format(id)) for id in [*(f.company for f in figures), "NONE"]}
    verdicts = [Verdict(companies[f.company], True, figures=[f]) for f in figures]
    result = Screening(
        Screen(read_field("where", "revenue > 0")),
        "the SEC's stored filings",
        [Verdict(companies["NONE"], True), *verdicts],
    )
    return Outcome(result, Changes("2026-01-01 07:00", [companies[id] for id in entered], [*left]))


def hostile(text):
    """A report with this text wherever a person, a page, a service or a model can put some."""
    source = Source(text, "javascript:window.attacked=1", None, text, text)
    return report(
        Company("ACME", text),
        figure(5, source=source, notes=(text,)),
        *(figure(n, segment=f"{text}{n}", by="product") for n in (2, 3)),
        Passage.of(text, text, "data:text/html,x", text),
        Passage.of(f"{text}!", text, 'https://news.example/"onfocus="window.attacked=1', text),
        Gap("ACME", None, None, text),
        Note(text),
        draft=f"{text} {{E1}} {{P1}} {{P2}}\n\n```{{E1}}\n{text}\n```",
        question=text,
    )
