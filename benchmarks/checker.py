"""How often the checker supports true claims about real companies, and corrupted ones.

Import the SEC's data first. Usage: python benchmarks/checker.py [--set tuned] [--cases 10]
"""

import argparse
import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from finance_crew.checker.drafts import check_draft
from finance_crew.checker.factcheck import check_text
from finance_crew.checker.quotations import numbers_in
from finance_crew.errors import Unavailable
from finance_crew.evidence import Ledger
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.market.company_index import Company, short_name
from finance_crew.market.market import Market
from finance_crew.settings import Settings

PHRASINGS = Path(__file__).with_name("checker_phrasings.toml")
KINDS = ("value", "company", "metric", "period", "scale", "sign", "currency", "direction")
YEARS = range(2021, 2026)
#: Metrics that one could be mistaken for another, with words for each.
FAMILIES = [
    {
        "revenue": ["revenue", "sales", "total revenue", "net sales"],
        "net_income": ["net income", "net earnings"],
        "operating_income": ["operating income", "income from operations"],
        "operating_cash_flow": ["operating cash flow", "cash from operations"],
        "free_cash_flow": ["free cash flow"],
        "capex": ["capital expenditures", "capex"],
        "total_assets": ["total assets"],
        "cash": ["cash and cash equivalents"],
        "equity": ["shareholders' equity"],
    },
    {
        "gross_margin": ["gross margin"],
        "operating_margin": ["operating margin"],
        "net_margin": ["net margin", "net profit margin"],
        "return_on_equity": ["return on equity", "ROE"],
    },
    {
        "eps_diluted": ["diluted EPS", "diluted earnings per share"],
        "revenue_per_share": ["revenue per share"],
    },
    {"current_ratio": ["current ratio"], "debt_to_equity": ["debt-to-equity ratio"]},
]
OPPOSITES = {
    "rose": [("rose", "fell"), ("increased", "decreased"), ("climbed", "dropped")],
    "up": [("up", "down")],
    "increase": [("rise", "decline"), ("jump", "drop")],
    "higher": [("higher", "lower")],
}
PERIODS = ["FY{}", "fiscal {}", "fiscal year {}", "FY {}", "{}"]
SIGNS = {"USD": "$", "EUR": "€"}


@dataclass(frozen=True)
class Case:
    """What a text says. `now`, `before`, `other` and `second` give its numbers."""

    company: Company
    rival: Company
    metric: str
    year: int
    now: Figure
    before: Figure
    other: Figure
    second: Figure
    style: int
    scale: int = 1
    direction: int = 1


