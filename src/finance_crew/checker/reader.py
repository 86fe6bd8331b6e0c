"""Reading the claims in one sentence. Where the reading is not plain, the claim says so."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from finance_crew.checker.claims import Claim, Measure, Name, Subject, measure_of
from finance_crew.checker.comparisons import direction_of, is_burden, worded_claims
from finance_crew.checker.phrases import CLAUSES, Phrase, is_loose, lists, split
from finance_crew.checker.tokens import (
    CAUSE,
    COMPARATIVES,
    DENIAL,
    FORECAST,
    MODALS,
    MOVES,
    NARROWING,
    OUTDOING,
    PAYMENTS,
    PLACES,
    RELATING,
    REPORTING,
    SUPPOSING,
    Token,
    with_compounds,
)
from finance_crew.text.times import When

#: Reading a sentence takes time that grows with the square of its tokens.
MAX_TOKENS = 400
_PER_SHARE = {
    "net_income": "eps_diluted",
    "dividends_paid": "dividends_per_share",
    "revenue": "revenue_per_share",
    "equity": "book_value_per_share",
    "free_cash_flow": "free_cash_flow_per_share",
}
_ALSO_MEANS = {"eps_diluted": ("eps_basic",), "total_equity": ("equity",)}
_NEW_CLAUSE = {(",", "with"), (",", "its"), ("note", "that")}
_FUNCTIONS = {
    **dict.fromkeys(("cagr", "compound", "compounded", "compounding"), "cagr"),
    **dict.fromkeys(("average", "averaged", "averaging"), "mean"),
    **dict.fromkeys(("growth", "fastest", "slowest"), "growth"),
    "cumulative": "sum",
}


@dataclass(frozen=True)
class Topic:
    """What a heading or an earlier sentence named, for a sentence that does not name its own."""

    company: Name | None = None
    segment: str | None = None
    measure: Measure | None = None
    when: When = field(default_factory=When)
    qualifier: str | None = None
    #: Why it may not be about that company as a whole.
    doubt: str | None = None


def read(tokens: Sequence[Token], topic: Topic) -> tuple[list[Claim], Topic]:
    """A sentence's claims in order, and the topic that it leaves for the next."""
    if len(tokens) > MAX_TOKENS:
        why, values = "the sentence is too long to read", (t for t in tokens if t.is_value)
        return [
            Claim(t.text, Subject(cited=t.cited), t.quantity, obstacle=why) for t in values
        ], topic
    if not (tokens := with_compounds(tokens)):
        return [], topic
    phrases = split(tokens)
    for amount, rate in pairwise(phrases):
        if rate.lead == "or" and rate.is_change and not (amount.term or amount.mover):
            amount.mover, amount.is_change = rate.mover, True  # "$8M or 2% higher"
    _link_gaps(phrases)
    _pair_lists(tokens, phrases)
    _find_subjects(phrases, topic)
    _link_bases(phrases)
    _find_times(phrases, topic.when)
    claims: list[Claim] = []
    previous: Claim | None = None
    for phrase in phrases:
        own = list(worded_claims(phrase, _base(phrase), topic.company))
        if phrase.value:
            own.insert(0, previous := _numeric(phrase, previous))
        for claim in own:
            claims += _for_each_listed(_with_cautions(claim, phrase, tokens, topic), phrase)
    return list(_doubting_repeats(claims)), _topic_after(phrases, topic)


def _link_gaps(phrases: Sequence[Phrase]) -> None:
    """Read "topped Ford's by $5M" and "higher than Ford's by $5M" as changes from Ford's."""
    for main, base, gap in zip(phrases, phrases[1:], phrases[2:], strict=False):
        if gap.is_gap and base.is_against:
            words = (base.tokens[0], *reversed(main.tokens))
            gap.mover = next((t for t in words if t.word in OUTDOING | COMPARATIVES), None)
            gap.base, gap.is_change = base, True


