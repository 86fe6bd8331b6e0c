"""A screen's conditions, exclusions and period, read out of a plain question."""

import re
from collections.abc import Iterator, Sequence

from finance_crew.finance.catalogue import METRICS, QUOTED, with_catalogue_names
from finance_crew.finance.formula import Call, Node, names, parse
from finance_crew.market.company_index import SECTOR_WORDS, Company, find_sector
from finance_crew.text.metrics import find_metrics
from finance_crew.text.numbers import COUNT, find_literals, read_count
from finance_crew.text.times import TRAILING
from finance_crew.text.words import READ, Mention, any_of, blanked, is_plain

_MORE = "more|greater|higher|bigger|larger|faster|better"
_LESS = "less|lower|smaller|slower|fewer"
_OPERATORS = {
    ">=": rf"at least|not? (?:(?:{_LESS}) than|under|below)|>=|≥",
    "<=": rf"at most|not? (?:(?:{_MORE}) than|over|above|exceeding)|up to|<=|≤",
    ">": rf"over|above|(?:{_MORE}) than|exceed(?:s|ing)?|in excess of|north of|>",
    "<": rf"under|below|(?:{_LESS}) than|south of|<",
}
#: Words that follow the amount: "20% or more".
_SUFFIXES = {">=": rf"\+| or (?:{_MORE}|above)\b", "<=": rf" or (?:{_LESS}|below|under)\b"}
#: Fills each number, so that these patterns need not read numbers.
_MASK = "\1"
_AMOUNT = f"{_MASK}+"
_BOUND = (
    rf"(?:(?:between|from)\s+(?P<low>{_AMOUNT})\s*(?:and|to|-)\s*(?P<high>{_AMOUNT})"
    rf"|(?P<words>{'|'.join(_OPERATORS.values())})\s*(?P<amount>{_AMOUNT})"
    rf"|(?P<limit>{_AMOUNT})(?P<after>{'|'.join(_SUFFIXES.values())}))"
)
_GROWS = r"grew|grows?|growing|grown|rose|rising|increased|up(?! to)"
_LINK = rf"\s*(?:(?:that|which|is|are|was|of|has|have|by|at|(?P<grows>{_GROWS}))\s+){{0,4}}"
_AFTER = re.compile(_LINK + _BOUND, re.IGNORECASE)
_BEFORE = re.compile(
    rf"(?<![\w${_MASK}]){_BOUND}\s+(?:(?:in|of)\s+)?(?:annual\s+)?$", re.IGNORECASE
)
_SECOND = re.compile(rf",?\s+(?:and|but)\s+{_BOUND}", re.IGNORECASE)
_SIGN = re.compile(r"\b(?:(positive)|negative) $", re.IGNORECASE)
_GROWING = re.compile(r"\b(?:growing|grew|grows?) (?:their |its )?$", re.IGNORECASE)
_RECENT = r"(?:the )?(?:last|past|previous|latest)"
_YEARS = rf"({COUNT}) (?:fiscal )?years"
_EACH_YEAR = any_of(
    rf"(?:(?:in|for|during) )?(?:each|every one|all)(?: of)? {_RECENT} {_YEARS}",
    rf"(?:in )?(?:each|every) (?:fiscal )?year (?:for|in|over|of|during) (?:{_RECENT} )?{_YEARS}",
    rf"(?:for|in) (?:{_RECENT} )?{_YEARS} (?:in a row|running|straight)",
    rf"(?:for|in) (?:{_RECENT} )?({COUNT}) (?:straight|consecutive) (?:fiscal )?years",
)
_TRAILING_YEAR = any_of(rf"(?:(?:over|in|for|on|using) )?(?:the |an? )?(?:{TRAILING})(?: basis)?")
EXCLUDES = any_of(
    r"exclud(?:e|ing)|except(?: for)?|other than|apart from|outside(?: of)?|leav(?:e|ing) out",
    r"(?:but )?not in|but not|ex(?= )",
)
_NON = re.compile(r"(?i)\b(?:non|ex)-(?!gaap\b)([a-z]+)")
_NARROWS = re.compile(r"(?i) (?:with|that|whose|which|where)\b")
#: One entry of a list of exclusions, with what leads to it.
_ENTRY = re.compile(
    rf"(?i)(?P<joint>[\s,]*(?:(?:and|n?or)\s+)?)(?:(?:the|any|all)\s+)?"
    rf"(?P<name>{READ}+|(?:{'|'.join(sorted(SECTOR_WORDS, key=len, reverse=True))})\b|[a-z]+)"
    r"(?:\s+(?:sectors?|industr(?:y|ies)|stocks|companies|names|firms)\b)?"
)


