"""The words that say what a question wants done. In a text, what has been read is a run of NULs."""

import re

from finance_crew.finance.figures import By
from finance_crew.text.times import SEQUENTIAL
from finance_crew.text.words import any_of

PEERS = any_of(
    r"((closest|main|industry) )?(competit(ors?|ion)|peers?( group)?|rivals?)",
    r"(its|the) (industry|sector)",
)
PORTFOLIO = any_of(
    r"my (portfolio|holdings|stocks|positions|investments)|(stocks|companies|do) i (own|hold)"
)
SEGMENTS: dict[By, re.Pattern[str]] = {
    "product": any_of(
        r"product (lines?|categor\w+|mix)|(by|which|what) products?|(best|top)[ -]selling",
        r"business lines?|revenue (mix|breakdown)",
    ),
    "segment": any_of(r"((reportable|operating|business) )?segments?|divisions?"),
    "channel": any_of(r"((sales|distribution) )?channels?"),
    "geography": any_of(r"geograph\w+( regions?)?|regions?|regional|(by|which|what) countr(y|ies)"),
}
#: What any breakdown gives.
BREAKDOWN = any_of(
    r"break(s|ing|down)?|broken?|down|out|split|mix|across|products?|contribut\w+",
    r"br(ing|ought)s?|c[oa]mes?|generat\w+|perform\w*|doing|big|gr[eo]w\w*",
)
#: The words that call for each tool.
TOOLS = {
    "price_history": any_of(
        r"price (history|chart)|(stock|shares?)( price)? (has |have )?(perform\w+|done|moved)"
    ),
    "earnings": any_of(
        r"(next )?earnings (dates?|surprises?)|next earnings( report| call| release)?",
        r"(beat|miss)\w* (\w+ )?(estimates|expectations|consensus)",
        r"when (do|does|will) \0+ (next )?report( its)?( earnings)?( next)?",
    ),
    "profile": any_of(r"(company )?profile(?= of)|company profile|what (industry|sector)"),
}
#: The words that ask for passages, by where to look for them.
QUOTING = {
    "documents": any_of(
        r"my (own )?(notes?|documents?|files?|memos?|thesis|research|preferences|rating|view)",
        r"my (price )?targets?",
    ),
    "news": any_of(r"news|headlines?"),
    "website": any_of(r"web ?sites?|home ?page|promot(e|es|ing|ions?)"),
    "web": any_of(r"(analysts|people) (are )?(say|saying|think)|search the web"),
    "filings": any_of(r"(says?|said|saying|disclos\w+) (about|in|on)|mentions?|discuss(es)?"),
}
#: The words of questions that only a reader could answer, by where passages may help.
READING = {
    "news": any_of(r"announc\w+|launch\w*"),
    "website": any_of(r"(?<!and )marketing(?! (spend|expense|cost))"),
    "filings": any_of(
        r"why|drove|driv(es|ing|en|ers?)|risks?|strateg\w+|lawsuits?|legal|litigation|customers",
        r"acquisitions|cyclical\w*",
    ),
    "web": any_of(r"ceo|saying|outlook|guid(ed?|ing|ance)"),
}
#: Of a retailer, this may be its comparable-store sales.
BARE_COMPS = any_of(r"(?<!trading )(?<!run )comps(?! (table|sheet|report|analysis))")
#: What stands around the topic of a search.
AROUND_A_TOPIC = any_of(
    r"says?|said|saying|disclos\w+|management|any(thing)?|latest|recent(ly)?|currently|right now",
    r"10-?[kq]|8-?k|(annual|quarterly) report|filings?|risk factors|md&a|marketing",
)
OVERVIEW = any_of(
    r"doing|how (did|has|have|does) [\0, and]+ (do|done|look)|financials?|financially|finances",
    r"health\w*|perform\w+|situation|overview|snapshot|results|(key )?numbers|analy[sz]e",
    r"fundamentals|(good )?shape|(me|what|how) about|research",
)
COMPARING = any_of(
    r"compar\w+|vs|versus|against|relative|than|side by side|next to",
    r"(stack|measure|line)\w* up|between|both",
    r"(where )?(do|does) \0+ (stand|rank)|rank\w*|benchmark|among|across|who(se)?|which( one)?",
)
#: These need several things to choose among.
COMPARATIVE = any_of(
    r"(high|low|bigg|larg|small|great|fast|slow|strong|weak|cheap)(er|est)|better|worse|best|worst",
    r"more|less|most|least|peak(ed)?|(which|what) (fiscal )?(year|quarter)",
)
SUPERLATIVE = any_of(
    r"(high|low|bigg|larg|small|great|fast|slow)est|best|worst|peak|most(?! recent)|least"
)
_LOWEST = any_of(r"low(est|er)|least|small(est|er)|less|cheap(est|er)|slow(est|er)|worst|weakest")
_DOWNWARD = any_of(r"loss(es)?|los[et]|drop\w*|declin\w+|decreas\w+|fall|fell|shr[aiu]nk")