def _doubting_repeats(claims: Sequence[Claim]) -> Iterator[Claim]:
    """A sentence gives a figure once. A second number for it is of something that went unread."""
    given = set()
    for claim in claims:
        if claim.quantity:
            key = claim.subject, claim.quantity.kind, claim.is_change and (claim.base,)
            if key in given and not claim.doubt:
                claim = replace(claim, doubt="the sentence has already given that figure")
            given.add(key)
        yield claim


def _pair_lists(tokens: Sequence[Token], phrases: Sequence[Phrase]) -> None:
    """Pair each value with its name in "Apple and Ford had $1M and $2M"."""
    by_value = {phrase.value: phrase for phrase in phrases}
    for values in lists(tokens, "is_value"):
        for meaning in ("company", "segment", "measure", "when"):
            runs = [run for run in lists(tokens, meaning) if len(run) == len(values)]
            run = min(runs, key=lambda run: abs(run[0].start - values[0].start), default=[])
            for value, token in zip(values, run, strict=False):
                phrase = by_value[value]
                phrase.is_paired = True
                if meaning == "measure":
                    phrase.term = token
                else:
                    name = "base_when" if meaning == "when" and phrase.is_base else meaning
                    setattr(phrase, name, getattr(token, meaning))


def _find_subjects(phrases: Sequence[Phrase], topic: Topic) -> None:
    """Give each phrase its company, segment and metric: its own, or else the phrase's before."""
    last = Subject(topic.company, topic.measure, topic.segment)
    label = phrases[0]
    if not (label.company and label.term):  # "Having stood at $5M, Ford's revenue rose"
        clause = [label, *takewhile(lambda phrase: phrase.lead not in CLAUSES, phrases[1:])]
        mains = [p for p in clause if not p.is_against and p.lead not in CAUSE]
        company = next((p.company for p in mains if p.company), topic.company)
        is_lead_in = label.is_base or label.lead in ("having", "after", "with", "alongside", "at")
        if is_lead_in or label.is_tag:
            label = next((phrase for phrase in mains if phrase.term), label)
            last = Subject(company, label.term.measure if label.term else topic.measure)
    for index, phrase in enumerate(phrases):
        known, previous, rival = last, phrases[max(0, index - 1)], phrases[max(0, index - 2)]
        is_theirs = previous.is_against and previous.value and not (phrase.term or phrase.is_gap)
        if phrase.is_change and is_theirs:
            known = previous.subject if previous.company else last  # "against Ford's $5M, up 2%"
        elif phrase.is_against and index > 1 and rival.is_against and not rival.value:
            known = replace(last, company=rival.subject.company)  # "than Ford ($5M vs $4M)"
        is_named = phrase.term or phrase.unknown or phrase.segment
        phrase.label = phrase if is_named else label
        is_total = phrase.term and phrase.term.text.lower().startswith("total")
        is_whole = is_total or phrase.company or phrase.has("total", "overall", "consolidated")
        segment = phrase.segment or (None if is_whole and not phrase.over else known.segment)
        measure = _measure(phrase, known.measure, segment, is_first=not index)
        cited = phrase.value.cited if phrase.value else None
        company = phrase.company or known.company
        if phrase.segment and company and not (phrase.company or company.id):
            company = None  # A segment is no part of some stranger that was named earlier.
        phrase.subject = Subject(company, measure, segment, cited=cited)
        restates = phrase.is_aside or (phrase.lead == "or" and not phrase.term)
        if (phrase.value or phrase.term or phrase.company) and not (phrase.is_against or restates):
            last, label = phrase.subject, phrase.label


