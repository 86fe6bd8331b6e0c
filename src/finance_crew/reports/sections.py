"""A report in sections, each composed from its own draft and its own evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from finance_crew.evidence import CITATION, Entries, Ledger
from finance_crew.finance.figures import Gap, status_of
from finance_crew.reports.content import Content
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.labels import listed, with_period_labels, with_year_ranges
from finance_crew.reports.plain import as_markdown
from finance_crew.reports.report import (
    Heading,
    Report,
    checker_gaps,
    compose,
    lay_out,
    still_missing,
    with_question,
)

_SHARED_CAUSES = ("the reports at hand go back only", "the SEC does not publish")


@dataclass(frozen=True, slots=True)
class SectionDraft:
    """A section's checked draft, and the evidence that it cites."""

    title: str
    draft: str
    evidence: Entries
    #: The draft's sentences that needed an audit and got none.
    unchecked: tuple[str, ...] = ()


def compose_sections(
    heading: Heading,
    summary: SectionDraft,
    sections: Sequence[SectionDraft],
    removed: int,
    models: Sequence[str],
) -> Report:
    """`summary` has the report's title, and the gaps and notes that are of no one section."""
    own, sources = Ledger(summary.evidence), Sources()
    whole = Ledger(summary.evidence, *(section.evidence for section in sections))
    if not any(_has_evidence(section.evidence) for section in sections):
        return compose(heading, "", whole, removed, models, title=summary.title)
    own_gaps = [*own.gaps, *checker_gaps(removed, unwritten=False)]
    top = lay_out(heading, summary.draft, own, sources, models, summary.unchecked)
    parts: list[Content] = []
    for section in sections:
        part = _section(heading, section, sources, models)
        parts.append(_without_repeats(part, parts))
    gaps = list(dict.fromkeys([*own_gaps, *(gap for part in parts for gap in part.gaps)]))
    figures = list(whole.figures.values())
    content = replace(
        top,
        title=summary.title,
        sections=parts,
        unchecked=[sentence for part in [top, *parts] for sentence in part.unchecked],
        formulas=formulas(figures),
        notes=[*map(with_year_ranges, _merged(caveats(figures, sources))), *top.notes],
        missing=gap_lines(own_gaps),
        figures=whole.figures,
        passages=whole.passages,
        names={id: name for part in [top, *parts] for id, name in part.names.items()},
        labels={id: name for part in [top, *parts] for id, name in part.labels.items()},
        gaps=gaps,
    )
    content = with_question(with_period_labels(content), own)
    status = status_of(True, gaps)
    return Report(as_markdown(content), status, whole.figures, whole.passages, gaps, content)


def _section(
    heading: Heading, section: SectionDraft, sources: Sources, models: Sequence[str]
) -> Content:
    """It shows all of its figures, and all of its passages unless its draft has chosen some."""
    ledger = Ledger(section.evidence)
    cited = set(CITATION.findall(section.draft))
    passages = {id: p for id, p in ledger.passages.items() if id in cited} or ledger.fetched
    content = lay_out(
        heading,
        section.draft,
        ledger,
        sources,
        models,
        section.unchecked,
        figures=ledger.figures,
        passages=passages,
        gaps=still_missing(ledger),
    )
    remarks = [note.text for note in ledger.notes if not note.is_answer]
    missing = list(map(with_year_ranges, gap_lines(map(_by_cause, content.gaps))))
    return replace(content, title=section.title, notes=remarks, missing=missing)


def _by_cause(gap: Gap) -> Gap:
    """Gaps with one cause share a line, whichever input each of them lacked."""
    cause = re.sub(r"^needs [^:]+: ", "", gap.reason)
    return replace(gap, reason=cause) if cause.startswith(_SHARED_CAUSES) else gap


def _without_repeats(section: Content, earlier: Sequence[Content]) -> Content:
    """A note or a gap is said once, unless a section would be left empty without a reason."""
    said = {line for each in earlier for line in (*each.notes, *each.missing)}
    missing = [line for line in section.missing if line not in said]
    is_empty = not (missing or section.figures or section.passages)
    notes = [line for line in section.notes if line not in said]
    return replace(section, notes=notes, missing=section.missing if is_empty else missing)


def _merged(caveats: Sequence[str]) -> list[str]:
    """One line for each caveat, with all of the companies, periods and metrics that it is about."""
    subjects: dict[str, list[str]] = {}
    for line in caveats:
        subject, _, caveat = line.partition(": ")
        subjects.setdefault(caveat, []).append(subject)
    lines = subjects.pop("", [])  # The legend is about no company.
    metrics: dict[tuple[str, str], list[str]] = {}
    for caveat, own in subjects.items():
        metric, _, said = caveat.partition(" is ")
        if "," in metric:  # That "is" belongs to a later clause.
            said = ""
        metrics.setdefault(("; ".join(own), said or caveat), []).extend([metric] * bool(said))
    for (subject, said), own in metrics.items():
        opening = f"{listed(own)} {'are each' if own[1:] else 'is'} " if own else ""
        lines.append(f"{subject}: {opening}{said}")
    return lines


def _has_evidence(found: Entries) -> bool:
    return bool(found.figures or found.passages or any(note.is_answer for note in found.notes))
