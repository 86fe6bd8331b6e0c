"""The words by which a question asks for something other than a metric."""

import re

from finance_crew.finance.figures import By


def words(*patterns: str) -> re.Pattern[str]:
    """Any of these, as whole words in any case."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)


PEERS = words(r"competit\w+|peers?|rivals?|(its|the) (industry|sector)")
SEGMENTS: dict[By, re.Pattern[str]] = {
    "product": words(
        r"product (lines?|categor\w+|mix)|(by|which|what) products?|(best|top)[ -]selling",
        r"segments?|divisions?|business lines?|revenue (mix|breakdown)",
    ),
    "geography": words(r"geograph\w+|regions?|regional|(by|which|what) countr(y|ies)"),
}
#: By the tool that answers. A company that has been read is a run of NULs.
TOOLS = {
    "price_history": words(
        r"price (history|chart)|(stock|shares?)( price)? (has |have )?(perform\w+|done|moved)"
    ),
    "earnings": words(
        r"earnings (dates?|surprises?)|(beat|miss)\w* (\w+ )?(estimates|expectations)|next earnings"
    ),
    "profile": words(r"what does \0+ do|profile(?= of)|company profile|what (industry|sector)"),
}
#: What is answered in words, by where they are found.
READING = {
    "documents": words(
        r"my (own )?(notes?|documents?|files?|memos?|thesis|research|preferences|rating|view)",
        r"my (price )?targets?",
    ),
    "news": words(r"news|headlines?|announc\w+|launch\w*"),
    "website": words(r"web ?sites?|home ?page|marketing(?! (spend|expense|cost))|promot\w+"),
    "filings": words(
        r"why|drove|driv(es|ing|en|ers?)|risks?|strateg\w+|lawsuits?|legal|litigation|customers",
        r"acquisitions|management|(says?|said|discuss\w*|disclos\w+) (about|in)|cyclical\w*",
    ),
    "web": words(r"ceo|saying|outlook|guidance|analysts (say|think)|search the web"),
}
OVERVIEW = words(
    r"doing|financials?|financially|finances|health\w*|perform\w+|situation|overview|compar\w+",
    r"vs|versus|against|analy[sz]e|fundamentals|shape|stack\w*|about|research",
)
OPINION = words(r"should i|will|forecast\w*|predict\w*|expected|going to|good (buy|investment)")
#: Measures that companies define for themselves, and that no filing tags.
NON_GAAP = words(
    r"adjusted|adj|non[ -]?gaap|organic(ally)?|constant[ -]currency|pro[ -]forma|exclud\w+",
    r"normali[sz]ed|same[ -]store|like[ -]for[ -]like",
)
PORTFOLIO = words(
    r"my (portfolio|holdings|stocks|positions|investments)|(stocks|companies|do) i (own|hold)"
)
#: In a follow-up, these keep the companies of the question before.
REFERS_BACK = words(r"it|its|they|them|their|those|these|that|add|also|too")
PERIOD_BEFORE = words(r"(year|quarter) (before|earlier)|(previous|prior) (year|quarter)")
#: A screen tests the latest fiscal year of the sectors that it names, and no more.
BEYOND_SCREENS = words(
    r"non-\w+|exclud\w+|except|outside|other than|not|quarter\w*|years|ttm|(fy ?)?(19|20)\d\d"
)
STOCKS = words(r"stocks|companies|names|firms|screen")
SUPERLATIVE = words(r"(high|low|bigg|larg|small|great)est|best|worst|peak|most(?! recent)|least")
_DOWNWARD = words(r"loss(es)?|los[et]|drop\w*|declin\w+|decreas\w+|fall|fell|shr[aiu]nk")
_LOWEST = words(r"low(est|er)|least|small(est|er)|less|cheap(est|er)|slow(est|er)|worst|weakest")


def breakdowns(text: str) -> list[By]:
    """ "Geographic segments" are by geography alone."""
    found = [by for by, pattern in SEGMENTS.items() if pattern.search(text)]
    return found if "product" in text.lower() else found[-1:]


def wants_lowest(text: str) -> bool:
    """The biggest loss and the largest drop are the lowest numbers."""
    return bool(_LOWEST.search(text)) != bool(
        _DOWNWARD.search(text) and "worst" not in text.lower()
    )
