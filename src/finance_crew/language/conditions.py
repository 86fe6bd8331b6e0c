"""A screen's conditions, read out of a plain question."""

import re

from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.formula import SCALES
from finance_crew.language.metrics import find_metrics
from finance_crew.language.words import Mention, blanked

_MORE = "more|greater|higher|bigger|larger|faster|better"
_LESS = "less|lower|smaller|slower|fewer"
_OPERATORS = {
    ">=": rf"at least|not? (?:(?:{_LESS}) than|under|below)|>=|≥",
    "<=": rf"at most|not? (?:(?:{_MORE}) than|over|above|exceeding)|up to|<=|≤",
    ">": rf"over|above|(?:{_MORE}) than|exceed(?:s|ing)?|in excess of|north of|>",
    "<": rf"under|below|(?:{_LESS}) than|south of|<",
}
#: Words that follow the amount: "20% or more".
_TRAILING = {">=": rf"\+| or (?:{_MORE}|above)\b", "<=": rf" or (?:{_LESS}|below|under)\b"}
_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_AMOUNT = (
    rf"-?[$€£]?(?:\d+(?:,\d{{3}})*(?:\.\d+)?|\.\d+)(?:\s*(?:%|(?:per ?cent|{_SCALE}|x|times)\b))?"
    r"(?: (?:dollars|usd)\b)?(?!\w|[.,]\d)"
)
_BOUND = (
    rf"(?:(?:between|from)\s+(?P<low>{_AMOUNT})\s*(?:and|to|-)\s*(?P<high>{_AMOUNT})"
    rf"|(?P<words>{'|'.join(_OPERATORS.values())})\s*(?P<amount>{_AMOUNT})"
    rf"|(?P<limit>{_AMOUNT})(?P<after>{'|'.join(_TRAILING.values())}))"
)
_GROWS = r"grew|grows?|growing|grown|rose|rising|increased|up(?! to)"
_LINK = rf"\s*(?:(?:that|which|is|are|was|of|has|have|by|at|(?P<grows>{_GROWS}))\s+){{0,4}}"
_AFTER = re.compile(_LINK + _BOUND, re.IGNORECASE)
_BEFORE = re.compile(rf"(?<![\w$]){_BOUND}\s+(?:(?:in|of)\s+)?(?:annual\s+)?$", re.IGNORECASE)
_SECOND = re.compile(rf",?\s+(?:and|but)\s+{_BOUND}", re.IGNORECASE)
_SIGN = re.compile(r"\b(?:(positive)|negative) $", re.IGNORECASE)
_GROWING = re.compile(r"\b(?:growing|grew|grows?) (?:their |its )?$", re.IGNORECASE)


def read_conditions(text: str) -> list[Mention[str]]:
    """Formulas, all of which must hold, for phrases like "market cap under $5 billion"."""
    conditions: list[Mention[str]] = []
    mentions = find_metrics(text)
    for mention in mentions:
        taken = conditions[-1].end if conditions else 0
        later = [other.start for other in mentions if other.start > mention.start]
        if not (found := _condition(text, mention, taken, later)):
            continue
        if conditions and re.fullmatch(
            r"(?i),?\s+or\s+(?:(?:with|have|an?)\s+)*", text[taken : found.start]
        ):
            either = conditions.pop()
            found = Mention(either.start, found.end, f"({either.value} or {found.value})")
        conditions.append(found)
    return conditions


def as_formula(text: str) -> str | None:
    """The formula for a text that is nothing but conditions in plain words."""
    conditions = read_conditions(text)
    rest = re.sub(r"(?i)\b(?:and|an?|with)\b|[\s,]", "", blanked(text, *conditions))
    # Whether "and" or "or" binds first is the formula language's to say, not a guess.
    mixed = len(conditions) > 1 and any(" or " in condition.value for condition in conditions)
    return None if rest or mixed else " and ".join(c.value for c in conditions) or None


def _condition(
    text: str, mention: Mention[str], taken: int, later: list[int]
) -> Mention[str] | None:
    """Text before `taken` belongs to the last condition, and other metrics start at `later`."""
    metric, start = mention.value, mention.start
    if bound := _AFTER.match(text, mention.end):
        growing = _GROWING.search(text, taken, start)
        if bound["grows"] or growing:
            metric = metric if metric.endswith("_growth") else f"growth({metric})"
            start = growing.start() if growing else start
        bounds = [bound]
        # In "over 5% and under $2B in revenue", the second bound is the next metric's.
        second = _SECOND.match(text, bound.end())
        if second and not any(_BEFORE.search(text, bound.end(), at) for at in later[:1]):
            bounds.append(second)
        formula = " and ".join(_formula(metric, each) for each in bounds)
        return Mention(start, bounds[-1].end(), formula)
    if bound := _BEFORE.search(text, taken, start):
        return Mention(bound.start(), mention.end, _formula(metric, bound))
    if sign := _SIGN.search(text, taken, start):
        return Mention(sign.start(), mention.end, f"{metric} {'>' if sign[1] else '<'} 0")
    return None


def _formula(metric: str, bound: re.Match[str]) -> str:
    if bound["low"]:
        # In "between 1 and 5 billion", the scale is said once for both.
        scale = re.search(r"(?<=\d)\D*$", bound["high"])
        low = bound["low"] + (scale[0] if scale and bound["low"][-1].isdigit() else "")
        low = low if "," not in bound["low"] else bound["low"]
        tests = [(">=", low), ("<=", bound["high"])]
    else:
        words, signs = (
            (bound["words"], _OPERATORS) if bound["words"] else (bound["after"], _TRAILING)
        )
        sign = next(
            s for s, pattern in signs.items() if re.fullmatch(pattern, words, re.IGNORECASE)
        )
        tests = [(sign, bound["amount"] or bound["limit"])]
    return " and ".join(f"{metric} {sign} {_literal(amount, metric)}" for sign, amount in tests)


def _literal(amount: str, metric: str) -> str:
    text = re.sub(r",| (dollars|usd|times)", "", amount.lower())
    text = re.sub(r"\s*per ?cent", "%", text).replace("times", "")
    is_percent = metric.startswith("growth(") or METRICS[metric].unit == "percent"
    bare = re.fullmatch(r"-?[\d.]+", text) and abs(float(text)) >= 1
    return f"{text}%" if is_percent and bare else text
