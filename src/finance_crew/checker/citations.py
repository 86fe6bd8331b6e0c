"""Judging a draft's sentence. A citation names its own company, metric, segment and period, so it
stands unless the sentence names another, or says that the figure moved the other way."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from finance_crew.checker.claims import (
    ESTIMATES,
    MOVEMENTS,
    Claim,
    Measure,
    Name,
    Subject,
    Verdict,
    is_calculation,
    measure_of,
)
from finance_crew.checker.comparables import between, described, figures, named
from finance_crew.checker.judge import as_stated, judge, mismatch
from finance_crew.checker.ledger_index import LedgerIndex
from finance_crew.checker.phrases import AGAINST
from finance_crew.checker.prose import Statement
from finance_crew.checker.tokens import NARROWING, PLACES
from finance_crew.errors import Unavailable
from finance_crew.finance.catalogue import METRICS, ingredients
from finance_crew.finance.display import standing, title
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.market.filed_segments import OWN_PROFIT
from finance_crew.text.times import When
from finance_crew.text.valuation import find_assumptions
from finance_crew.text.words import stems

#: A noun before "revenue" names a part of it. A word with one of these endings only describes it.
_PART_OF_SALES = re.compile(
    r"(?i)(?!\S*(?:al|ar|ive|ous|ful|less|ble|ic|[ae]nt|ish|est|[^t]y|ing) )\w+ (?:revenue|sales)"
)
#: Words that tell a reader that a number rests on assumptions.
_CONDITIONAL = re.compile(
    r"(?i)\b(?:assum\w+|project\w+|impl(?:y|ies|ied)|would|forecast\w*|estimat\w+|forward|dcf"
    r"|discounted cash flow|model(?:s|l?ed)?|valuation|scenario|(?:base|bear|bull) case|default)\b"
)

#: What is added after a figure this way does not make it conditional: "is $5, which would be low".
_AFTERTHOUGHT = re.compile(r"(?i);|, (?:(?:which|so|and|but|while)\b|as (?!\w+ed\b))")


def judge_sentence(statement: Statement, index: LedgerIndex) -> Iterator[tuple[Claim, Verdict]]:
    """Each claim with its verdict. What a claim leaves unsaid comes from the citations."""
    ids = [claim.subject.cited for claim in statement.claims]
    cited = [figure for id in ids if id and (figure := index.figures.get(id)) and not figure.kind]
    nearest = cited[0] if cited else None
    is_joint = any(token.word in ("together", "combined") for token in statement.tokens)
    for claim in statement.claims:
        if is_joint and not claim.is_change:  # What it compares is a sum, which the audit weighs.
            claim = replace(claim, direction=0, base=None)
        if _moves_back_in_time(claim, statement):
            yield claim, Verdict("contradicted", "it moves from a later period to an earlier one")
            continue
        figure = index.figures.get(claim.subject.cited or "")
        if figure and figure.kind:
            yield claim, _judge_projection(claim, figure, statement)
            continue
        if figure:
            nearest = figure
            yield claim, _judge_cited(claim, figure, statement, index)
            continue
        claim = _completed(claim, nearest, index)
        verdict = judge(claim, index)
        if verdict.outcome != "supported" and not claim.is_worded:
            verdict = _from_cited_pair(claim, cited, index) or verdict
        if verdict.outcome != "supported" and (typed := _typed_projection(claim, statement, index)):
            verdict = _judge_projection(claim, typed, statement)
        is_guess = claim.doubt or not (claim.subject.company or claim.subject.segment)
        if (
            verdict.outcome == "contradicted"
            and is_guess
            and (claim.is_worded or claim.is_unnumbered)
        ):
            verdict = replace(verdict, outcome="unverifiable")
        yield claim, verdict


def _moves_back_in_time(claim: Claim, statement: Statement) -> bool:
    """As in "42.7% in FY2025, a decline from 42.9% in FY2026", where each figure is right."""
    words, base, subject = {token.word for token in statement.tokens}, claim.base, claim.subject
    if not (claim.direction and base and "from" in words) or words & AGAINST:
        return False
    now, then = subject.when.period, base.when.period
    is_series = (base.company, base.measure) == (subject.company, subject.measure)
    return bool(is_series and now and then and now.kind == then.kind and then > now)


def _completed(claim: Claim, figure: Figure | None, index: LedgerIndex) -> Claim:
    """The claim with a cited figure's company and period, where its sentence names none."""
    if not figure:
        return claim

    def complete(subject: Subject) -> Subject:
        company = subject.company or Name(figure.company, index.name(figure.company))
        cited = When(Period.parse(figure.period), carried=True)
        return replace(subject, company=company, when=subject.when.within(cited))

    base = complete(claim.base) if claim.base and claim.base != Subject() else claim.base
    return replace(claim, subject=complete(claim.subject), base=base)