class Writer:
    def __init__(self, market: Market, seed: int) -> None:
        self.market = market
        self.random = random.Random(seed)
        self.companies = [c for c in market.companies.company_index.with_facts() if c.symbol]

    def figure(self, company: Company, metric: str, year: int) -> Figure:
        return self.market.financials(company).figure(metric, Period(year))

    def case(self, phrasing: str) -> Case:
        """Draw until the figures exist and the phrasing can be true of them."""
        while True:
            amounts = re.search(r"\{(growth|change|cell)", phrasing) or self.random.random() < 0.6
            family = FAMILIES[0] if amounts else self.random.choice(FAMILIES[1:])
            company, rival = self.random.sample(self.companies, 2)
            metric, metric2 = self.random.sample(sorted(family), 2)
            year = self.random.choice(YEARS)
            with suppress(Unavailable):
                now, before = (self.figure(company, metric, y) for y in (year, year - 1))
                other, second = (
                    self.figure(rival, metric, year),
                    self.figure(company, metric2, year),
                )
                rate = "{growth}" not in phrasing or min(now.value, before.value) > 0
                sized = all(abs(f.value) >= 0.05 for f in (now, before, other, second))
                if rate and sized and now.unit == other.unit and _differ(now, before):
                    style = self.random.randrange(10**6)
                    return Case(company, rival, metric, year, now, before, other, second, style)

    def corrupted(self, case: Case, kind: str) -> Case | None:
        """The case changed in one way that makes it false, if there is one."""
        now = case.now
        if kind == "value":
            factor = 1 + Decimal(self.random.choice([-1, 1]) * self.random.randint(5, 40)) / 100
            return replace(case, now=replace(now, value=now.value * factor))
        if kind == "sign":
            return replace(case, now=replace(now, value=-now.value))
        if kind == "scale":
            return replace(case, scale=1000)
        if kind == "currency":
            unit = re.sub("^[A-Z]{3}", "EUR" if "USD" in now.unit else "USD", now.unit)
            return replace(case, now=replace(now, unit=unit))
        if kind == "direction":
            return replace(case, direction=-1)
        family = next(family for family in FAMILIES if case.metric in family)
        choices = {
            "company": [c for c in self.companies if c != case.rival],
            "metric": sorted(family.keys() - {case.second.metric}),
            "period": list(YEARS),
        }[kind]
        for choice in self.random.sample(choices, len(choices)):
            changed = replace(case, **{kind.replace("period", "year"): choice})
            with suppress(Unavailable):
                if _differ(self.figure(changed.company, changed.metric, changed.year), now):
                    return changed
        return None

    def text(self, phrasing: str, case: Case, cite: Callable[[Figure], str] | None = None) -> str:
        style = random.Random(case.style)
        words = next(family for family in FAMILIES if case.metric in family)
        period, form, ticker = style.choice(PERIODS), style.randrange(4), style.random() < 0.15
        now, before = case.now, case.before
        true = self.figure(
            self.market.companies.resolve(now.company), now.metric, int(now.period[2:])
        )
        change = replace(true, value=abs(true.value - before.value))
        fields = {
            "company": case.company.id if ticker else short_name(case.company.name),
            "other": short_name(case.rival.name),
            "metric": words[case.metric][case.style % len(words[case.metric])],
            "metric2": words[case.second.metric][0],
            "period": period.format(case.year),
            "prior": period.format(case.year - 1),
            "date": _day(self.figure(case.company, case.metric, case.year)),
            "growth": f"{change.value / abs(before.value):.1%}",
            "change": _written(change, form),
            "units": f"in {'billions' if case.scale > 1 else 'millions'} of {now.unit}",
            "cell": f"{now.value / 10**6:,.1f}"
            if now.value > 0
            else f"({-now.value / 10**6:,.1f})",
            "larger": "lower" if (true.value - case.other.value) * case.direction < 0 else "higher",
        }
        numbers = {"value": now, "before": before, "other_value": case.other, "value2": case.second}
        for name, figure in numbers.items():
            scale = case.scale if figure is now else 1
            fields[name] = cite(figure) if cite else _written(figure, form, scale)
        fell = (true.value - before.value) * case.direction < 0
        fields |= {name: style.choice(pairs)[fell] for name, pairs in OPPOSITES.items()}
        fields |= {name.title(): text[0].upper() + text[1:] for name, text in fields.items()}
        return phrasing.format(**fields)

    def ledger(self, *cases: Case) -> Ledger:
        """What a run on these cases would hold: their companies, metrics and years."""
        ledger = Ledger()
        for company in dict.fromkeys(c for case in cases for c in (case.company, case.rival)):
            ledger.add_company(company)
            for metric in dict.fromkeys(m for c in cases for m in (c.metric, c.second.metric)):
                for year in range(YEARS.start - 1, YEARS.stop):
                    with suppress(Unavailable):
                        ledger.add_figure(self.figure(company, metric, year))
        return ledger


def _differ(one: Figure, other: Figure) -> bool:
    return abs(one.value - other.value) > abs(other.value) * Decimal("0.03")


def _day(figure: Figure) -> str:
    return f"{figure.period_end:%B} {figure.period_end.day}, {figure.period_end.year}"


def _written(figure: Figure, form: int, scale: int = 1) -> str:
    """One of four ways to write a figure, to three digits or more."""
    size, minus = abs(figure.value), "-" * (figure.value < 0)
    if figure.unit == "percent":
        return f"{minus}{size * 100:.{1 + (size < Decimal('0.2'))}f}{' percent' if form else '%'}"
    if figure.unit == "ratio":
        return f"{minus}{size:.{2 + (size < 1)}f}{'x' * (form > 1)}"
    currency = figure.unit[:3]
    sign = SIGNS.get(currency, f"{currency} ")
    if "/" in figure.unit:
        return f"{minus}{sign}{size:,.2f}"
    billions = size >= 10**9 and form > 0
    number = size / (10**9 if billions else 10**6)
    digits = f"{number:,.{3 if number < 1 else 2 if number < 10 else 1 if number < 1000 else 0}f}"
    names = [(" million", " billion"), (" million", " billion"), ("M", "B"), ("m", "bn")][form]
    return f"{minus}{sign}{digits}{names[billions != (scale > 1)]}"