def _measure(
    phrase: Phrase, known: Measure | None, segment: str | None, *, is_first: bool
) -> Measure | None:
    """The metric that a phrase names or goes on with, as "growth" or "per share" changes it."""
    term, value = phrase.term, phrase.value
    measure = term.measure if term else known
    if not term and value and phrase.unknown:
        return None
    if term and known and is_loose(term) and not is_first and not phrase.has("and", *CLAUSES):
        # After operating income, "a loss" is an operating loss and "a margin" is its margin.
        margin = known if known.unit == "percent" else measure_of(f"{known.metric} / revenue")
        if measure == Measure("margin"):
            measure = margin if margin.metric.endswith("_margin") else measure
        elif re.search("income|profit|ebitda|eps", known.metric):
            measure = known
    measure = measure or (Measure("revenue") if segment else None)
    if not measure or not value:
        return measure
    if segment and value.percent and not phrase.is_change and not phrase.has(*_FUNCTIONS):
        measure = Measure("revenue_share") if phrase.over or measure.unit == "money" else measure
    elif phrase.over:
        return measure_of(f"{measure.metric} / {phrase.over.metric}")
    if [token.word for token in phrase.after[:1]] == ["shares"] and measure.unit != "shares":
        return None
    if not term and not value.percent and measure.function == "growth":
        return Measure(measure.metric)  # "Revenue growth of 2%, to $5M"
    if any(token.word == "per share" for token in (*phrase.before, *phrase.after[:2])):
        measure = replace(measure, metric=_PER_SHARE.get(measure.metric, measure.metric))
    said = {_FUNCTIONS.get(token.word) for token in (*phrase.before, *phrase.after[:4])}
    if value.percent and "cagr" in said:
        return replace(measure, function="cagr")
    allowed = ["growth"] * value.percent + ["mean", "sum"] * (measure.unit != "shares")
    function = next((name for name in allowed if name in said), None)
    return measure if measure.function or phrase.is_change else replace(measure, function=function)


def _link_bases(phrases: Sequence[Phrase]) -> None:
    """A base belongs to the phrases just before it, and to a "to ..." after it."""
    waiting: list[Phrase] = []
    for index, phrase in enumerate(phrases):
        is_new = phrase.term or phrase.company or phrase.segment or phrase.lead in CLAUSES
        if phrase.is_base:
            for earlier in waiting if phrase.is_against or not is_new else ():
                earlier.base = earlier.base or phrase
            waiting = []
            continue
        waiting = [phrase] if is_new and phrase.lead != "to" else [*waiting, phrase]
        previous = phrases[max(0, index - 1)]
        if phrase.is_gap:
            waiting = []
        elif previous.is_base and (phrase.lead == "to" or index == 1):
            phrase.base = previous
        elif index and phrase.is_change and not is_new and not phrase.when:
            # "From $4M to $5M, a rise of 25%"
            phrase.base = previous if previous.is_base and not previous.company else previous.base


def _find_times(phrases: Sequence[Phrase], topic: When) -> None:
    """Give each phrase its time: its own, or else a neighbour's, or else the topic's."""
    last = replace(topic, carried=True)
    for index, phrase in enumerate(phrases):
        own = phrase.when or _time_ahead(phrase, phrases[index + 1 : index + 8], last)
        phrase.subject = replace(phrase.subject, when=own.within(last) if own else last)
        if own and not phrase.is_aside:
            last = phrase.subject.when
    for index, base in enumerate(phrases):
        if base.is_base:
            main = next((p for p in phrases if p.base is base), phrases[max(0, index - 1)])
            now, then, when = main.subject, base.subject, main.subject.when
            if named := base.base_when or main.base_when:
                when = named.within(when) if base.is_against else _start(named, when)
            elif (then.company, then.measure, then.segment) == (
                now.company,
                now.measure,
                now.segment,
            ):
                when = replace(when.back(4), carried=True)
            base.subject = replace(then, when=when)


def _time_ahead(phrase: Phrase, following: Sequence[Phrase], last: When) -> When | None:
    """A time that comes later: always after "to", and otherwise if none came before."""
    for ahead in (ahead for ahead in following if not ahead.is_aside):
        goes_on = ahead.is_base or ahead.lead in ("to", "or") or not (ahead.value or ahead.term)
        if ahead.lead in CLAUSES or not (last.carried or goes_on):
            return None
        if ahead.when and not ahead.when.quarters_back:
            return ahead.when
        is_other = ahead.company not in (None, phrase.subject.company) or ahead.term
        if last.carried and ahead.is_against and (is_other or ahead.segment) and ahead.base_when:
            return replace(ahead.base_when, carried=bool(ahead.value))
        if ahead.is_against and ahead.base_when and ahead.value:
            return None  # What follows "versus 6% in 2Q24" goes on with the comparison.
    return None


