"""The metrics of catalogue.toml, and the names and formulas that people type for them."""

import re
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from finance_crew.errors import UsageError, unknown
from finance_crew.finance.formula import Call, Name, Node, Number, names, parse

STATEMENTS = ("income", "balance", "cash_flow")
#: The metrics that come from a quote, and need no statement.
QUOTED = ("price", "market_cap")

_PHRASES = {
    "growth": "{} growth",
    "change": "change in {}",
    "cagr": "{} CAGR",
    "mean": "average {}",
    "avg": "average {}",
    "sum": "total {}",
    "qoq": "sequential {} growth",
}

#: The kinds of company that are measured in their own ways.
Business = Literal["bank", "insurer", "reit"]
#: Tags or fields that are added up, each with its sign.
Recipe = tuple[tuple[int, str], ...]


@dataclass(frozen=True, slots=True)
class Tier:
    """Ways to tag one thing in a filing."""

    recipes: tuple[Recipe, ...]
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Metric:
    """One entry. The head of catalogue.toml explains the fields."""

    name: str
    section: str
    label: str
    words: tuple[str, ...] = ()
    unit: Literal["money", "per_share", "shares", "percent", "ratio", "days"] = "money"
    sec: tuple[Tier, ...] = ()
    fmp: Recipe = ()
    formula: str | None = None
    caveat: str | None = None
    yearly: bool = False
    not_for_financials: bool = False

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, self.label, *self.words)


def tier(text: str, note: str | None = None) -> Tier:
    """Read `A | B + C`."""
    return Tier(tuple(_recipe(choice) for choice in text.split("|")), note)


def _recipe(text: str) -> Recipe:
    terms = re.findall(r"([-+]?)\s*(\w+)", text)
    return tuple((-1 if sign == "-" else 1, tag) for sign, tag in terms)


def _metric(section: str, name: str, entry: dict[str, Any]) -> Metric:
    tiers = entry.get("sec", ())
    parsed: dict[str, Any] = {
        "words": tuple(entry.get("words", ())),
        "sec": tuple(tier(t) if isinstance(t, str) else tier(t["tags"], t["note"]) for t in tiers),
        "fmp": _recipe(entry.get("fmp", "")),
    }
    return Metric(name, section, **(entry | parsed))


METRICS = {
    name: _metric(section, name, entry)
    for section, entries in tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    ).items()
    for name, entry in entries.items()
}


def catalogue_name(text: str) -> str | None:
    """The catalogue's name for a name or a synonym."""
    return _by_spelling().get(_key(text))


def read_metric(text: str) -> str:
    """The catalogue's name for a name, a synonym or a formula, or else the formula tidied."""
    if name := catalogue_name(text):
        return name
    if re.fullmatch(r"[\w &']{0,80}", text) and not re.search(r"\b(and|or|not)\b", text):
        raise UsageError(_unknown_metric(text.strip()))
    formula = with_catalogue_names(parse(text))
    if not (used := list(names(formula))):
        raise UsageError(f'"{formula}" uses no figure. Name a metric in it.')
    for name in used:
        if name not in METRICS:
            raise UsageError(_unknown_metric(name))
    return _by_formula().get(str(formula), str(formula))


def with_catalogue_names(node: Node) -> Node:
    """Replace one-word synonyms, such as `fcf`, in a formula."""
    if isinstance(node, Name):
        return Name(_by_spelling().get(_key(node.name), node.name))
    if isinstance(node, Call):
        return Call(node.function, tuple(map(with_catalogue_names, node.arguments)))
    return node


def completing(start: str) -> list[Metric]:
    """The metrics whose name, or a word for which, starts so. Those whose name does come first."""
    start = start.lower().replace("_", " ")
    spelt = {m.name: " ".join(m.spellings).lower().replace("_", " ") for m in METRICS.values()}
    found = [METRICS[name] for name, words in spelt.items() if f" {start}" in f" {words}"]
    return sorted(found, key=lambda m: (not spelt[m.name].startswith(start), len(m.name)))


def ingredients(metric: str) -> set[str]:
    """A metric or formula, and every metric that goes into it."""
    entry = METRICS.get(metric)
    formula = metric if not entry else None if entry.section in STATEMENTS else entry.formula
    return {metric}.union(*map(ingredients, names(parse(formula)) if formula else ()))


def is_balance(metric: str) -> bool:
    return metric in METRICS and METRICS[metric].section == "balance"


def needs_price(metric: str) -> bool:
    return not ingredients(metric).isdisjoint(QUOTED)


def label(metric: str) -> str:
    """How a report names a metric, or a formula that has a name in plain words."""
    if metric in METRICS:
        return METRICS[metric].label
    if re.fullmatch(r"\w+", metric):
        return metric.replace("_", " ")
    try:
        return _phrase(parse(metric)) or metric
    except UsageError:  # The calculator names its results after companies and periods.
        return metric


def _phrase(node: Node) -> str | None:
    match node:
        case Name(name) if name in METRICS:
            return METRICS[name].label
        case Call("/", (Name(above), Name(below))) if {above, below} <= METRICS.keys():
            return f"{label(above)} to {label(below)}"
        case Call("-", (Name(whole), Name(part))) if {whole, part} <= METRICS.keys():
            return f"{label(whole)} less {label(part)}"
        case Call("*", (ratio, Number(text="100%"))):
            return _phrase(ratio)
        case Call(function, (inner, *_)) if function in _PHRASES and (subject := _phrase(inner)):
            span = f"{node.periods}-year " if node.periods > 1 else ""
            return span + _PHRASES[function].format(subject)
    return None


