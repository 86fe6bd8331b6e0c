"""Which figure each phrase is about, with what it leaves out taken from its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from finance_crew.evidence.claims import Name, Subject
from finance_crew.evidence.measures import Measure, measure_of
from finance_crew.evidence.phrases import CLAUSES, lists
from finance_crew.evidence.senses import Sense
from finance_crew.evidence.tokens import Token
from finance_crew.evidence.vocabulary import CAUSE
from finance_crew.language.times import When

_PER_SHARE = {
    "net_income": "eps_diluted",
    "dividends_paid": "dividends_per_share",
    "revenue": "revenue_per_share",
    "equity": "book_value_per_share",
    "free_cash_flow": "free_cash_flow_per_share",
}
_PROFITS = ("operating_income", "pretax_income", "gross_profit", "ebitda", "eps_diluted")
_FUNCTIONS = {
    **dict.fromkeys(("cagr", "compound", "compounded", "compounding"), "cagr"),
    **dict.fromkeys(("average", "averaged", "averaging"), "mean"),
    **dict.fromkeys(("cumulative", "cumulatively"), "sum"),
    **dict.fromkeys(("growth", "fastest", "slowest"), "growth"),
    **{"change": "change", "changed": "change"},
}


@dataclass
class Topic:
    """What has been said so far, for the words that do not say it again."""

    company: Name | None = None
    segment: str | None = None
    measure: Measure | None = None
    when: When = field(default_factory=When)
    narrowed: str | None = None
    #: The company that it was about before this one.
    former: Name | None = None
    #: Why the topic may not be the company as a whole.
    doubt: str | None = None


@dataclass
class Reading:
    """A phrase with its subject. `base` is the reading that it is compared with."""

    sense: Sense
    subject: Subject
    narrowed: str | None = None
    #: A word that is not understood, here or where its metric was named.
    strange: str | None = None
    #: The words that named its metric.
    term: str = ""
    base: "Reading | None" = None
    #: Whether its subject was one of a list that its value was paired with.
    paired: bool = False


def readings(tokens: Sequence[Token], senses: Sequence[Sense], topic: Topic) -> list[Reading]:
    paired = _pair_lists(tokens, senses)
    found: list[Reading] = []
    last = Reading(senses[0], Subject(topic.company, topic.measure, topic.segment), topic.narrowed)
    for index, sense in enumerate(senses):
        source = last
        if found and _continues_base(sense, found[-1].sense):
            source = found[-1]
        elif len(found) > 1 and _is_second_of_pair(sense, found[-2].sense):
            source = replace(last, subject=replace(last.subject, company=found[-2].subject.company))
        elif not found and sense.phrase.is_against:
            measure = next((s.term.measure for s in senses if s.term), None)
            source = replace(last, subject=replace(last.subject, measure=measure))
        found.append(replace(_reading(sense, source), paired=index in paired))
        if not sense.phrase.is_against and (sense.phrase.value or sense.term or sense.company):
            last = found[-1]
    _link_bases(found)
    _date(found, topic.when)
    return found


def _pair_lists(tokens: Sequence[Token], senses: Sequence[Sense]) -> set[int]:
    """ "Apple and Ford had $1M and $2M" pairs each value with the name in its place."""
    places = {sense.phrase.value: index for index, sense in enumerate(senses)}
    paired: set[int] = set()
    for values in lists(tokens, "is_value"):
        for meaning in ("company", "segment", "measure", "when"):
            # "$8M or 2% and $9M or 3%" are two values, each said twice.
            twice = len(values) % 2 == 0 and values[0].percent != values[1].percent
            runs = lists(tokens, meaning)
            runs += [[token for token in run for _ in "12"] for run in runs if twice]
            runs = [run for run in runs if len(run) == len(values)]
            run = min(runs, key=lambda run: abs(run[0].start - values[0].start), default=[])
            for value, token in zip(values, run, strict=False):
                sense = senses[places[value]]
                paired.add(places[value])
                if meaning == "measure":
                    sense.term = token
                elif meaning == "when" and sense.phrase.is_base:
                    sense.base_when = token.when
                else:
                    setattr(sense, meaning, getattr(token, meaning))
    return paired


def _continues_base(sense: Sense, previous: Sense) -> bool:
    """In "against Ford's $5M, up 2%", the 2% is Ford's too."""
    bare = not (sense.term or sense.company) and sense.phrase.lead != "to"
    return bool(bare and sense.is_change and previous.company and previous.phrase.value)


def _is_second_of_pair(sense: Sense, named: Sense) -> bool:
    """In "higher than Ford ($5M vs $4M)", the $4M is Ford's."""
    return sense.phrase.is_against and named.phrase.is_against and not named.phrase.value


