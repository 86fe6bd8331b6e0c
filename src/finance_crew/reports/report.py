"""A run's report, composed from its checked draft and its ledger."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from finance_crew.checker.audit import marked
from finance_crew.checker.citations import judge_sentence
from finance_crew.checker.drafts import vouching_citations
from finance_crew.checker.ledger_index import LedgerIndex
from finance_crew.checker.prose import Statement, statements
from finance_crew.evidence import CITATION, Ledger, Passage
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.display import show, standing
from finance_crew.finance.figures import Figure, Gap, Status, status_of
from finance_crew.reports.content import UNCHECKED, Cited, Content, Prose, Quote, safe_url
from finance_crew.reports.exhibits import cited_excerpt, record_table
from finance_crew.reports.footnotes import Sources, caveats, formulas, gap_lines
from finance_crew.reports.labels import with_period_labels
from finance_crew.reports.plain import as_markdown
from finance_crew.reports.tables import Tables
from finance_crew.settings import BUILTIN
from finance_crew.text.sentences import pieces

#: Where in the draft something stands, and what it is.
Span = tuple[int, int, Cited]
#: What starts a link, a tag or an image, or would undo the backslash that is put before it.
_MARKUP = re.compile(
    r"(?:(?<=\])\(|<(?=[a-zA-Z/!?]))(?=(?P<url>[^\s()<>]+)[)>])?|(?<=\]):|!(?=\[)|\\(?![$*_|%])"
)
#: Ends an unchecked sentence while its values are filled in. A word would change how it is read.
_MARK = "\ue002"
#: Beyond this many figures, the tables keep only the metrics that the answer cites.
ALL_SHOWN = 250
NO_DRAFT = 'There is no written answer; "Not found" says why. The evidence is below.'


@dataclass(frozen=True, slots=True)
class Heading:
    """What stands above a report's answer."""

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
    heading: Heading,
    draft: str,
    ledger: Ledger,
    removed: int,
    models: Sequence[str],
    unchecked: Sequence[str] = (),
    title: str = "",
) -> Report:
    """Compose the report from a checked draft, from which `removed` claims were cut.

    With no `title`, it is laid out as release 1 did, so that such a run replays as it was.
    """
    if removed and not re.search(r"\d", draft):
        draft = ""  # With its every claim gone, what is left is padding.
    cited = set(CITATION.findall(draft))
    laid_out = ledger.laid_out
    figures = _shown(ledger.figures, cited, laid_out, set(models) != {BUILTIN})
    passages = {
        id: passage
        for id, passage in ledger.passages.items()
        if id in cited or passage in laid_out or not (cited or passage.span)
    }
    has_evidence = bool(figures or ledger.passages or any(note.is_answer for note in ledger.notes))
    unwritten = not draft and bool(figures or ledger.passages)
    gaps = still_missing(ledger)
    # A run that was cut short, or whose writer failed, has said so in a gap of its own.
    is_explained = any(not (gap.company or gap.metric or gap.incidental) for gap in gaps)
    gaps += checker_gaps(removed, unwritten and not is_explained)
    if not has_evidence:
        # With nothing to cite, a model's words could only be its own recollection.
        gaps = gaps or [Gap.general("No source was consulted. Name a company.", "unknown")]
        draft = "No answer was found."
    draft, sources = NO_DRAFT if unwritten else draft, Sources()
    content = lay_out(heading, draft, ledger, sources, models, unchecked, figures, passages, gaps)
    content = replace(content, notes=[*caveats(list(figures.values()), sources), *content.notes])
    if title:
        content = with_question(with_period_labels(replace(content, title=title)), ledger)
    status = status_of(has_evidence, gaps)
    return Report(as_markdown(content), status, figures, passages, gaps, content)


def with_question(content: Content, ledger: Ledger) -> Content:
    """Put under the answer what was asked, unless that is the title, and how it was read."""
    asked = [f'Asked: "{content.question}"'] * (content.question != content.title)
    said = " ".join([*asked, *(note.text for note in ledger.notes if note.is_reading)])
    text = re.sub(r"[\\`*_\[\]<~|]|&(?=#?\w+;)", r"\\\g<0>", " ".join(said.split()))
    text = re.sub("[\ue000-\ue002]", "", text)
    markdown = "\n\n".join(filter(None, [content.answer.markdown, text and f"*{text}*"]))
    return replace(content, answer=replace(content.answer, markdown=markdown))