def _start(named: When, now: When) -> When:
    """When a change began. For the first quarter, "the fourth quarter" is the year before's."""
    then = named.within(now)
    if named.quarter and then.period and now.period and named.quarter > now.period.quarter:
        return replace(then, period=then.period.years_back(1))
    return then


def _base(phrase: Phrase) -> Subject | None:
    """What the phrase is compared with. It is empty if that is no figure."""
    subject, base = phrase.subject, phrase.base
    if base and not (phrase.is_change and _is_rate(base)):
        is_named = base.company or base.term or base.segment or base.base_when
        return base.subject if base.value or (is_named and not base.unknown) else Subject()
    if phrase.base_when and not phrase.is_base:
        return replace(subject, when=_start(phrase.base_when, subject.when), cited=None)
    if span := next((token.span for token in phrase.tokens if token.span), None):
        return replace(subject, when=replace(subject.when.back(4 * span), carried=True), cited=None)
    return None


def _is_rate(phrase: Phrase) -> bool:
    """Whether its value is a percentage, of a metric that is not one."""
    measure = phrase.subject.measure
    return bool(
        phrase.value and phrase.value.percent and (not measure or measure.unit != "percent")
    )


def _numeric(phrase: Phrase, previous: Claim | None) -> Claim:
    """The claim that a phrase's value makes."""
    value, measure, term = phrase.value, phrase.subject.measure, phrase.label.term
    assert value
    is_exact = any("diluted" in token.text.lower() for token in phrase.tokens)
    quantity, is_payment = value.quantity, bool(measure and measure.metric in PAYMENTS)
    if (
        quantity
        and "(" in value.text
        and not phrase.is_change
        and (is_payment or is_burden(measure))
    ):
        quantity = replace(quantity, value=abs(quantity.value))  # Statements bracket their costs.
    claim = Claim(
        value.text,
        phrase.subject,
        quantity,
        phrase.is_change,
        base=_base(phrase),
        sign=0 if is_payment else phrase.sign,
        relates=phrase.has(*RELATING),
        term=term.text if term else "",
        alternatives=tuple(
            map(Measure, _ALSO_MEANS.get(measure.formula, ()) if measure and not is_exact else ())
        ),
    )
    is_level = not phrase.is_against and any(
        token.word in ("to", "from", "at", "was", "were") for token in phrase.before
    )
    goes_on = phrase.is_paired or phrase.lead == "or" or (_is_rate(phrase) and not phrase.over)
    if previous and previous.is_change and goes_on and not (phrase.mover or is_level):
        # "Rose $8M, or 2%" and "and Ford's 5%" are one more change.
        base = (
            (claim.base or previous.base) if claim.subject.when == previous.subject.when else None
        )
        return replace(claim, is_change=True, direction=previous.direction, base=base)
    if (
        previous
        and (phrase.is_base or phrase.is_paired)
        and not (phrase.term or claim.sign)
        and re.search("(?i)los[st]", previous.term)
    ):
        claim = replace(claim, sign=-1)  # "A loss of $5M, against $3M" is two losses.
    if word := _direction_word(phrase):
        claim = replace(claim, direction=direction_of(word, claim))
    return _over_time(claim, phrase)


def _direction_word(phrase: Phrase) -> str | None:
    """A movement in a base is its main phrase's: "$5M, up from $4M"."""
    base = phrase.base
    if phrase.is_base and not phrase.is_change:
        return None
    if base and base.lead in OUTDOING:
        return base.lead
    if phrase.mover or not base:
        return phrase.mover.word if phrase.mover else None
    if base.is_against:
        return next((t.word for t in reversed(phrase.tokens) if t.word in COMPARATIVES), None)
    return base.mover.word if base.mover and not base.is_change else None


