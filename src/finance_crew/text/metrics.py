"""Finding the catalogue's metrics, and ratios of them, in a text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from finance_crew.finance import catalogue
from finance_crew.finance.catalogue import METRICS, ingredients, is_balance, read_metric
from finance_crew.text.intents import COMPARATIVE, OPERATIONS, PACE
from finance_crew.text.times import QUARTER
from finance_crew.text.words import READ, Mention, any_of, blanked, is_plain

_WORD = re.compile(r"[a-z0-9]+(?:['\u2019]s?)?|[&/.;:?!()|]", re.IGNORECASE)
_SPOKEN = {"&": "and", "/": "to", "cashflow": "cash flow", "cashflows": "cash flows"}
#: Phrases that contain a metric's words and name no metric.
NOT_METRICS = re.compile(
    r"""\b(?:(?:cash\ ?flows?|income|earnings|p&l|profit\ (?:and|&)\ loss)\ statements?
    |statements?\ of\ (?:cash\ ?flows?|income|earnings|operations|financial\ position)
    |(?:equity|equities)\ (?:research|analyst)|private\ equity|p&l
    |earnings\ (?:calls?|releases?|dates?|surprises?|season)
    |(?:target|selling|oil|fuel)\ prices?|price\ target)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_BOUGHT_BACK = r"(repurchased|(buy|bought) ?back)"
