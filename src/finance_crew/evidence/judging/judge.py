"""One claim against the figures. When unsure, it is unverifiable."""

import re
from dataclasses import replace

from finance_crew.errors import NoData, Unavailable
from finance_crew.evidence.claims import Claim, Subject, Verdict
from finance_crew.evidence.judging.amounts import mismatch
from finance_crew.evidence.judging.citations import miscitation
from finance_crew.evidence.judging.doubts import second_thoughts
from finance_crew.evidence.judging.rankings import judge_ranking
from finance_crew.evidence.judging.records import Records, between, earlier, figures
from finance_crew.evidence.judging.sayings import said
from finance_crew.evidence.judging.versions import as_filed
from finance_crew.evidence.measures import is_calculation
from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure


def judge(claim: Claim, records: Records) -> Verdict:
    verdict = _attempt(claim, records)
    if verdict.outcome != "supported":
        others = (_attempt(claim.measuring(measure), records) for measure in claim.alternatives)
        verdict = next((other for other in others if other.outcome == "supported"), verdict)
    if verdict.outcome == "contradicted" and not claim.subject.cited:
        doubt = claim.doubt or second_thoughts(claim, verdict.figure, records)
        if claim.former and not doubt:
            subject = replace(claim.subject, company=claim.former)
            second = _attempt(replace(claim, subject=subject), records)
            doubt = f"it fits {claim.former.text}" if second.outcome == "supported" else None
        if doubt:
            return Verdict("unverifiable", f"{verdict.reason}; but {doubt}", verdict.figure)
    return verdict


def _attempt(claim: Claim, records: Records) -> Verdict:
    try:
        return _verdict(claim, records)
    except Unavailable as error:
        return Verdict("unverifiable", str(error).rstrip("."))


def _verdict(claim: Claim, records: Records) -> Verdict:
    subject = claim.subject
    if claim.obstacle:
        raise NoData(claim.obstacle)
    if subject.cited:
        return miscitation(claim, records) or _of_cited(
            claim, records.cited(subject.cited), records
        )
    if claim.forecast:
        raise NoData("a forecast, an estimate or a supposition is not a reported figure")
    if claim.relates and not (claim.is_change or claim.base):
        raise NoData("it is a sum, a gap or a ratio of figures, and none such is held")
    if subject.when.partial:
        raise NoData("figures are held for fiscal years and quarters only")
    if claim.rank:
        return judge_ranking(claim, records)
    found = figures(subject, records)
    if not claim.quantity:
        found = found[-1:]
    verdicts = [_of_figure(claim, figure, records) for figure in reversed(found)]
    return next((v for v in verdicts if v.outcome == "supported"), verdicts[0])


def _of_cited(claim: Claim, figure: Figure, records: Records) -> Verdict:
    if is_calculation(figure) and claim.is_change and claim.direction and claim.base:
        # The calculator may have subtracted either way round, so the levels give the direction.
        level = replace(claim.subject, cited=None)
        moved = _moved(replace(claim, subject=level), figures(level, records)[-1], records)
        if moved.outcome != "supported":
            return moved
        claim = replace(claim, direction=0)
    return _as_stated(claim, figure, records)


def _of_figure(claim: Claim, now: Figure, records: Records) -> Verdict:
    quantity = claim.quantity
    if not quantity or not (claim.is_change or _is_multiple(claim, now)):
        return _as_stated(claim, now, records)
    then = _base(claim, now, records)
    functions = {"multiple": ["multiple"], "percent": ["growth"]}.get(quantity.kind, ["change"])
    if quantity.kind == "percent" and now.unit == "percent":
        functions = ["change", "growth"]  # "Rose 2%" is said of points too.
    if quantity.kind == "multiple" and now.unit == "ratio" and not re.search("[a-w]", claim.words):
        functions = ["change"]
    if functions == ["multiple"]:
        claim = replace(claim, direction=0, sign=0)
    verdicts = [_as_stated(claim, between(now, then, name), records) for name in functions]
    return next((v for v in verdicts if v.outcome == "supported"), verdicts[0])


def _is_multiple(claim: Claim, figure: Figure) -> bool:
    """ "Doubled" and "three times Ford's" relate two figures, where a ratio of "3.4x" is one."""
    assert claim.quantity
    spelled = not re.search(r"\d", claim.words) or bool(claim.base and claim.words[-1] != "x")
    return claim.quantity.kind == "multiple" and (spelled or figure.unit != "ratio")


def _as_stated(claim: Claim, figure: Figure, records: Records) -> Verdict:
    """Check the number, its sign and its direction against the one figure that it is about."""
    fact = said(figure, records)
    if problem := mismatch(claim, figure):
        for version in (*as_filed(figure), *filter(None, [figure.disputed_by])):
            if not mismatch(claim, version):
                return Verdict("supported", _other_version(figure, version, records), figure)
        return Verdict("contradicted", f"{fact}, {problem}", figure)
    if claim.direction and not claim.is_change:
        return _moved(claim, figure, records)
    return Verdict("supported", fact, figure)


def _other_version(figure: Figure, version: Figure, records: Records) -> str:
    if version is figure.disputed_by:
        return f"{said(version, records)} in the SEC filing, and {show(figure)} at FMP"
    return f"{said(version, records)} as first filed, and was later restated to {show(figure)}"


def _moved(claim: Claim, now: Figure, records: Records) -> Verdict:
    starts = [_base(claim, now, records)] if claim.base else _starts(claim, now, records)
    for then in starts:
        if now.unit != then.unit:
            raise NoData(f"one figure is in {now.unit} and the other in {then.unit}")
        if (now.value - then.value) * claim.direction > 0:
            return Verdict("supported", _compared(now, then, records), now)
    return Verdict("contradicted", _compared(now, starts[0], records), now)


def _starts(claim: Claim, now: Figure, records: Records) -> list[Figure]:
    """With no time stated, "has grown" may look back a year, or to the first figure held."""
    when = claim.subject.when
    undated = replace(claim.subject, when=replace(when, period=None, days=None), cited=None)
    held = records.find(undated) if when.carried and undated.measure else []
    alike = [f for f in held if f.period[:2] == now.period[:2] and f.period_end < now.period_end]
    try:
        return [_base(claim, now, records), *alike[:1]]
    except NoData:
        if not alike:
            raise
        return alike[:1]


def _compared(now: Figure, then: Figure, records: Records) -> str:
    side = "above" if now.value > then.value else "below" if now.value < then.value else "equal to"
    whose = f"{records.name(then.company)}'s " if then.company != now.company else ""
    return f"{said(now, records)}, {side} {whose}{show(then)} for {then.period}"


def _base(claim: Claim, now: Figure, records: Records) -> Figure:
    """The figure that the claim compares with."""
    base, subject = claim.base, claim.subject
    if not base:
        return earlier(now, subject, 4, records)
    if base == Subject():
        raise NoData("what it is compared with is not a figure that is held")
    back = base.when.quarters_back - subject.when.quarters_back
    same = (base.company, base.measure, base.segment) == (
        subject.company,
        subject.measure,
        subject.segment,
    )
    if same and back > 0 and not base.cited:
        return earlier(now, subject, back, records)
    found = figures(base, records)
    return min(found, key=lambda figure: abs(figure.period_end - now.period_end))