def lay_out(
    heading: Heading,
    draft: str,
    ledger: Ledger,
    sources: Sources,
    models: Sequence[str],
    unchecked: Sequence[str],
    figures: Mapping[str, Figure] = {},
    passages: Mapping[str, Passage] = {},
    gaps: Sequence[Gap] = (),
) -> Content:
    """A draft with its values filled in, above the evidence that it is to show."""
    spans = _span_numbers(draft, ledger)
    is_citing = any(id in passages for id in CITATION.findall(draft))
    stated = [note.text for note in ledger.notes if note.is_answer]
    draft = marked(draft.replace(_MARK, ""), unchecked, _MARK)
    answer = _fill_citations(draft, heading.question, ledger, sources)
    sentences = (answer.markdown[piece.start : piece.end] for piece in pieces(answer.markdown))
    unchecked = [answer.fill(text.replace(_MARK, "")) for text in sentences if _MARK in text]
    answer = replace(answer, markdown=answer.markdown.replace(_MARK, UNCHECKED))
    shown, laid_out = list(figures.values()), ledger.laid_out
    names = {id: str(company) for id, company in ledger.companies.items()}
    loose = [figure for figure in shown if figure not in laid_out]
    labels = {id: company.label for id, company in ledger.companies.items()}
    sources.number_tables(tables := Tables(lambda id: labels.get(id, id), gaps).arrange(loose))
    return Content(
        title=heading.question,
        question=heading.question,
        banner=heading.banner,
        answer=replace(answer, markdown="\n\n".join(filter(None, [*stated, answer.markdown]))),
        unchecked=unchecked,
        tables=[*tables, *(record_table(table, sources) for table in ledger.tables)],
        excerpts=[cited_excerpt(excerpt, sources) for excerpt in ledger.excerpts],
        quotes=[
            Quote(passages[id], _attribution(passages[id], sources, spans.get(id)))
            for id in (spans if is_citing else passages)
            if passages[id] not in laid_out
        ],
        formulas=formulas(shown),
        notes=[note.text for note in ledger.notes if not (note.is_answer or note.is_reading)],
        sources=sources,
        missing=gap_lines(gaps),
        written=heading.written,
        as_of=heading.as_of,
        writer=_writer(models),
        figures=figures,
        passages=passages,
        names=names,
        labels=labels,
        gaps=gaps,
    )


def _shown(
    figures: dict[str, Figure], cited: set[str], laid_out: set[Figure | Passage], is_models: bool
) -> dict[str, Figure]:
    """The figures for the tables. A printed cell that the answer passes over was a wrong turn."""
    used = {part for id in cited & figures.keys() for part in figures[id].lineage()} | laid_out
    if is_models and cited:
        figures = {id: f for id, f in figures.items() if f in used or not _is_cell(f)}
    metrics = {figures[id].metric for id in cited & figures.keys()}
    if len(figures) <= ALL_SHOWN or not metrics:
        return figures
    return {id: f for id, f in figures.items() if f.metric in metrics or f in laid_out}


def _is_cell(figure: Figure) -> bool:
    """Whether it rests on a table's cell that is not proved to be a metric of the catalogue."""
    reported = (part for part in figure.lineage() if not part.inputs)
    return any(part.source.page and part.metric not in METRICS for part in reported)


def still_missing(ledger: Ledger) -> list[Gap]:
    """The gaps that no later tool call filled."""
    figures = ledger.figures.values()
    found = {(f.company, f.segment, f.metric, when) for f in figures for when in (f.period, None)}
    return [g for g in ledger.gaps if (g.company, g.segment, g.metric, g.period) not in found]


def checker_gaps(removed: int, unwritten: bool) -> list[Gap]:
    reasons = []
    if removed:
        claims = "1 claim was" if removed == 1 else f"{removed} claims were"
        reasons.append(f"{claims} removed from the answer for lack of evidence.")
    if unwritten:
        reasons.append("The summarizer left no usable answer.")
    return [Gap.general(reason) for reason in reasons]