def numbers_occur(text: str, ledger: Ledger) -> bool:
    """The baseline: every number is somewhere in the evidence, or is a change between two years."""
    figures = list(ledger.figures.values())
    held = [figure.value for figure in figures]
    for one, other in pairwise(figures):
        if (one.company, one.metric) == (other.company, other.metric) and one.value:
            held += [other.value - one.value, other.value / one.value - 1]
    held += [value / 10**6 for value in held]  # Tables leave the scale to their heading.
    return all(any(n.admits(v) or n.admits(-v) for v in held) for n in numbers_in(text))


def trials(writer: Writer, phrasing: str) -> Iterator[tuple[str, str, dict[str, bool]]]:
    """One true text and each corruption of it that applies, with what each checker made of it."""
    case = writer.case(phrasing)
    true = writer.text(phrasing, case)
    for kind in ("true", *KINDS):
        told = case if kind == "true" else writer.corrupted(case, kind)
        if not told or ((text := writer.text(phrasing, told)) == true and kind != "true"):
            continue
        ledger = writer.ledger(case, told)
        outcomes = {finding.verdict.outcome for finding in check_text(text, writer.market)}
        passed = {
            # A corrupted text in which no claim is found has got through.
            "check": outcomes == {"supported"} or (not outcomes and kind != "true"),
            "contradicted": "contradicted" in outcomes,
            "draft": not check_draft(text, ledger, ""),
            "baseline": numbers_occur(text, ledger),
        }
        if kind in ("true", "company", "metric", "period", "direction"):
            cited = writer.text(phrasing, told, lambda f, to=ledger: f"{{{to.add_figure(f)}}}")
            passed["cited"] = not check_draft(cited, ledger, "")
        yield kind, text, passed


def run(market: Market, phrasings: list[str], cases: int, seed: int) -> tuple[dict, list[str]]:
    """For each kind, how many texts there were and how many passed; and the texts misjudged."""
    writer = Writer(market, seed)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    misses = []
    for phrasing in phrasings * cases:
        for kind, text, passed in trials(writer, phrasing):
            for row in (kind,) if kind == "true" else (kind, "all corrupted"):
                counts[row].update(["texts", *(name for name in passed if passed[name])])
                counts[row].update(f"{name} tried" for name in passed)
            checkers = passed.keys() - {"baseline", "contradicted"}
            if wrong := sorted(name for name in checkers if passed[name] != (kind == "true")):
                misses.append(f"{kind} ({', '.join(wrong)}): {text!r}")
    return counts, misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="tuned", help="a list in checker_phrasings.toml")
    parser.add_argument("--cases", type=int, default=10, help="true claims for each phrasing")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="print the texts misjudged")
    options = parser.parse_args()
    phrasings = tomllib.loads(PHRASINGS.read_text(encoding="utf-8"))[options.set]
    market = Market(Settings.load(offline=True))
    if len(market.companies.company_index.with_facts()) < 2:
        parser.error("no companies are stored. Run `finance-crew data import` first")
    counts, misses = run(market, phrasings, options.cases, options.seed)
    columns = ("check", "draft", "cited", "baseline", "contradicted")
    print(f"{len(phrasings)} phrasings. Share of texts that pass, and that `check` contradicts.\n")
    print("| Kind | Texts |", " | ".join(columns), "|\n|---" + "|--:" * 6 + "|")
    for kind in ("true", *KINDS, "all corrupted"):
        row = counts[kind]
        shares = (f"{row[c] / n:.1%}" if (n := row[f"{c} tried"]) else "" for c in columns)
        print(f"| {kind} | {row['texts']} |", " | ".join(shares), "|")
    if options.misses:
        print("", *misses, sep="\n")


if __name__ == "__main__":
    main()
