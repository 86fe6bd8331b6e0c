"""A screen's conditions, read out of a plain question."""

import re

from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.formula import SCALES
from finance_crew.language.metrics import find_metrics
from finance_crew.language.words import Mention

_OPERATORS = {
    ">=": r"at least|no less than|>=",
    "<=": r"at most|no more than|up to|<=",
    ">": r"over|above|(?:more|greater|higher|bigger|larger|faster) than|exceeding|>",
    "<": r"under|below|(?:less|lower|smaller) than|<",
}
_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_AMOUNT = rf"-?[$€£]?\d[\d,]*(?:\.\d+)?(?:\s*(?:%|(?:percent|{_SCALE}|x)\b))?"
_LINK = r"\s*(?:(?:is|of|that is|was|grew|growing)\s+)?"
_BOUND = re.compile(
    rf"{_LINK}(?:between\s+(?P<low>{_AMOUNT})\s+and\s+(?P<high>{_AMOUNT})"
    rf"|(?P<words>{'|'.join(_OPERATORS.values())})\s*(?P<amount>{_AMOUNT}))",
    re.IGNORECASE,
)


def read_conditions(text: str) -> list[Mention[str]]:
    """Formulas for phrases like "market cap under $5 billion" and "positive free cash flow"."""
    conditions = []
    for mention in find_metrics(text):
        metric = mention.value
        if bound := _BOUND.match(text, mention.end):
            if re.search("(?i)grew|growing", bound[0]):
                metric = f"growth({metric})"
            if bound["low"]:
                tests = [(">=", bound["low"]), ("<=", bound["high"])]
            else:
                words = bound["words"].lower()
                sign = next(s for s, pattern in _OPERATORS.items() if re.fullmatch(pattern, words))
                tests = [(sign, bound["amount"])]
            formula = " and ".join(f"{metric} {sign} {_literal(n, metric)}" for sign, n in tests)
            conditions.append(Mention(mention.start, bound.end(), formula))
        elif sign_word := re.search(r"(?i)\b(positive|negative) $", text[: mention.start]):
            formula = f"{metric} {'>' if sign_word[1].lower() == 'positive' else '<'} 0"
            conditions.append(Mention(sign_word.start(), mention.end, formula))
    return conditions


def _literal(amount: str, metric: str) -> str:
    text = amount.lower().replace(",", "").replace("percent", "%")
    is_percent = metric in METRICS and METRICS[metric].unit == "percent"
    bare = re.fullmatch(r"-?[\d.]+", text) and abs(float(text)) >= 1
    return f"{text}%" if is_percent and bare else text
