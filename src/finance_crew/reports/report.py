"""A run's report, composed from its checked draft and its ledger."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from finance_crew.evidence.ledger import CITATION, Ledger, Passage
from finance_crew.finance.figures import Figure, Gap, Status, status_of
from finance_crew.reports.citations import attribution, with_values
from finance_crew.reports.content import Content, Prose, Quote
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.markdown import as_markdown
from finance_crew.reports.tables import Tables
from finance_crew.settings import BUILTIN

#: Beyond this many figures, the tables keep only the metrics that the answer cites.
ALL_SHOWN = 250
NO_DRAFT = 'There is no written answer; "Not found" says why. The evidence is below.'


@dataclass(frozen=True, slots=True)
class Heading:
    question: str
    written: date
    as_of: date | None = None
    #: A warning to stand above the answer.
    banner: str | None = None


@dataclass(frozen=True, slots=True)
class Report:
    markdown: str
    status: Status
    #: The evidence that it shows, by id.
    figures: dict[str, Figure]
    passages: dict[str, Passage]
    gaps: list[Gap]
    #: What the other formats are made from.
    content: Content


def compose(
    heading: Heading, draft: str, ledger: Ledger, removed: int, models: Sequence[str]
) -> Report:
    """`draft` has been checked, and `removed` claims were cut from it."""
    if removed and not re.search(r"\d", draft):
        draft = ""  # With its every claim gone, what is left is padding.
    cited = set(CITATION.findall(draft))
    figures = _shown(ledger.figures, cited)
    passages = {id: passage for id, passage in ledger.passages.items() if id in cited or not cited}
    stated = [note.text for note in ledger.notes if note.is_answer]
    has_evidence = bool(figures or ledger.passages or stated)
    unwritten = not draft and bool(figures or ledger.passages)
    gaps = _still_missing(ledger)
    # A run that was cut short, or whose writer failed, has said so in a gap of its own.
    is_explained = any(not (gap.company or gap.metric or gap.incidental) for gap in gaps)
    gaps += _checker_gaps(removed, unwritten and not is_explained)
    if not has_evidence:
        # With nothing to cite, a model's words could only be its own recollection.
        gaps = gaps or [
            Gap(None, None, None, "No source was consulted. Name a company.", "unknown")
        ]
        draft = "No answer was found."
    sources = Sources()
    answer = Prose(NO_DRAFT) if unwritten else with_values(draft, heading.question, ledger, sources)
    shown = list(figures.values())
    names = {id: str(company) for id, company in ledger.companies.items()}
    sources.meet(tables := Tables(lambda id: names.get(id, id), gaps).arrange(shown))
    content = Content(
        title=heading.question,
        banner=heading.banner,
        answer=replace(answer, markdown="\n\n".join(filter(None, [*stated, answer.markdown]))),
        tables=tables,
        quotes=[Quote(p, attribution(p, sources)) for id, p in passages.items() if id not in cited],
        formulas=formulas(shown),
        notes=[*caveats(shown, sources), *(n.text for n in ledger.notes if not n.is_answer)],
        sources=sources,
        missing=gap_lines(gaps),
        written=heading.written,
        as_of=heading.as_of,
        writer=_writer(models),
        figures=figures,
        passages=passages,
        names=names,
        gaps=gaps,
    )
    status = status_of(has_evidence, gaps)
    return Report(as_markdown(content), status, figures, passages, gaps, content)


def _shown(figures: dict[str, Figure], cited: set[str]) -> dict[str, Figure]:
    metrics = {figures[id].metric for id in cited & figures.keys()}
    if len(figures) <= ALL_SHOWN or not metrics:
        return figures
    return {id: figure for id, figure in figures.items() if figure.metric in metrics}


def _still_missing(ledger: Ledger) -> list[Gap]:
    """A later call can find what an earlier one did not."""
    whole = [figure for figure in ledger.figures.values() if not figure.segment]
    found = {(f.company, f.metric, period) for f in whole for period in (f.period, None)}
    return [gap for gap in ledger.gaps if (gap.company, gap.metric, gap.period) not in found]


def _checker_gaps(removed: int, unwritten: bool) -> list[Gap]:
    reasons = []
    if removed:
        claims = "1 claim was" if removed == 1 else f"{removed} claims were"
        reasons.append(f"{claims} removed from the answer for lack of evidence.")
    if unwritten:
        reasons.append("The summarizer left no usable answer.")
    return [Gap(None, None, None, reason) for reason in reasons]


def _writer(models: Sequence[str]) -> str:
    writer = ", ".join(models) or BUILTIN
    return "the built-in planner; no language model was used" if writer == BUILTIN else writer