def _over_time(claim: Claim, phrase: Phrase) -> Claim:
    """Settle what a plus sign, "a year" and "from 2021 to 2025" make of a number."""
    measure, quantity, subject = claim.subject.measure, claim.quantity, claim.subject
    years = 0
    if claim.base and claim.base.company == subject.company:
        now, then = subject.when, claim.base.when
        if now.period and then.period:
            years = now.shifted(now.period).year - then.shifted(then.period).year
        elif then.carried or not then.anchored:
            years = then.quarters_back // 4
    following = " ".join(token.text for token in phrase.after[:2])
    if measure and years > 1 and _is_rate(phrase) and re.match("(a|per) year|annual", following):
        measure = replace(measure, function="cagr")
    if measure and measure.function == "cagr":
        subject = replace(subject, measure=replace(measure, span=measure.span or years or None))
        sign = claim.direction * claim.is_change
        return replace(claim, subject=subject, is_change=False, direction=0, sign=sign, base=None)
    if measure and measure.function:
        if not years or claim.direction or (phrase.base and phrase.base.value):
            return claim
        # An average from 2022 to 2024 is of three years.
        years += measure.function in ("mean", "sum") and not any(t.span for t in phrase.tokens)
        subject = replace(subject, measure=replace(measure, span=measure.span or years))
        return replace(claim, subject=subject, base=None)
    is_compared = (phrase.base_when and not phrase.is_base) or (
        claim.direction and not phrase.after
    )
    is_rate = _is_rate(phrase) and measure and measure.unit != "ratio"
    is_change = is_rate and (is_compared or (quantity and quantity.signed) or phrase.has("change"))
    is_points = quantity and quantity.kind == "points"
    return replace(claim, is_change=bool(claim.is_change or is_change or is_points))


def _with_cautions(claim: Claim, phrase: Phrase, tokens: Sequence[Token], topic: Topic) -> Claim:
    """The claim with the words that describe it, and with what makes its reading unsure."""
    end = (phrase.value or phrase.tokens[-1]).start
    earlier = [token for token in reversed(tokens) if token.start <= end]
    clause = list(takewhile(lambda token: token.word not in CLAUSES, earlier))
    label, qualifier = phrase.label, claim.qualifier
    if phrase.value and not claim.is_worded:
        qualifier = phrase.qualifier(phrase.term) or label.qualifier(label.term)
        qualifier = qualifier or (None if label.term or label.unknown else topic.qualifier)
    for token in takewhile(lambda token: token.word != ",", tokens):
        if tokens[0].word in ("on", "in", "excluding", "at") and token.word in NARROWING:
            qualifier = token.text  # "Excluding fuel, ..." holds for the whole sentence.
    near = takewhile(
        lambda t: t is phrase.value or not (t.is_value or t.word in (",", "and")), clause
    )
    denial = next((f'a statement with "{t.text}"' for t in near if t.word in DENIAL), None)
    unread = "a question" if tokens[-1].word == "?" else denial
    doubts = {
        f'"{phrase.unknown or label.unknown}" may make it another measure': phrase.unknown
        or label.unknown,
        "a reason often speaks of a part of the figure": not phrase.company
        and any(token.word in CAUSE and token is not tokens[0] for token in clause),
        "what moved it may be one cause among several": _is_contribution(phrase, tokens),
        "its verb may speak of something else": phrase.has_own_verb,
        "it may be a gap to something else": _is_rate(phrase)
        and any(token.word in OUTDOING for token in phrase.after[:1]),
        '"fell short of" names a mark, and not the figure': any(
            token.word == "below" for token in clause[1:2]
        )
        and any(re.match("fell|fall", token.text) for token in clause),
        "it is one of a row of numbers with no headings": any(
            one.is_value and other.is_value for one, other in pairwise(tokens)
        ),
        'it is not clear what "respectively" pairs': not phrase.is_paired
        and any(token.word == "respectively" for token in tokens),
        "it names more than one company": len({t.company for t in phrase.before if t.company}) > 1
        and not all(t.company.id for t in phrase.before if t.company),
        "it may be about a part of the company": any(
            name.company and not name.is_possessive and part.is_unknown and part.text[0].isupper()
            for part, name in pairwise(earlier)
        )
        or any(token.word in NARROWING | PLACES for token in clause),
        "it names more than one period": not (phrase.base_when or phrase.is_paired)
        and len({t.when.period for t in phrase.tokens if t.when and t.when.period}) > 1,
        topic.doubt: not any(token.company or token.segment for token in earlier),
    }
    names = {"company": phrase.company, "segment": phrase.segment, "measure": phrase.term}
    names["when"] = phrase.base_when if phrase.is_base else phrase.when  # type: ignore[assignment]
    described = dict.fromkeys([*label.tokens, *phrase.tokens])
    return replace(
        claim,
        label=" ".join(t.text for t in described if not (t.is_value or t.when)),
        keywords=frozenset(word for token in described for word in token.keywords),
        named=frozenset(name for name, said in names.items() if said),
        is_compared=phrase.is_base or any(t.word in ("than", "ahead", "behind") for t in clause),
        qualifier=qualifier,
        forecast=_is_forecast(phrase, clause) or claim.term.endswith("estimate"),
        obstacle=f"{unread} is not checked" if unread else claim.obstacle,
        doubt=next((why for why, holds in doubts.items() if why and holds), claim.doubt),
    )


