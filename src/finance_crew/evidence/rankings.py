"""Whether a company, a segment or a year really holds the place that a claim gives it."""

from contextlib import suppress
from dataclasses import replace

from finance_crew.errors import NoData, Unavailable
from finance_crew.evidence.claims import Claim, Subject, Verdict
from finance_crew.evidence.records import Records, figures
from finance_crew.evidence.sayings import said
from finance_crew.finance.figures import Figure
from finance_crew.language.times import When


def judge_ranking(claim: Claim, records: Records) -> Verdict:
    subject, rank = claim.subject, claim.rank
    assert rank
    own = figures(subject, records)[-1]
    named = [replace(subject, company=name) for name in rank.rivals if name != subject.company]
    rivals = [] if rank.in_time else named or records.rivals(subject)
    others = [other for rival in rivals if (other := _beside(own, rival, records, bool(named)))]
    if not others:
        held = records.find(replace(subject, when=When()))
        alike = [figure for figure in held if figure.period[:2] == own.period[:2]]
        others = [figure for figure in alike if figure != own] if own in alike else []
    if not others:
        raise NoData("the figures to rank it among are not at hand")
    if any(other.unit != own.unit for other in others):
        raise NoData("the figures to rank it among are in different currencies")
    side = 1 if rank.place > 0 else -1
    ranked = sorted([own, *others], key=lambda figure: -side * figure.value)
    holder = ranked[min(abs(rank.place), len(ranked)) - 1]
    if holder.value == own.value:
        return Verdict("supported", f"{said(own, records)}, ranked among {len(ranked)}", own)
    return Verdict("contradicted", f"{said(own, records)}, and {said(holder, records)}", holder)


def _beside(own: Figure, rival: Subject, records: Records, required: bool) -> Figure | None:
    """The rival's figure for the same period, or else for the one that ends nearest."""
    with suppress(Unavailable):
        found = figures(replace(rival, when=When()), records)
        with suppress(Unavailable):
            found = figures(rival, records) if rival.when.anchored else found
        return min(found, key=lambda figure: abs(figure.period_end - own.period_end))
    if required and rival.company:
        raise NoData(f"no figure for {rival.company.text} is at hand to rank it against")
    return None