def _from_cited_pair(claim: Claim, cited: Sequence[Figure], index: LedgerIndex) -> Verdict | None:
    """Support for a typed change or multiple that lies between two figures of its sentence."""
    functions = ("multiple",) if claim.is_unnumbered else ("change", "growth") * claim.is_change
    for now, then in permutations(cited[:8], 2):
        is_series = (now.company, now.metric, now.segment) == (
            then.company,
            then.metric,
            then.segment,
        )
        for function in functions if claim.is_unnumbered or is_series else ():
            with suppress(Unavailable):
                is_forward = now.period_end >= then.period_end
                if is_forward and not mismatch(claim, result := between(now, then, function)):
                    return as_stated(replace(claim, direction=0), result, index)
    return None


def _judge_cited(claim: Claim, figure: Figure, statement: Statement, index: LedgerIndex) -> Verdict:
    if problem := next(_conflicts(claim, figure, statement), None):
        subject, right = replace(claim.subject, cited=None), None
        if claim.is_change and subject.measure and not claim.base:
            subject = replace(subject, measure=replace(subject.measure, function="growth"))
        with suppress(Unavailable):
            right = figures(subject, index)[-1]
        reason = f"{{{claim.subject.cited}}} is {named(figure, index)}, but {problem}"
        return Verdict("contradicted", reason, right if right != figure else None)
    own = Subject(
        Name(figure.company, index.name(figure.company)),
        measure_of(figure.metric),
        figure.segment,
        When(Period.parse(figure.period)),
    )
    if is_calculation(figure) and claim.is_change and claim.base:
        # The calculator may have subtracted either way round, so the levels give the direction.
        levels = replace(claim, subject=replace(claim.subject, cited=None), is_change=False)
        if (verdict := judge(replace(levels, quantity=None), index)).outcome == "contradicted":
            return verdict
        claim = replace(claim, direction=0)
    if (base := claim.base) and not base.cited and base != Subject():
        said = claim.subject  # What the base shares with the sentence, it shares with the figure.
        shared = [name for name in _FIELDS if getattr(base, name) == getattr(said, name)]
        base = replace(base, **{name: getattr(own, name) for name in shared})
        base = replace(base, when=base.when.within(own.when))
    try:
        return as_stated(replace(claim, subject=own, base=base), figure, index)
    except Unavailable as error:
        return Verdict("contradicted" if claim.quantity else "supported", str(error), figure)


_FIELDS = ("company", "measure", "segment", "when")


def _conflicts(claim: Claim, figure: Figure, statement: Statement) -> Iterator[str]:
    """What the sentence names that the figure is not.

    A name in the value's own phrase must be the figure's. One from elsewhere in the sentence counts
    only if the sentence does not name the figure's own as well.
    """
    subject, tokens = claim.subject, statement.tokens
    parts = list(figure.lineage()) if is_calculation(figure) else [figure]
    is_free = claim.is_compared or any(token.word == "respectively" for token in tokens)
    companies = [subject.company] if subject.company else []
    if "company" not in claim.named and companies:
        companies = [] if is_free else [*companies, *(t.company for t in tokens if t.company)]
    # A name that the evidence lacks may be the figure's own segment, in fewer words.
    companies = [
        name for name in companies if name.id or not stems(name.text) & stems(title(figure))
    ]
    if companies and not {name.id for name in companies} & {part.company for part in parts}:
        yield f"the sentence is about {companies[0].text}"
    if problem := _other_metric(claim, figure, statement):
        yield f"the sentence gives it as {problem}"
    if claim.forecast != (figure.metric in ESTIMATES) and "measure" in claim.named:
        yield f"the sentence gives it as {'a forecast' if claim.forecast else 'a result'}"
    times = [subject.when]
    if "when" not in claim.named:
        is_open = claim.is_compared or not Period.parse(figure.period)
        times = (
            [When()]
            if is_open
            else [
                *times,
                *(t.when for t in tokens if t.when and t.when.anchored and subject.when.carried),
            ]
        )
    if not any(when.covers(part) and not when.partial for when in times for part in parts):
        yield f"the sentence is about {subject.when}"
    yield from _other_span(claim, figure)
    yield from _not_sequential(claim, figure)


