"""Whether a company, a segment or a year really holds the place that a claim gives it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from finance_crew.errors import NoData, Unavailable
from finance_crew.evidence.claims import Claim, Subject, Verdict
from finance_crew.evidence.judging.records import Records, figures
from finance_crew.evidence.judging.sayings import said
from finance_crew.finance.figures import Figure
from finance_crew.language.times import When


def judge_ranking(claim: Claim, records: Records) -> Verdict:
    """Fiscal years of one name can end far apart, so periods line up by name or by their ends."""
    subject, rank = claim.subject, claim.rank
    assert rank
    own = figures(subject, records)[-1]
    named = [replace(subject, company=name) for name in rank.rivals if name != subject.company]
    rivals = [] if rank.in_time else named or records.rivals(subject)
    fields = [held for rival in rivals if (held := _held(rival, records, required=bool(named)))]
    if not fields:
        return _placed(own, _own_past(own, subject, records), rank.place, records)
    by_end = [min(held, key=lambda f: abs(f.period_end - own.period_end)) for held in fields]
    by_name = [
        next((figure for figure in held if figure.period == own.period), nearest)
        for held, nearest in zip(fields, by_end, strict=True)
    ]
    verdict = _placed(own, by_name, rank.place, records)
    return verdict if verdict.outcome == "supported" else _placed(own, by_end, rank.place, records)


def _placed(own: Figure, others: Sequence[Figure], place: int, records: Records) -> Verdict:
    if not others:
        raise NoData("the figures to rank it among are not at hand")
    if any(other.unit != own.unit for other in others):
        raise NoData("the figures to rank it among are in different units")
    ranked = sorted([own, *others], key=lambda figure: figure.value, reverse=place > 0)
    holder = ranked[min(abs(place), len(ranked)) - 1]
    if holder.value == own.value:
        return Verdict("supported", f"{said(own, records)}, ranked among {len(ranked)}", own)
    return Verdict("contradicted", f"{said(own, records)}, and {said(holder, records)}", holder)


def _held(rival: Subject, records: Records, *, required: bool) -> list[Figure]:
    found: list[Figure] = []
    for when in (rival.when, When()):
        with suppress(Unavailable):
            found += figures(replace(rival, when=when), records)
    if required and not found and rival.company:
        raise NoData(f"no figure for {rival.company.text} is at hand to rank it against")
    return found


def _own_past(own: Figure, subject: Subject, records: Records) -> list[Figure]:
    held = records.find(replace(subject, when=When()))
    alike = [figure for figure in held if figure.period[:2] == own.period[:2]]
    return [figure for figure in alike if figure != own] if own in alike else []
