"""Which figure each phrase is about, with what it leaves out taken from its neighbours."""

from collections.abc import Sequence
from dataclasses import replace

from finance_crew.evidence.claims import Subject
from finance_crew.evidence.measures import Measure, measure_of
from finance_crew.evidence.reading.linking import date_readings, link_bases
from finance_crew.evidence.reading.phrases import CLAUSES, lists
from finance_crew.evidence.reading.senses import Sense
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.topic import Reading, Topic
from finance_crew.evidence.reading.vocabulary import CAUSE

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
    **dict.fromkeys(("change", "changed"), "change"),
}


def readings(tokens: Sequence[Token], senses: Sequence[Sense], topic: Topic) -> list[Reading]:
    paired = _pair_lists(tokens, senses)
    found: list[Reading] = []
    last = Reading(senses[0], topic.subject, topic.narrowed)
    for index, sense in enumerate(senses):
        source = last
        if found and _continues_base(sense, found[-1].sense):
            source = found[-1]
        elif len(found) > 1 and _is_second_of_pair(sense, found[-2].sense):
            source = replace(last, subject=replace(last.subject, company=found[-2].subject.company))
        elif not found and _looks_ahead(sense):
            measure = next((s.term.measure for s in senses if s.term), topic.measure)
            company = next((s.company for s in senses if s.company), topic.company)
            narrowed = next((s.narrowed for s in senses if s.term), topic.narrowed)
            source = Reading(sense, Subject(company, measure, topic.segment), narrowed)
        found.append(replace(_reading(sense, source), paired=index in paired))
        restates = sense.phrase.is_aside or (sense.phrase.lead == "or" and not sense.term)
        says = sense.phrase.value or sense.term or sense.company
        if says and not (sense.phrase.is_against or (restates and index)):
            last = found[-1]
    link_bases(found)
    date_readings(found, topic.when)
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
            runs += [sorted(run * 2, key=lambda token: token.start) for run in runs if twice]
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


def _looks_ahead(first: Sense) -> bool:
    """ "Having stood at $5M, Ford's revenue rose" and "Ford ($5M) led in revenue" name it later."""
    phrase = first.phrase
    opener = phrase.tokens[0].word in ("having", "after", "alongside", "with", "from", "despite")
    return phrase.is_against or (opener and not first.company) or phrase.is_tag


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