def _other_metric(claim: Claim, figure: Figure, statement: Statement) -> str | None:
    """The metric or segment that the sentence names, if it is not the figure's."""
    subject, held, said = claim.subject, measure_of(figure.metric), claim.subject.measure
    own_words, is_named = stems(f"{title(figure)} {figure.metric}"), "measure" in claim.named
    qualifier = claim.qualifier or ""
    is_other = qualifier.lower() in NARROWING | PLACES or _PART_OF_SALES.fullmatch(qualifier)
    if is_other and not (figure.segment or stems(qualifier.split()[0]) <= own_words):
        return f'"{qualifier}"'
    if "segment" in claim.named and subject.segment != figure.segment:
        return described(subject)
    context = stems(" ".join([statement.text, *statement.headings]))
    is_whole = is_named and (
        "company" in claim.named or not re.search(r"(?i)\b(its?|th\w+)\b", claim.label)
    )
    if figure.segment and is_whole and not (subject.segment or stems(figure.segment) & context):
        return described(subject)
    if figure.metric.startswith("qoq(") and claim.is_change:
        return None  # `_not_sequential` judges it.
    if is_calculation(figure):  # It has no name, but must not pass for one of its own inputs.
        inputs = {measure_of(part.metric) for part in figure.lineage()} - {held}
        is_related = claim.is_change or claim.base or claim.relates
        return (
            f"{described(subject)} itself"
            if is_named
            and said in inputs
            and not is_related
            and figure.unit == figure.inputs[0].unit
            else None
        )
    if claim.is_change and held.function not in MOVEMENTS and not figure.in_points:
        return f"a change in {described(subject)}"
    if not said:
        unknown = re.fullmatch(r"\S.*['\u2019]s? (\w+) (?:was|is|were)[ .]*", claim.label)
        return f'"{unknown[1]}"' if unknown and not stems(unknown[1]) & own_words else None
    if _is_same(said, held, claim) or (stems(claim.term) <= own_words and _is_vague(claim, figure)):
        return None
    others = {token.measure.metric for token in statement.tokens if token.measure}
    if figure.unit == "ratio" and figure.metric.partition("_")[2] == claim.term.lower():
        return None  # The "turnover" of inventory prints as no amount.
    if figure.metric == OWN_PROFIT and own_words <= context:
        return None  # The sentence says what the company calls its segment profit.
    is_alike = said.unit == held.unit or claim.is_change
    return described(subject) if is_named or (is_alike and held.metric not in others) else None


def _is_same(said: Measure, held: Measure, claim: Claim) -> bool:
    is_margin = said.metric == "margin" and held.metric.endswith("_margin")
    spans = not said.span or not held.span or said.span == held.span
    functions = said.function == held.function or (claim.is_change and not said.function)
    # A printed percentage cannot pass for the amount that grew.
    is_implied = claim.direction or "measure" not in claim.named
    functions = functions or bool(
        is_implied and held.function in MOVEMENTS and held.unit != said.unit
    )
    # A formula may spell out a metric that has a name.
    is_spelled = "/" in held.metric and said.metric in METRICS and said.unit in ("percent", "ratio")
    is_spelled = is_spelled and set(re.findall(r"[a-z_]{3,}", held.metric)) <= ingredients(
        said.metric
    )
    return (said.metric == held.metric or is_margin or is_spelled) and functions and spans


def _is_vague(claim: Claim, figure: Figure) -> bool:
    """Whether the metric's words are a part of the figure's name, and the phrase has more of it."""
    return len(stems(claim.label) & stems(title(figure)) - stems(claim.term)) > 0