def _is_contribution(phrase: Phrase, tokens: Sequence[Token]) -> bool:
    """Whether something else moves the metric: "costs, which reduced margin by 2 points"."""
    return phrase.is_change and any(
        one.word in ("which", "that") and verb is phrase.mover and phrase.term in tokens[n:]
        for n, (one, verb) in enumerate(pairwise(tokens))
    )


def _is_forecast(phrase: Phrase, leading: Sequence[Token]) -> bool:
    """Whether it is expected or supposed. `leading` is its clause up to the value, backwards."""
    words = ["" if t.text.istitle() and t is not leading[-1] else t.word for t in leading]
    for word, before in pairwise([*words, ""]):
        if word in FORECAST | MODALS:
            return True
        is_past = word in REPORTING or (word in MOVES and word.endswith("ed"))
        if (phrase.value and is_past and before != "have") or (before, word) in _NEW_CLAUSE:
            break
    if SUPPOSING.intersection(words):
        return True
    after = [token.word for token in phrase.after[:3] if token.word not in ("per share", "(")]
    return any(word in FORECAST for word in after[: 2 if "analysts" in after else 1])


def _for_each_listed(claim: Claim, phrase: Phrase) -> Iterator[Claim]:
    """Make "Apple and Ford both grew" a claim about each."""
    for meaning in (
        () if phrase.is_paired or claim.rank or claim.relates else ("company", "measure")
    ):
        for run in lists(phrase.before, meaning):
            members = list(dict.fromkeys(getattr(token, meaning) for token in run))
            if len(members) > 1 and getattr(claim.subject, meaning) in members:
                if phrase.value and not phrase.has("both", "each", "all"):
                    claim = replace(claim, doubt=claim.doubt or "it may be of all of them together")
                for member in members:
                    own = claim.measuring(member) if meaning == "measure" else claim
                    yield replace(own, subject=replace(own.subject, **{meaning: member}))
                return
    yield claim


def _topic_after(phrases: Sequence[Phrase], topic: Topic) -> Topic:
    mains = [phrase for phrase in phrases if not phrase.is_against] or phrases
    named = list(dict.fromkeys(t.company for p in mains for t in p.tokens if t.company))
    if named:
        doubt = f"it may not be about {named[0].text}" if named[1:] else None
        topic = replace(topic, company=named[0], doubt=doubt)
    if measured := next((p for p in mains if p.term or (p.value and p.unknown)), None):
        qualifier = measured.qualifier(measured.term)
        topic = replace(topic, measure=measured.subject.measure, qualifier=qualifier)
    own = [phrase for phrase in mains if not phrase.is_base]  # Not "up from 2% in 2023".
    dated = [p.subject.when for p in own if p.when or not p.subject.when.carried]
    return replace(
        topic,
        segment=next((phrase.segment for phrase in mains if phrase.segment), None),
        when=max(dated, key=_recency, default=topic.when),
    )


def _recency(when: When) -> tuple[int, int]:
    year = when.period.year if when.period else when.days[1].year if when.days else 0
    return year, -when.quarters_back