#: The metrics that stand for a broad word.
THEMES = {
    r"margins?": catalogue.MARGINS,
    r"profitab\w+": [*catalogue.MARGINS, *catalogue.RETURNS[:2]],
    r"returns? on capital|returns": catalogue.RETURNS,
    r"liquid(ity)?": catalogue.LIQUIDITY,
    r"leveraged?|levered|solven\w+|indebted\w*": catalogue.LEVERAGE,
    r"efficien\w+": catalogue.EFFICIENCY,
    r"valuations?|(over|under)valued|cheap\w*|expensive": catalogue.VALUATION,
    r"capital[ -]intensive": ["capex_to_revenue", "capital_intensity", "fixed_asset_turnover"],
    rf"{_BOUGHT_BACK}( stock| shares)?|stock(?= \w+ \0+ {_BOUGHT_BACK})": ["buybacks"],
    r"dividend": ["dividends_per_share", "dividends_paid", "payout_ratio"],
    r"(?<=and )growth(?! in| of)|(?<![\0\w] )growth(?=,| and)|(?<=on )growth": ["revenue_growth"],
}
_STANDING = ["cash_and_investments", "total_debt", "equity", "total_assets", "debt_to_equity"]
#: These apply only when the question names nothing more exact.
BROAD_THEMES = {
    r"income statement|p&l": catalogue.LINES["income"],
    r"balance sheet": list(dict.fromkeys([*_STANDING, *catalogue.LINES["balance"]])),
    r"cash ?flow statement": catalogue.LINES["cash_flow"],
    r"((key|financial) )?ratios": catalogue.RATIOS,
    r"grow\w*|grew": catalogue.GROWTH,
    r"(earn|make|lose)\w* per share": ["eps_diluted"],
    r"worth": ["market_cap"],
    r"(bigg|larg|small)(er|est)|how (big|large)": ["revenue"],
    r"how much( money)? \w+ \0+ (earn|make|lose)"
    r"|(made|makes|earn(ed|s)|lost) (more|the most)( money)?"
    r"|(los[et]|losing|make|making) money|(?<=\0 )loss(es)?": ["net_income"],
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
_PART_OF = re.compile(
    r"(what (percent|percentage|share|proportion|fraction)|how much) of[\0\s]*(its )?$"
)
_MARGIN = re.compile(r"[\s%]*margins?\b")
_PER_SHARE = re.compile(r"\s*per (diluted )?share\b")
_LESS = re.compile(
    r"\s*((?P<plus>plus)|minus|less|(?P<after>after( deducting)?|net of))( its| their)?\s*"
)
#: What free cash flow is before, so that it can be had "after" them.
_USES_OF_CASH = ("stock_based_compensation", "dividends_paid", "buybacks", "acquisition_spending")
#: Words that say what to do with a metric, and so are no part of its name.
_ASKING = (COMPARATIVE, PACE, OPERATIONS["sequential"], OPERATIONS["change"], any_of(QUARTER))
#: After a metric, a verb ends its name: "inventory piling up", "cash flow covers its dividend".
_VERB = re.compile(r" +(?:[a-z]+(?:ing|ed)|(?!from)[a-z]{4,} (?:its|their|the))\b")
#: After these, the word that follows the subject is said of it: "Is its dividend safe?"
_INVERTED = re.compile(r"(?i)(^(is|are)|\b(did|does)) \0+'? $")
_COMPOUND = re.compile(r"(?i)[ -](?:(?:on|from|of|over|in|for|per|by) )?")
#: The first of "gross and operating margins".
_SHARING = re.compile(r"(?i)\b(gross|operating|net|ebitda)(?=(,| and|, and)( \w+,?){1,4} margins?)")
_BEFORE = re.compile(r"(?:(?<![\w'\u2019])[\w.&-]*\w\.? +){1,3}$")
_NAME = r"(?P<name>[A-Za-z][\w.-]*(?: [A-Z]\w*){0,2})"
_AFTER = re.compile(rf" +(?:(?:from|in|per|for|of|on|before|after) +(?:its +|the +)?)?{_NAME}")
#: "How much revenue did Apple get from services?"
_ORIGIN = re.compile(rf"[^?.,\0]*\0+[^?.,\0]* (?:from|in) +(?:its +|the +)?{_NAME}")


@dataclass
class Measures:
    """What a question wants measured."""

    #: As `read_metric` returns them.
    named: list[str] = field(default_factory=list)
    #: Metrics that stand for a theme, so that one missing is no failure.
    themed: list[str] = field(default_factory=list)
    #: Phrases that narrow a metric to something else, such as "adjusted EBITDA", by the metric.
    narrowed: list[tuple[str, str]] = field(default_factory=list)
    #: Those metrics, by the word that they stand for.
    themes: dict[str, list[str]] = field(default_factory=dict)
    #: Where all of these stand in the question.
    spans: list[Mention[str]] = field(default_factory=list)
    #: The question with its metrics blanked out.
    rest: str = ""

    @property
    def growing(self) -> bool:
        return any("growth" in metric for metric in self.named)

    def __bool__(self) -> bool:
        return bool(self.named or self.themed or self.narrowed)


def find_metrics(text: str) -> list[Mention[str]]:
    """Catalogue names in order of appearance. The longest phrase wins: `gross profit margin`."""
    words = list(_WORD.finditer(blanked(text, *NOT_METRICS.finditer(text))))
    spoken = [_normalize_word(word[0]) for word in words]
    found: list[Mention[str]] = []
    start = 0
    while start < len(words):
        for end in range(min(len(words), start + 8), start, -1):
            if name := _phrases().get(" ".join(spoken[start:end])):
                found.append(Mention(words[start].start(), words[end - 1].end(), name))
                start = end - 1
                break
        start += 1
    return found


def read_measures(text: str) -> Measures:
    """The metrics, ratios and themes in a question whose companies and periods are `READ`."""
    shared = [Mention(*m.span(), f"{m[0].lower()}_margin") for m in _SHARING.finditer(text)]
    mentions = [*shared, *_combine_ratios(text, find_metrics(blanked(text, *shared)))]
    measures = Measures(rest=blanked(text, *mentions, fill=READ))
    for mention, after in pairwise([*mentions, None]):
        assert mention
        if after and _COMPOUND.fullmatch(text, mention.end, after.start):
            # "Cash interest expense" and "earnings on deposits" are neither of their halves.
            measures.spans.append(whole := Mention(mention.start, after.end, ""))
            measures.narrowed.append((whole.value, text[whole.start : whole.end]))
        elif not any(span.end >= mention.end for span in measures.spans):
            _add(measures, text, mention, measures.named, [mention.value])
    if measures.named and measures.named[-1].endswith("_growth"):  # "revenue and EPS growth"
        shared_growth = (f"growth({m})" for m in measures.named if m in ("revenue", "net_income"))
        measures.named = list(dict.fromkeys([*measures.named, *map(read_metric, shared_growth)]))
    for pattern, metrics in THEMES.items():
        for match in re.finditer(rf"(?i)\b({pattern})\b", measures.rest):
            if _add(measures, text, Mention(*match.span(), metrics[0]), measures.themed, metrics):
                measures.themes[match[0]] = metrics
    return measures


def broad_theme(text: str) -> Mention[list[str]] | None:
    """The metrics for a word such as "growth" or "balance sheet", if the text has one."""
    for pattern, metrics in BROAD_THEMES.items():
        if match := re.search(rf"(?i)\b({pattern})\b", text):
            return Mention(*match.span(), metrics)
    return None


def fits_definition(definition: str, metrics: Sequence[str]) -> bool:
    """Whether the asker's own definition uses what the catalogue's do. If not, ours is wrong."""
    used = set[str]().union(*map(ingredients, metrics))
    theirs = {mention.value for mention in find_metrics(definition)} - set(metrics)
    averages = any("avg(" in (METRICS[name].formula or "") for name in used & METRICS.keys())
    return not theirs or (theirs <= used and averages == ("average" in definition.lower()))


def _add(
    measures: Measures, text: str, mention: Mention[str], to: list[str], metrics: list[str]
) -> bool:
    """Add a mention's metrics to a list, unless the words beside it narrow them."""
    asking = (found for words in _ASKING for found in words.finditer(measures.rest))
    narrowed = _narrowing_phrase(blanked(measures.rest, *asking, fill=READ), text, mention)
    measures.spans += [mention, *filter(None, [narrowed])]
    if narrowed:
        measures.narrowed.append((mention.value, narrowed.value))
    else:
        to += [metric for metric in metrics if metric not in to]
    return not narrowed


def _normalize_word(word: str) -> str:
    word = re.sub(r"['\u2019]", "", word.lower())
    return _SPOKEN.get(word, word)


@cache
def _phrases() -> dict[str, str]:
    written: dict[str, str] = {}
    variants: dict[str, str] = {}
    for metric in METRICS.values():
        for spelling in metric.spellings:
            phrase = " ".join(_normalize_word(word) for word in _WORD.findall(spelling))
            written[phrase] = variants[f"{phrase}s"] = metric.name
            if " " in phrase and len(phrase.rpartition(" ")[2]) > 4:
                variants[phrase.removesuffix("s")] = metric.name
            if metric.unit == "ratio":
                variants[f"{phrase} ratio"] = variants[f"{phrase} ratios"] = metric.name
    return variants | written


def _combine_ratios(text: str, mentions: Sequence[Mention[str]]) -> list[Mention[str]]:
    """Join "capex as a % of revenue", "cash to debt ratio" and "COGS margin" into formulas."""
    lowered = text.lower()
    combined: list[Mention[str]] = []
    for mention in mentions:
        start, end, metric = mention.start, mention.end, mention.value
        between = lowered[combined[-1].end : start].replace(READ, "") if combined else "."
        if metric == "cash" and re.search(
            r"\bgenerat|\b(bring|brought) in|\bthr[eo]ws? off", lowered
        ):
            metric = "operating_cash_flow"
        if metric == "dividends_paid" and re.search(r"^[\w\0 ]* per share", lowered[end:]):
            end, metric = lowered.index("per share", end) + len("per share"), "dividends_per_share"
        if METRICS[metric].unit == "money":
            is_ratio = _RATIO_TO.fullmatch(between) and (
                between.strip() != "to" or not re.search(r"\bcompar", lowered)
            )
            less = _LESS.fullmatch(between)
            if is_ratio or _SHARE_OF.fullmatch(between):
                above = combined.pop()
                start, metric = above.start, _ratio(above.value, metric, percent=not is_ratio)
            elif less and _can_subtract(combined[-1].value, metric, bool(less["after"])):
                above = combined.pop()
                sign = "+" if less["plus"] else "-"
                start, metric = above.start, read_metric(f"{above.value} {sign} {metric}")
            elif combined and (part := _PART_OF.search(lowered, 0, combined[-1].start)):
                whole = combined.pop()
                start, metric = part.start(), _ratio(metric, whole.value, percent=True)
            elif match := _MARGIN.match(lowered, end):
                end, metric = match.end(), _ratio(metric, "revenue", percent=True)
            elif match := _PER_SHARE.match(lowered, end):
                end, metric = match.end(), read_metric(f"{metric} / shares_diluted")
        combined.append(Mention(start, end, metric))
    return combined


def _can_subtract(first: str, second: str, is_after: bool) -> bool:
    """Profit is "after" its costs already, so only "less" takes them off again."""
    if is_after:
        return first == "free_cash_flow" and second in _USES_OF_CASH
    return first in METRICS and METRICS[first].unit == "money"


def _ratio(above: str, below: str, percent: bool) -> str:
    known = read_metric(f"({above}) / positive({below})")
    return known if known in METRICS else read_metric(f"({above}) / {below}{' * 100%' * percent}")


def _narrowing_phrase(rest: str, text: str, mention: Mention[str]) -> Mention[str] | None:
    """The phrase, if words beside a metric make it some other figure."""
    start, end = mention.start, mention.end
    distorting = "|".join(filter(None, [_BEGINNING, _DISTORTING.get(mention.value)]))
    if is_balance(mention.value) and (word := re.search(rf"(?i)\b({distorting})\b", rest)):
        return Mention(*word.span(), f"{text[start:end]} ... {word[0]}")
    if prefix := re.search(r"(?i)\b(non-|cost of )$", rest[:start]):
        return Mention(prefix.start(), end, text[prefix.start() : end])
    if before := _BEFORE.search(rest, max(0, start - 80), start):
        for word in reversed(list(re.finditer(r"\S+", before[0]))):
            if word[0].lower() == "net" or word[0].endswith(".") or _is_harmless(word[0]):
                break
            start = before.start() + word.start()
    after = _AFTER.match(rest, end)
    is_predicate = after and after.start("name") == end + 1 and _INVERTED.search(rest, 0, start)
    if after and not (_is_harmless(after["name"]) or _VERB.match(rest, end) or is_predicate):
        end = after.end()
    elif (
        mention.value == "revenue"
        and (origin := _ORIGIN.match(rest, end))
        and not _is_harmless(origin["name"])
    ):
        return Mention(*origin.span("name"), f"{text[start:end]} from {origin['name']}")
    is_wider = (start, end) != (mention.start, mention.end)
    return Mention(start, end, text[start:end]) if is_wider else None


def _is_harmless(words: str) -> bool:
    parts = re.findall(r"[A-Za-z]+", words)
    return "US" not in words.replace(".", "").split() and all(map(is_plain, parts))
