"""The metrics of catalogue.toml, and the names and formulas that people type for them."""

import re
import tomllib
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
}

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


def read_metric(text: str) -> str:
    """The catalogue's name for a name, a synonym or a formula, or else the formula tidied."""
    if name := _by_spelling().get(_key(text)):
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


def ingredients(metric: str) -> set[str]:
    """A metric or formula, and every metric that goes into it."""
    entry = METRICS.get(metric)
    formula = metric if not entry else None if entry.section in STATEMENTS else entry.formula
    return {metric}.union(*map(ingredients, names(parse(formula)) if formula else ()))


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
        case Call("*", (ratio, Number(text="100%"))):
            return _phrase(ratio)
        case Call(function, (inner, *_)) if function in _PHRASES and (subject := _phrase(inner)):
            span = f"{node.periods}-year " if node.periods > 1 else ""
            return span + _PHRASES[function].format(subject)
    return None


def _unknown_metric(name: str) -> str:
    return f"{unknown('metric', name, METRICS)} `finance-crew metrics --list` names them all."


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