def read_conditions(text: str) -> list[Mention[str]]:
    """Formulas, all of which must hold, for phrases like "market cap under $5 billion"."""
    spans = _find_years(text)
    return _over_years(_read_comparisons(blanked(text, *spans)), spans, text)


def as_formula(text: str) -> str | None:
    """The formula for a text that is nothing but conditions, in plain words or over years."""
    conditions = read_conditions(text)
    rest = re.sub(r"(?i)\b(?:and|an?|with)\b|[\s,]", "", blanked(text, *conditions))
    # Whether "and" or "or" binds first is the formula language's to say, not a guess.
    mixed = len(conditions) > 1 and any(" or " in condition.value for condition in conditions)
    if conditions and not (rest or mixed):
        return " and ".join(condition.value for condition in conditions)
    match _find_years(text):
        case [span] if text[: span.start].strip() and not text[span.end :].strip(" ."):
            formula = parse(text[: span.start].rstrip(" ,"))
            return " and ".join(_each(str(part), span.value) for part in _conjuncts(formula))
    return None


def read_options(text: str, named: Sequence[Mention[object]]) -> list[Mention[tuple[str, str]]]:
    """A screen's period and exclusions, as the screener's arguments with their values.

    `named` are the companies in the text. What is no company and no sector is an industry.
    """
    periods = [Mention(*m.span(), ("period", "ttm")) for m in _TRAILING_YEAR.finditer(text)]
    companies = {m.start: m.value.id for m in named if isinstance(m.value, Company)}
    text = blanked(text, *periods)
    text = blanked(text, *read_conditions(text), fill=_MASK)
    options = periods + [Mention(*m.span(), _exclusion(m[1])) for m in _NON.finditer(text)]
    for word in EXCLUDES.finditer(text):
        entries, (start, end) = [], word.span()
        while (entry := _ENTRY.match(text, end)) and _is_a_name(entry["name"]):
            if end != word.end() and not entry["joint"].strip():
                break
            company = companies.get(entry.start("name"))
            option = ("exclude_company", company) if company else _exclusion(entry["name"])
            entries.append(Mention(start, entry.end(), option))
            start = end = entry.end()
        # In "ROE over 20%, excluding banks with losses", only some banks are left out.
        if not (_MASK in text[: word.start()] and _NARROWS.match(text, end)):
            options += entries
    return options


def read_sectors(text: str) -> tuple[list[str], str]:
    """The words for sectors in a text, and the text without them."""
    sectors = []
    while sector := find_sector(text):
        sectors.append(sector[0].lower())
        text = blanked(text, sector)
    return sectors, text


def as_arguments(options: Sequence[Mention[tuple[str, str]]]) -> dict[str, str]:
    pairs = dict.fromkeys(option.value for option in options)
    return {key: "; ".join(value for own, value in pairs if own == key) for key, _ in pairs}


def _is_a_name(word: str) -> bool:
    return word.lower() in SECTOR_WORDS or not is_plain(word)


def _exclusion(name: str) -> tuple[str, str]:
    name = name.lower()
    return ("exclude_sector" if name in SECTOR_WORDS else "exclude_industry", name)


def _find_years(text: str) -> list[Mention[int]]:
    """Phrases like "in each of the last five years", each with its count."""
    return [
        Mention(*phrase.span(), read_count(next(filter(None, phrase.groups()))))
        for phrase in _EACH_YEAR.finditer(text)
    ]


def _over_years(
    conditions: list[Mention[str]], spans: list[Mention[int]], text: str
) -> list[Mention[str]]:
    """Apply each span of years to the conditions before it, or if it leads, to those after it."""
    leads = bool(spans and conditions and spans[0].start < conditions[0].start)
    owners = {}
    for condition in conditions:
        later = [span for span in spans if span.start >= condition.start]
        earlier = [span for span in spans if span not in later]
        owners[condition] = next(iter(earlier[-1:] if leads else later), None)
    spread = []
    for condition, span in owners.items():
        if span:
            start, end = condition.start, condition.end
            # A span that is not beside one of its conditions stays unread, and so is declined.
            if not any(map(str.isalnum, text[end : span.start])) and span.end > end:
                end = span.end
            if leads and condition == next(c for c in owners if owners[c] == span):
                start = span.start if _is_all_plain(text[span.end : start]) else start
            formulas = (_each(str(p), span.value) for p in _conjuncts(parse(condition.value)))
            condition = Mention(start, end, " and ".join(formulas))
        spread.append(condition)
    return spread