def _unknown_metric(name: str) -> str:
    problem = unknown("metric", name, METRICS)
    if len(longer := [f'"{m}"' for m in METRICS if m.startswith(f"{name.lower()}_")]) > 1:
        problem = f'unknown metric "{name}". Did you mean {" or ".join(longer[:4])}?'
    return f"{problem} `finance-crew metrics --list` names them all."


def _key(text: str) -> str:
    return re.sub(r"[\s_'\u2019]+|(?<=\w)-(?=\w)", "", text.lower())


@cache
def _by_spelling() -> dict[str, str]:
    return {_key(words): m.name for m in METRICS.values() for words in m.spellings}


@cache
def _by_formula() -> dict[str, str]:
    """Formulas that are exactly a catalogue entry. Line items are reported, so they never are."""
    computed = (m for m in METRICS.values() if m.section not in STATEMENTS)
    return {str(parse(m.formula)): m.name for m in computed if m.formula}


# Sets of metrics that answer a broad question, by the word that people use for it.

OVERVIEW = (
    "revenue revenue_growth operating_margin net_margin free_cash_flow debt_to_equity "
    "debt_to_assets current_ratio cash_and_investments"
).split()
#: What a company's page shows through time. The first six are also drawn.
SUMMARY = (
    "revenue operating_margin net_income eps_diluted free_cash_flow return_on_equity "
    "revenue_growth gross_margin net_margin cash_and_investments total_debt debt_to_equity"
).split()
HOLDINGS = "revenue_growth operating_margin net_margin debt_to_equity".split()
MARGINS = "gross_margin operating_margin net_margin".split()
RETURNS = "return_on_equity return_on_assets return_on_invested_capital".split()
LIQUIDITY = "current_ratio quick_ratio cash_and_investments working_capital".split()
LEVERAGE = "total_debt debt_to_equity debt_to_assets net_debt_to_ebitda interest_coverage".split()
EFFICIENCY = (
    "asset_turnover inventory_turnover days_sales_outstanding cash_conversion_cycle".split()
)
VALUATION = "market_cap price_to_earnings price_to_sales ev_to_ebitda free_cash_flow_yield".split()
GROWTH = "revenue_growth operating_income_growth net_income_growth eps_growth".split()
RATIOS = [*MARGINS, *RETURNS[:2], *LIQUIDITY[:2], "debt_to_equity", "asset_turnover"]

#: The lines of each statement that FMP and the SEC both have.
LINES = {
    statement: [m.name for m in METRICS.values() if m.section == statement and m.fmp]
    for statement in STATEMENTS
}

#: What takes a metric's place in such a set, where analysts measure a business in its own way.
SUBSTITUTES: dict[Business, dict[str, str]] = {
    "bank": {
        "cost_of_revenue": "provision_for_credit_losses",
        "gross_profit": "noninterest_income",
        "operating_expenses": "noninterest_expense",
        "operating_income": "pretax_income",
        "current_assets": "loans",
        "current_liabilities": "deposits",
        "gross_margin": "net_interest_margin",
        "operating_margin": "efficiency_ratio",
        "operating_income_growth": "growth(net_interest_income)",
        "free_cash_flow": "return_on_equity",
        "debt_to_equity": "equity_multiplier",
        "debt_to_assets": "net_interest_margin provision_to_loans",
        "current_ratio": "loans_to_deposits",
        "quick_ratio": "provision_to_loans",
        "cash_and_investments": "deposits",
        "working_capital": "loans",
        "asset_turnover": "efficiency_ratio",
        "ev_to_ebitda": "price_to_book",
        "free_cash_flow_yield": "dividend_yield",
    },
    "insurer": {
        "cost_of_revenue": "premiums_earned claims_incurred",
        "gross_profit": "net_investment_income",
        "operating_expenses": "underwriting_expenses",
        "operating_income": "pretax_income",
        "gross_margin": "loss_ratio",
        "operating_margin": "combined_ratio",
        "operating_income_growth": "growth(premiums_earned)",
        "free_cash_flow": "return_on_equity",
        "current_ratio": "loss_ratio",
        "quick_ratio": "underwriting_expense_ratio",
        "cash_and_investments": "premiums_earned",
        "ev_to_ebitda": "price_to_book",
        "free_cash_flow_yield": "dividend_yield",
    },
    "reit": {
        "inventory": "real_estate",
        "operating_income_growth": "growth(funds_from_operations)",
        "free_cash_flow": "funds_from_operations ffo_per_share",
        "current_ratio": "net_debt_to_ebitda",
        "quick_ratio": "ffo_payout_ratio",
        "price_to_earnings": "price_to_ffo",
        "free_cash_flow_yield": "dividend_yield",
    },
}


def is_broad(metrics: Collection[str]) -> bool:
    """Whether some metrics hold one of these sets whole, and so were not picked one by one."""
    sets = [OVERVIEW, MARGINS, LIQUIDITY, LEVERAGE, EFFICIENCY, VALUATION, GROWTH, *LINES.values()]
    return any(set(group) <= set(metrics) for group in sets)


def suited_to(business: Business | None, metrics: Iterable[str]) -> list[str]:
    """A broad set of metrics, with a bank's, an insurer's or a REIT's own in place of some."""
    substitutes = SUBSTITUTES[business] if business else {}
    suited = (substitutes[m].split() if m in substitutes else [m] for m in metrics)
    return list(dict.fromkeys(metric for group in suited for metric in group))