def _writer(models: Sequence[str]) -> str:
    writer = ", ".join(models) or BUILTIN
    return "the built-in planner; no language model was used" if writer == BUILTIN else writer


def _fill_citations(draft: str, question: str, ledger: Ledger, sources: Sources) -> Prose:
    """Turn a checked draft into prose in which every number is tied to its figure."""
    draft = re.sub(r"(?m)^#{1,2} ", "### ", escape_markup(draft, ledger))  # Below the report's own.
    draft = re.sub(r"\$(?=\{\s*E)|(?<=\d\})%", "", draft)  # A printed value has its own sign.
    index = LedgerIndex(ledger)
    read = list(statements(draft, index.lexicon(), index.topic_of(question)))
    spans = [*_citations(draft, read, ledger, sources), *_typed_numbers(draft, read, index)]
    markdown, position = "", 0
    cited: list[Cited] = []
    for start, end, each in sorted(spans, key=lambda span: span[0]):
        if start >= position:
            markdown += draft[position:start] + Prose.slot(len(cited))
            cited.append(each)
            position = end
    return Prose(markdown + draft[position:], tuple(cited))


def _span_numbers(draft: str, ledger: Ledger) -> dict[str, int]:
    """The spans that a draft cites, numbered as the reader meets them."""
    spans = ledger.passages.keys() - ledger.fetched.keys()
    cited = dict.fromkeys(id for id in CITATION.findall(draft) if id in spans)
    return {id: number for number, id in enumerate(cited, start=1)}


def _attribution(passage: Passage, sources: Sources, span: int | None) -> Cited:
    name = passage.publisher + f", passage {span}" * bool(span)
    return Cited(name, f"[{sources.number_passage(passage)}]", passage=passage)


def escape_markup(draft: str, ledger: Ledger) -> str:
    """Escape tags, images and links, except links to a source. A draft may quote any page."""
    urls = [source.url for figure in ledger.figures.values() for source in figure.sources()]
    known = set(filter(safe_url, [*urls, *(passage.url for passage in ledger.passages.values())]))
    return _MARKUP.sub(lambda m: m[0] if m["url"] in known else f"\\{m[0]}", draft)


def _citations(
    draft: str, read: Sequence[Statement], ledger: Ledger, sources: Sources
) -> Iterator[Span]:
    """Each citation with what it prints. After "fell" or "a loss of", that has no minus sign."""
    located = (found for statement in read for found in statement.located(draft))
    signed_in_words = {start for start, _, claim in located if claim.says_minus}
    figures, passages, typed_already = ledger.figures, ledger.passages, vouching_citations(draft)
    spans = _span_numbers(draft, ledger)
    for citation in CITATION.finditer(draft):
        start, end = citation.span()
        if not (figure := figures.get(citation[1])):
            yield start, end, _attribution(passages[citation[1]], sources, spans.get(citation[1]))
        elif start in typed_already:
            bracketed = draft[start - 1] + draft[end : end + 1] == "()"
            yield start - bracketed, end + bracketed, Cited("", sources.marks(figure), figure)
        else:
            shown = show(figure).removeprefix("-" if start in signed_in_words else "")
            yield start, end, Cited(shown, sources.marks(figure), figure)


def _typed_numbers(draft: str, read: Sequence[Statement], index: LedgerIndex) -> Iterator[Span]:
    """Numbers that the model typed out, each with the figure that the checker matched it to."""
    for statement in read:
        verdicts = dict(zip(statement.claims, judge_sentence(statement, index), strict=True))
        for start, end, claim in statement.located(draft):
            verdict = verdicts[claim][1]
            figure = verdict.figure if verdict.outcome == "supported" else None
            typed = None if claim.is_unnumbered else claim.quantity
            if figure and typed and (typed.admits(figure.value) or typed.admits(-figure.value)):
                yield (
                    start,
                    end,
                    Cited(draft[start:end], f"[{standing(figure)}]" * bool(figure.kind), figure),
                )