_AGAINST = r"(vs\.?|versus|from|than|against|compared? (with|to))"
#: Ways to sum up a series. If a question has the words of several, the first wins.
OPERATIONS = {
    "cagr": any_of(r"cagr|compound\w*( annual)?( growth)?|annuali[sz]ed growth"),
    "mean": any_of(r"average[ds]?|avg|mean(?= \0)"),
    "sum": any_of(r"cumulative\w*|in total|sum|altogether"),
    "sequential": any_of(
        SEQUENTIAL, rf"({_AGAINST} )?(the )?((prior|previous) quarter|quarter before)",
        rf"{_AGAINST} last quarter",
    ),
    "yearly": any_of(
        r"yoy|y/y|year[ -]o(ver|n)[ -]year",
        rf"({_AGAINST} )?(the )?(same (quarter|period) )?((a|one) year (ago|earlier)|year before"
        r"|(year[ -]ago|prior[ -]year|previous year)( quarter| period)?)",
        rf"({_AGAINST} (the )?(same (quarter|period) )?|same (quarter|period) )last year",
    ),
    "change": any_of(
        r"chang\w+|grow\w*|grew|(in|de)creas\w+|declin\w+|improv\w+|worsen\w*|deteriorat\w+",
        r"ris(e|en|ing)|rose|fall\w*|fell|drop\w*|shr[aiu]nk\w*|expand\w*|expansion|compress\w+",
        r"contract(ed|ing)|climb\w*|jump\w*|mov(e|es|ed|ing)|shift\w*",
        r"(go|goes|going|went|gone|com(e|ing)) (up|down)",
        r"(?<=\0 )(up|down)|up or down|(getting|gotten|got) (better|worse)|happen\w+ to",
        r"rais(e|ed|ing)|cut|(ramp|narrow|widen)(ed|ing)",
    ),
}  # fmt: skip
#: These ask how a rate of growth has moved.
PACE = any_of(r"(ac|de)celerat\w+|slow(ed|ing)( down)?|speeding up|picking up")
#: With several periods, these ask for a flow's total.
TOTAL = any_of(r"how much|total|spent")
#: These are true of a ratio or a change, and not of an amount.
RATE = any_of(r"percent(age)?s?|rates?|ratios?|points|pace")

#: Politeness, and ways of asking that any report meets.
MANNERS = any_of(
    r"(can|could|would) (you|i|we)|(i|we)( just)? (want|need)|help me|^add",
    r"from an? (financial|investor['\u2019]s) (perspective|standpoint|point of view)|financially",
    r"i hope you are well|good (morning|afternoon)|thank you|(walk|take) me through|remind me",
    r"(look|pull|dig|bring|put)(s|ed)? up|(work|figure|find|lay) out|look(s|ed|ing)?( like| at)?",
    r"(i('d|\u2019d| would) like|i('m|\u2019m| am) (curious|interested|wondering))",
    r"where(?= did .* land)|land(ed)?|thr[eo]ws? off",
    r"(c[oa]me|coming) in at|(run|runs|running|sit|sits|sitting|stand|stands|stood) (at|on)",
    r"how (much|big|large|high|fast|quickly|strong|well)|the (size|value|amount|level) of|on hand",
    r"(what|which) (kind|sort) of|a (sense|picture|view|summary|rundown) (of|on)|at (the )?end of",
    r"(answer )?in ((usd |\$ ?)?(thousands|millions|billions)|usd|us dollars|dollars)",
    r"round\w* (your answer )?to \w+ decimal( place)?s?|(in )?units of|(year|quarter)[ -]end",
    r"(from|in|on|per|using|according to) (the|its|their|\0+) ((latest|most recent|last) )?"
    r"(10-?k|annual report|filings?|balance sheet|(income|cash ?flow|p&l) statement)",
    r"from cash ?flow statement|(gaap|reported|unadjusted)( basis)?",
)
#: Unused words that make the metric beside them another figure, or one that is not yet known.
QUALIFIERS = any_of(
    r"adjusted|adj|non[ -]?gaap|organic(ally)?|constant[ -]currency|pro[ -]forma|exclud\w+|ex",
    r"normali[sz]ed|same[ -]store|like[ -]for[ -]like|includ\w+|without|except|after|before|net of",
    r"strip\w*|per|outside|plus|when|many",
    r"will|forecast\w*|predict\w*|expect\w*|project\w*|guid\w+|consensus|forward|if",
)
#: Questions of plain words that ask how, or on what, and not how much.
NOT_HOW_MUCH = any_of(
    r"what (do|does|did|is|are|has) \0+ (been )?(do|doing|done) (with|about|in)",
    r"what('s| is| are) in",
    r"how (do|does|did|is|are) (\0+|it|they) (calculate|report|make|earn|generate|spend|pay)",
    r"what\b[^?]* (on|from|for|of|in|to)(?=[?. ]*$)",
)
#: In a follow-up, these keep the companies of the question before.
REFERS_BACK = any_of(r"it|its|they|them|their|those|these|that|add|also|too")
PERIOD_BEFORE = any_of(r"(year|quarter) (before|earlier)|(previous|prior) (year|quarter)")


def read_operation(text: str) -> str | None:
    """How a series is to be summed up. Average growth is compound growth."""
    said = [name for name, pattern in OPERATIONS.items() if pattern.search(text)]
    if "change" in said and ("mean" in said or re.search(r"(?i)\bper year", text)):
        return "cagr"
    if said == ["change"] and re.search(r"(?i)\b(each|every|by) (year|quarter|of)\b", text):
        return "yearly"
    return next(iter(said), None)


def read_breakdowns(text: str) -> list[By]:
    """The breakdowns asked for. "Geographic segments" are by geography alone."""
    text = re.sub(r"(?i)\b(geographic\w*|regional|product) segments?", r"by \1", text)
    return [by for by, pattern in SEGMENTS.items() if pattern.search(text)]


def wants_lowest(text: str) -> bool:
    """Whether a ranking starts with the lowest number, as "the biggest loss" does."""
    is_downward = _DOWNWARD.search(text) and "worst" not in text.lower()
    return bool(_LOWEST.search(text)) != bool(is_downward)