def _is_all_plain(text: str) -> bool:
    return all(map(is_plain, re.findall(r"\w+", text)))


def _each(formula: str, years: int) -> str:
    """A condition over years. One on a market value stays today's: "under $5B" is a size."""
    used = names(with_catalogue_names(parse(formula)))
    return f"({formula})" if set(used) <= set(QUOTED) else f"each({formula}, {years})"


def _conjuncts(node: Node) -> Iterator[Node]:
    if isinstance(node, Call) and node.function == "and":
        for part in node.arguments:
            yield from _conjuncts(part)
    else:
        yield node


def _read_comparisons(text: str) -> list[Mention[str]]:
    conditions: list[Mention[str]] = []
    mentions = find_metrics(text)
    numbers = list(find_literals(text))
    literals = {number.start: number.value for number in numbers}
    text = blanked(text.replace(_MASK, " "), *numbers, fill=_MASK)
    for mention in mentions:
        taken = conditions[-1].end if conditions else 0
        later = [other.start for other in mentions if other.start > mention.start]
        found = _read_condition(text, mention, taken, later, literals)
        if not found or _has_unknown_scale(text, found):
            continue
        if conditions and re.fullmatch(
            r"(?i),?\s+or\s+(?:(?:with|have|an?)\s+)*", text[taken : found.start]
        ):
            either = conditions.pop()
            found = Mention(either.start, found.end, f"({either.value} or {found.value})")
        conditions.append(found)
    return conditions


def _read_condition(
    text: str, mention: Mention[str], taken: int, later: list[int], literals: dict[int, str]
) -> Mention[str] | None:
    """The condition on one metric. The last one ends at `taken`; other metrics start at `later`."""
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
        formula = " and ".join(_write_formula(metric, each, literals) for each in bounds)
        return Mention(start, bounds[-1].end(), formula)
    if bound := _BEFORE.search(text, taken, start):
        return Mention(bound.start(), mention.end, _write_formula(metric, bound, literals))
    if sign := _SIGN.search(text, taken, start):
        return Mention(sign.start(), mention.end, f"{metric} {'>' if sign[1] else '<'} 0")
    return None


def _has_unknown_scale(text: str, condition: Mention[str]) -> bool:
    """Whether a sum of money is followed by a word that may be its scale, as in "$5 crore"."""
    metric = METRICS.get(condition.value.split()[0])
    is_bare = metric and metric.unit == "money" and condition.value[-1].isdigit()
    word = re.match(rf"{_MASK}[ -]+([A-Za-z]+)", text[condition.end - 1 :])
    return bool(is_bare and word and not is_plain(word[1]))


def _write_formula(metric: str, bound: re.Match[str], literals: dict[int, str]) -> str:
    if bound["low"]:
        low, high = literals[bound.start("low")], literals[bound.start("high")]
        # In "between 1 and 5 billion", the scale is said once for both.
        if low[-1].isdigit() and _size(low) <= _size(high):
            low += re.split(r"\d", high)[-1]
        tests = [(">=", low), ("<=", high)]
    else:
        words, signs = (
            (bound["words"], _OPERATORS) if bound["words"] else (bound["after"], _SUFFIXES)
        )
        sign = next(
            s for s, pattern in signs.items() if re.fullmatch(pattern, words, re.IGNORECASE)
        )
        tests = [(sign, literals[bound.start("amount" if bound["words"] else "limit")])]
    return " and ".join(f"{metric} {sign} {_with_percent(size, metric)}" for sign, size in tests)


def _with_percent(literal: str, metric: str) -> str:
    """Read "a margin over 20" as 20%, and "over 0.2" as it stands."""
    is_percent = metric.startswith("growth(") or METRICS[metric].unit == "percent"
    is_bare = re.fullmatch(r"-?[\d.]+", literal) and abs(_size(literal)) >= 1
    return f"{literal}%" if is_percent and is_bare else literal


def _size(literal: str) -> float:
    """A literal's number, without its currency and scale."""
    return float(re.sub(r"[^-\d.]", "", literal))