def _other_span(claim: Claim, figure: Figure) -> Iterator[str]:
    """A four-year growth is not the growth "in FY2025", nor that "since FY2023"."""
    held, base, when = measure_of(figure.metric), claim.base, claim.subject.when
    period, span = Period.parse(figure.period), held.span or 1
    if figure.metric == "day_change" and (when.kind or base):
        yield "the sentence is about a longer time"
    if held.function not in MOVEMENTS or not period or (base and base.cited):
        return
    if not (claim.is_change and base and base.company == claim.subject.company):
        is_spanned = held.function == "cagr" or re.search(r"year", claim.label) or when.carried
        if span > 1 and not (is_spanned or (claim.subject.measure or held).span):
            yield f"it covers {span} years"
    elif base.when != when and base != Subject():
        start = base.when.shifted(base.when.period or period)
        # "Over five years" is said of five figures, which are four years apart.
        spans = (span, span + 1) if base.when.carried and span > 1 else (span,)
        if start not in map(period.years_back, spans):
            yield f"it is measured from {period.years_back(span)}, not {start}"


def _not_sequential(claim: Claim, figure: Figure) -> Iterator[str]:
    """A change on the quarter before is neither that on a year ago nor another metric's."""
    if len(figure.inputs) != 2 or not claim.is_change:
        return
    (now, then), period = figure.inputs, Period.parse(figure.period)
    before = period.back(1) if period and period.kind == "quarter" else None
    if not (period and before) or (now.metric, str(before)) != (then.metric, then.period):
        return
    said = claim.subject.measure if "measure" in claim.named else None
    if (
        said
        and now.metric in METRICS
        and said.metric not in (measure_of(now.metric).metric, "margin")
    ):
        yield f"the sentence gives it as {described(claim.subject)}"
    when = claim.base.when if claim.base and not claim.base.cited else None
    if when and when.shifted(when.period or period) == period.back(4):
        yield f"it is measured from {before}, not {period.back(4)}"


def _judge_projection(claim: Claim, figure: Figure, statement: Statement) -> Verdict:
    """A projection stands only if the sentence calls it one, of its company and no past period."""
    company, when = claim.subject.company, claim.subject.when
    added = _AFTERTHOUGHT.search(statement.text, max(statement.text.rfind(claim.words), 0))
    framing = statement.text[: added.start()] if added else statement.text
    if not _CONDITIONAL.search(" ".join([framing, *statement.headings])):
        problem = 'the sentence gives it as a fact: say "would", "assumed" or "projected"'
    elif when.anchored and "when" in claim.named and not figure.period.startswith("Year to"):
        problem = f"the sentence is about {when}"
    elif company and company.id and company.id != figure.company and not claim.is_compared:
        problem = f"the sentence is about {company.text}"
    elif claim.quantity and not (claim.is_unnumbered or _is_typed(claim, figure)):
        problem = "the sentence gives another number"
    else:
        return Verdict("supported", f"it is {figure.kind}", figure)
    return Verdict("contradicted", f"{title(figure)} is {figure.kind}, but {problem}", figure)


def _typed_projection(claim: Claim, statement: Statement, index: LedgerIndex) -> Figure | None:
    """The assumption or projection whose value a claim types out. None if it is unclear whose."""
    alike = [f for f in index.figures.values() if f.kind and _is_typed(claim, f)]
    if not alike or re.search(r"\{\s*P", statement.text):
        return None
    if "measure" in claim.named and claim.quantity and claim.quantity.kind != "multiple":
        alike = [f for f in alike if stems(claim.term) <= stems(f"{title(f)} {f.metric}")]
    named = {each.value[0] for each in find_assumptions(statement.text)}
    alike = [figure for figure in alike if figure.metric in named] or alike
    alike = [figure for figure in alike if not figure.inputs] or alike
    return alike[0] if len(set(map(standing, alike))) == 1 else None


def _is_typed(claim: Claim, figure: Figure) -> bool:
    if not (typed := claim.quantity) or claim.is_unnumbered:
        return False
    kinds = {"percent": ("percent",), "ratio": ("multiple", "plain")}
    is_alike = typed.kind in kinds.get(figure.unit, ("money", "plain"))
    is_signed = claim.says_minus or claim.direction < 0
    return is_alike and typed.admits(abs(figure.value) if is_signed else figure.value)