def _reading(sense: Sense, source: Reading) -> Reading:
    phrase, known = sense.phrase, source.subject
    measure, narrowed = sense.term.measure if sense.term else None, sense.narrowed
    inherited, strange = known.measure, sense.strange
    same_clause = source.sense is not sense and not phrase.has("and", *CLAUSES)
    loose = sense.is_loose and same_clause and source.sense.term
    if not measure or (loose and inherited and _restates(measure, inherited)):
        measure = None if phrase.value and (strange or phrase.lead in CAUSE) else inherited
        narrowed, strange = narrowed or source.narrowed, strange or source.strange
    elif measure.metric == "margin" and inherited and source.sense is not sense:
        guess = measure_of(f"{inherited.metric} / revenue")
        measure = guess if guess.metric.endswith("_margin") else measure
    segment = sense.segment or known.segment
    whole = sense.company or (sense.term and sense.term.text.lower().startswith("total"))
    whole = whole or (phrase.is_against and sense.term)
    if not sense.segment and (whole or phrase.has("total", "overall", "consolidated")):
        segment = None if not sense.over else segment
    if segment and not measure and not strange and phrase.value:
        measure = Measure("revenue")
    if measure:
        measure = _modified(measure, sense)
    if segment and phrase.value and phrase.value.percent and not sense.is_change:
        measure = (
            Measure("revenue_share") if sense.over or measure == Measure("revenue") else measure
        )
    cited = phrase.value.cited if phrase.value else None
    subject = Subject(sense.company or known.company, measure, segment, cited=cited)
    term = sense.term.text if sense.term else source.term
    return Reading(sense, subject, narrowed, strange, term)


def _restates(loose: Measure, earlier: Measure) -> bool:
    """ "A loss" after operating income is an operating loss, and "a margin" is the same margin."""
    if loose.metric == "margin":
        return earlier.metric.endswith("_margin")
    return earlier.metric in _PROFITS


def _modified(measure: Measure, sense: Sense) -> Measure | None:
    phrase = sense.phrase
    value = phrase.value
    if [token.word for token in phrase.after[:1]] == ["shares"] and measure.unit != "shares":
        return None
    if sense.over:
        return measure_of(f"{measure.metric} / {sense.over.metric}")
    if value and not sense.term and not value.percent and measure.function == "growth":
        return Measure(measure.metric)  # "Revenue growth of 2%, to $5M"
    if any(token.word == "per share" for token in (*phrase.after[:2], *phrase.before)):
        measure = replace(measure, metric=_PER_SHARE.get(measure.metric, measure.metric))
    if measure.metric == "eps_diluted" and any("basic" in t.text.lower() for t in phrase.tokens):
        measure = replace(measure, metric="eps_basic")
    near = [*phrase.before, *phrase.after[:4]]
    functions = [_FUNCTIONS[token.word] for token in near if token.word in _FUNCTIONS]
    function = min(functions, key=lambda name: name != "cagr", default=None)
    if function in ("growth", "cagr") and value and not value.percent:
        function = None
    if function == "change" and any(token.word in ("to", "from") for token in phrase.before[-4:]):
        function = None
    if function == "change" and value and value.percent and measure.unit != "percent":
        function = "growth"
    if function == "mean" and (measure.unit == "shares" or phrase.has("industry", "peer")):
        function = None
    if value and function and (function == "cagr" or not (measure.function or sense.is_change)):
        measure = replace(measure, function=function)
    return measure


def _link_bases(found: Sequence[Reading]) -> None:
    """A base belongs to the phrases just before it, and to a "to ..." after it."""
    waiting: list[Reading] = []
    for index, reading in enumerate(found):
        sense = reading.sense
        if not sense.phrase.is_base:
            fresh = sense.term or sense.company or sense.segment or sense.phrase.lead in CLAUSES
            waiting = [reading] if fresh and sense.phrase.lead != "to" else [*waiting, reading]
            previous = found[index - 1] if index else None
            follows = sense.phrase.lead == "to" or index == 1
            if previous and previous.sense.phrase.is_base and follows:
                reading.base = previous
            elif previous and sense.is_change and not fresh and not sense.when:
                # "From $4M to $5M, a rise of 25%"
                is_from = previous.sense.phrase.is_base and not previous.sense.company
                reading.base = previous if is_from else previous.base
            continue
        if sense.phrase.is_against or not (sense.term or sense.company):
            for earlier in waiting:
                earlier.base = earlier.base or reading
        waiting = []


def _date(found: Sequence[Reading], topic: When) -> None:
    """Give each reading its time: its own, or else a neighbour's, or else the topic's."""
    last = replace(topic, carried=True)
    stated = False
    for index, reading in enumerate(found):
        own = reading.sense.when or _time_ahead(found, index, stated)
        when = own.within(last) if own else last
        if own and not reading.sense.phrase.is_aside:
            last, stated = when, True
        reading.subject = replace(reading.subject, when=when)
    mains = {id(reading.base): reading for reading in reversed(found) if reading.base}
    for index, reading in enumerate(found):
        if reading.sense.phrase.is_base:
            _date_base(reading, mains.get(id(reading)) or found[max(0, index - 1)])


def _time_ahead(found: Sequence[Reading], index: int, stated: bool) -> When | None:
    """A time that comes later: always after "to", and otherwise if none came before."""
    for ahead in found[index + 1 : index + 8]:
        sense, phrase = ahead.sense, ahead.sense.phrase
        if phrase.is_aside:
            continue
        if phrase.lead in CLAUSES or (stated and not phrase.is_base and phrase.lead != "to"):
            return None
        if sense.when and not sense.when.quarters_back:
            return sense.when
        other = sense.company not in (None, found[index].subject.company) or sense.term
        if not stated and phrase.is_against and other and sense.base_when:
            return replace(sense.base_when, carried=bool(phrase.value))
    return None


def _date_base(base: Reading, main: Reading) -> None:
    now, then = main.subject, base.subject
    if named := base.sense.base_when or main.sense.base_when:
        when = named.within(now.when)
    elif (then.company, then.measure, then.segment) != (now.company, now.measure, now.segment):
        when = now.when
    else:
        when = replace(now.when.back(4), carried=True)
    base.subject = replace(then, when=when)
