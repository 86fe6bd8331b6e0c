"""The assumptions of assumptions.toml, and the values that people and models give for them."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from finance_crew.errors import UsageError, unknown
from finance_crew.finance.evaluation import compute
from finance_crew.finance.figures import Author, Figure, exact, json_number
from finance_crew.finance.formula import parse

if TYPE_CHECKING:
    from finance_crew.yaml_file import Location, YamlFile

MAX_CASES = 10
#: The case that is the valuation itself.
BASE = "base"
#: Keys of a file that only group what is below them.
HEADINGS = ("cases", "assumptions")
ALIASES = {
    "wacc": "cost_of_capital",
    "discount_rate": "cost_of_capital",
    "revenue_growth": "growth",
    "operating_margin": "margin",
    "pe": "price_to_earnings",
    "pb": "price_to_book",
    "ps": "price_to_sales",
}


@dataclass(frozen=True, slots=True)
class Definition:
    """One entry. The head of assumptions.toml explains the fields."""

    name: str
    label: str
    allowed: list[float]
    unit: Literal["percent", "ratio", "money", "shares", "per_share"] = "percent"
    history: list[str] = field(default_factory=list)
    yearly: bool = False
    within: list[str] | None = None
    formula: str | None = None
    rule: str = ""
    value: float | None = None


DEFINITIONS = {
    name: Definition(name, **entry)
    for name, entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


@dataclass(frozen=True, slots=True)
class Override:
    """A value in place of a default."""

    value: Decimal
    by: Author = "user"


Overrides = Mapping[str, Override]


@dataclass(frozen=True, slots=True)
class Assumption:
    """One input of a valuation. Its figure is a reported one where a filing or a quote gave it."""

    name: str
    figure: Figure
    by: Author
    #: Where a default comes from, in words.
    rule: str

    @property
    def label(self) -> str:
        return DEFINITIONS[self.name].label

    def to_json(self, figure_id: str) -> dict[str, Any]:
        return {
            "name": self.name,
            "label": self.label,
            "value": json_number(self.figure.value),
            "unit": self.figure.unit,
            "by": self.by,
            "kind": self.figure.kind or "reported",
            "rule": self.rule,
            "source": self.figure.source.to_json(),
            "figure": figure_id,
        }


def read_overrides(given: Mapping[str, object], by: Author = "user") -> dict[str, Override]:
    """Read names with values such as `12%`, `574785M` or 0.12. Raises `UsageError`."""
    named = {read_name(name): value for name, value in given.items()}
    return {name: Override(_read_value(DEFINITIONS[name], v), by) for name, v in named.items()}


def read_pairs(pairs: Iterable[str], by: Author = "user") -> dict[str, Override]:
    """Read `NAME=VALUE` texts."""
    given = {}
    for pair in pairs:
        name, sign, given[name] = pair.partition("=")
        if not sign:
            raise UsageError(f'"{pair[:60]}" is not NAME=VALUE. Write it as growth=8%.')
    return read_overrides(given, by)


def read_name(text: object) -> str:
    name = re.sub(r"[\s-]+", "_", str(text).strip().lower().replace("/", ""))
    if (name := ALIASES.get(name, name)) not in DEFINITIONS:
        raise UsageError(unknown("assumption", str(text).strip()[:60], DEFINITIONS))
    return name


def read_file(path: Path) -> tuple[dict[str, Override], dict[str, Overrides]]:
    """A YAML file's assumptions, with those of its base case, and its other cases."""
    from finance_crew.yaml_file import YamlFile

    if not path.is_file():
        raise UsageError(f"There is no file {path}. Check the path.")
    file = YamlFile(path)
    cases: dict[str, Overrides] = {}
    shared = _read_block(file, (), file.mapping(), cases)
    if len(cases) > MAX_CASES:
        raise file.error((), f"it has more than {MAX_CASES} cases. Remove some.")
    return shared | dict(cases.pop(BASE, {})), cases


def _read_block(
    file: "YamlFile", at: "Location", block: Mapping[Any, Any], cases: dict[str, Overrides] | None
) -> dict[str, Override]:
    """The assumptions in a block. A block inside it is a case, and is added to `cases`."""
    overrides: dict[str, Override] = {}
    for key, value in block.items():
        here, word = [*at, str(key)], str(key).strip().lower()
        if isinstance(value, dict) and cases is not None and word not in DEFINITIONS:
            if word in HEADINGS:
                overrides |= _read_block(file, here, value, cases)
            elif word in cases:
                raise file.error(here, f'the case "{word}" is given twice. Rename one.')
            else:
                cases[word] = _read_block(file, here, value, None)
        elif word in (*HEADINGS, BASE) and value is None:
            continue
        elif word in (*HEADINGS, BASE, "bear", "bull"):
            example = "bear: {growth: 2%}" if word == "cases" else "growth: 2%"
            raise file.error(here, f'"{key}" needs lines such as "{example}" indented below it.')
        else:
            try:
                if read_name(key) in overrides:
                    raise UsageError(f'"{read_name(key)}" is set twice. Remove one.')
                overrides |= read_overrides({key: value})
            except UsageError as error:
                raise file.error(here, str(error)) from None
    return overrides


def _read_value(definition: Definition, given: object) -> Decimal:
    name, is_rate = definition.name, definition.unit == "percent"
    example = {"percent": "8%", "ratio": "1.5", "per_share": "182.50"}.get(definition.unit, "950M")

    def refuse(_: str = "") -> Decimal:
        shown = "empty" if given in (None, "") else f'"{str(given)[:40]}", which is not a number'
        raise UsageError(f"{name} is {shown}. Write it as {example}.")

    try:
        if isinstance(given, float | Decimal):
            value = Decimal(str(given))
        else:
            text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", str(given)).strip().removeprefix("+")
            value = compute(parse(text.replace("\N{MINUS SIGN}", "-")), refuse)
    except (UsageError, ArithmeticError):
        value = refuse()
    least, most = map(exact, definition.allowed)
    if not value.is_finite():
        refuse()
    written = str(given)[:40]
    if is_rate and abs(value) >= 1 and "%" not in str(given):
        raise UsageError(f"{name} is {written}. For a percentage, write {written}%.")
    if not least <= value <= most:
        side, bound = ("at least", least) if value < least else ("at most", most)
        shown = format(bound.normalize(), "%" if is_rate else ",f")
        raise UsageError(f"{name} is {written}, and must be {side} {shown}.")
    if name == "reinvestment_lag" and value % 1:
        raise UsageError(f"{name} is {value}. Set it to 0, 1, 2 or 3 years.")
    return value
