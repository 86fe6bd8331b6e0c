"""What a question wants measured: metrics, ratios of them, and what narrows them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from finance_crew.finance import bundles
from finance_crew.finance.catalogue import METRICS, ingredients, read_metric
from finance_crew.language.metrics import find_metrics
from finance_crew.language.words import READ, Mention, blanked, is_plain

THEMES = {
    r"margins?": bundles.MARGINS,
    r"profitab\w+": [*bundles.MARGINS, *bundles.RETURNS[:2]],
    r"returns": bundles.RETURNS,
    r"liquid(ity)?": bundles.LIQUIDITY,
    r"leveraged?|solven\w+|indebted\w*": bundles.LEVERAGE,
    r"efficien\w+": bundles.EFFICIENCY,
    r"valuations?|(over|under)valued|cheap\w*|expensive": bundles.VALUATION,
    r"capital[ -]intensive": ["capex_to_revenue", "capital_intensity", "fixed_asset_turnover"],
}
#: These apply only when the question names nothing more exact.
BROAD_THEMES = {
    r"income statement|p&l": bundles.LINES["income"],
    r"balance sheet": bundles.LINES["balance"],
    r"cash ?flow statement": bundles.LINES["cash_flow"],
    r"ratios": bundles.RATIOS,
    r"grow\w*|grew": bundles.GROWTH,
    r"worth": ["market_cap"],
    r"(bigg|larg|small)(er|est)": ["revenue"],
    r"earn(ed)?|(make|made|lose|lost)( money)?": ["net_income"],
}
#: Words anywhere in a question that turn a balance into some other figure.
_BEGINNING = r"beginning|start of|opening"
_DISTORTING = {
    "total_debt": r"issu\w+|repa(y\w*|id)|pa(y|id) (off|down)|due|matur\w+|rais\w+|refinanc\w+",
    "cash": r"burn\w*|spen[dt]|rais\w+|return\w*|use[d]?",
}
_ITS = r"( its| their| total)*[\s-]*"
_SHARE_OF = re.compile(rf"\s*(as an? )?(%|percent|percentage|share|proportion|fraction) of{_ITS}")
_RATIO_TO = re.compile(rf"([\s-]*(to|/|divided by)|[a-z ]*relative to){_ITS}")
#: "What percent of revenue went on R&D?"
_PART_OF = re.compile(r"what (percent|percentage|share|proportion|fraction) of[\0\s]*(its )?$")
_MARGIN = re.compile(r"[\s%]*margins?\b")
_PER_SHARE = re.compile(r"\s*per (diluted )?share\b")
#: The first of "gross and operating margins".
_SHARING = re.compile(r"(?i)\b(gross|operating|net|ebitda)(?=(,| and|, and)( \w+,?){1,4} margins?)")
_BEFORE = re.compile(r"(?:(?<![\w'\u2019])[\w.&-]*\w\.? +){1,3}$")
_NAME = r"(?P<name>[A-Za-z][\w.-]*(?: [A-Z]\w*){0,2})"
_AFTER = re.compile(rf" +(?:(?:from|in|per|for|of|on|before|after) +(?:its +|the +)?)?{_NAME}")
#: "How much revenue did Apple get from services?"
_ORIGIN = re.compile(rf"[^?.,\0]*\0+[^?.,\0]* (?:from|in) +(?:its +|the +)?{_NAME}")


@dataclass
class Measures:
    #: As `read_metric` returns them.
    named: list[str] = field(default_factory=list)
    #: Metrics that stand for a theme, so that one missing is no failure.
    themed: list[str] = field(default_factory=list)
    #: Phrases that narrow a metric to something else, such as "adjusted EBITDA", by the metric.
    narrowed: list[tuple[str, str]] = field(default_factory=list)
    #: The question with all of these blanked out.
    rest: str = ""

    def __bool__(self) -> bool:
        return bool(self.named or self.themed or self.narrowed)


def read_measures(text: str) -> Measures:
    """`text` has its companies and periods filled with `READ`."""
    shared = [Mention(*m.span(), f"{m[0].lower()}_margin") for m in _SHARING.finditer(text)]
    mentions = [*shared, *_combined(text, find_metrics(blanked(text, *shared)))]
    measures = Measures(rest=blanked(text, *mentions, fill=READ))
    for mention in mentions:
        if phrase := _narrowed(measures.rest, text, mention):
            measures.narrowed.append((mention.value, phrase))
        elif mention.value not in measures.named:
            measures.named.append(mention.value)
    for pattern, metrics in THEMES.items():
        if match := re.search(rf"(?i)\b({pattern})\b", measures.rest):
            theme = Mention(*match.span(), metrics[0])
            if phrase := _narrowed(measures.rest, text, theme):
                measures.narrowed.append((metrics[0], phrase))
            else:
                measures.themed += metrics
    return measures


def broad_theme(text: str) -> list[str]:
    found = (metrics for p, metrics in BROAD_THEMES.items() if re.search(rf"(?i)\b({p})\b", text))
    return next(found, [])


def fits_definition(definition: str, metrics: Sequence[str]) -> bool:
    """Whether the asker's own definition uses what the catalogue's do. If not, ours is wrong."""
    used = set[str]().union(*map(ingredients, metrics))
    theirs = {mention.value for mention in find_metrics(definition)} - set(metrics)
    averages = any("avg(" in (METRICS[name].formula or "") for name in used & METRICS.keys())
    return not theirs or (theirs <= used and averages == ("average" in definition.lower()))


def _combined(text: str, mentions: Sequence[Mention[str]]) -> list[Mention[str]]:
    """Join "capex as a % of revenue", "cash to debt ratio" and "COGS margin" into formulas."""
    lowered = text.lower()
    combined: list[Mention[str]] = []
    for mention in mentions:
        start, end, metric = mention.start, mention.end, mention.value
        between = lowered[combined[-1].end : start].replace(READ, "") if combined else "."
        if metric == "cash" and re.search(r"\bgenerat", lowered):
            metric = "operating_cash_flow"
        if metric == "dividends_paid" and re.search(r"^[\w\0 ]* per share", lowered[end:]):
            end, metric = lowered.index("per share", end) + len("per share"), "dividends_per_share"
        if METRICS[metric].unit == "money":
            is_ratio = _RATIO_TO.fullmatch(between) and (
                between.strip() != "to" or re.search(r"\bratio", lowered)
            )
            if is_ratio or _SHARE_OF.fullmatch(between):
                above = combined.pop()
                start, metric = above.start, _ratio(above.value, metric, percent=not is_ratio)
            elif combined and _PART_OF.search(lowered, 0, combined[-1].start):
                whole = combined.pop()
                start, metric = whole.start, _ratio(metric, whole.value, percent=True)
            elif match := _MARGIN.match(lowered, end):
                end, metric = match.end(), _ratio(metric, "revenue", percent=True)
            elif match := _PER_SHARE.match(lowered, end):
                end, metric = match.end(), read_metric(f"{metric} / shares_diluted")
        combined.append(Mention(start, end, metric))
    return combined


def _ratio(above: str, below: str, percent: bool) -> str:
    known = read_metric(f"({above}) / positive({below})")
    return known if known in METRICS else read_metric(f"({above}) / {below}{' * 100%' * percent}")


def _narrowed(rest: str, text: str, mention: Mention[str]) -> str | None:
    """The phrase, if words beside a metric make it some other figure."""
    start, end = mention.start, mention.end
    is_balance = mention.value in METRICS and METRICS[mention.value].section == "balance"
    distorting = "|".join(filter(None, [_BEGINNING, _DISTORTING.get(mention.value)]))
    if is_balance and (word := re.search(rf"(?i)\b({distorting})\b", rest)):
        return f"{text[start:end]} ... {word[0]}"
    if prefix := re.search(r"(?i)\b(non-|cost of )$", rest[:start]):
        return text[prefix.start() : end]
    if before := _BEFORE.search(rest, max(0, start - 80), start):
        for word in reversed(list(re.finditer(r"\S+", before[0]))):
            if word[0].lower() == "net" or word[0].endswith(".") or _is_harmless(word[0]):
                break
            start = before.start() + word.start()
    after = _AFTER.match(rest, end)
    if after and not _is_harmless(after["name"]):
        end = after.end()
    elif (
        mention.value == "revenue"
        and (origin := _ORIGIN.match(rest, end))
        and not _is_harmless(origin["name"])
    ):
        return f"{text[start:end]} from {origin['name']}"
    return text[start:end] if (start, end) != (mention.start, mention.end) else None


def _is_harmless(words: str) -> bool:
    parts = re.findall(r"[A-Za-z]+", words)
    return "US" not in words.replace(".", "").split() and all(map(is_plain, parts))
