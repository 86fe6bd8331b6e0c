"""From a checked draft to prose in which every number is tied to its figure."""

import re
from collections.abc import Iterator

from finance_crew.evidence.checker import vouching_citations
from finance_crew.evidence.holdings import Holdings
from finance_crew.evidence.judging.judge import judge
from finance_crew.evidence.ledger import CITATION, Ledger, Passage
from finance_crew.evidence.reading.statements import statements
from finance_crew.evidence.reading.topic import Topic
from finance_crew.finance.display import show
from finance_crew.reports.content import Cited, Prose
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.outside import link

#: Where in the draft something stands, and what it is.
Span = tuple[int, int, Cited]
#: What starts a link, a tag or an image, or would undo the backslash that is put before it.
_MARKUP = re.compile(
    r"(?:(?<=\])\(|<(?=[a-zA-Z/!?]))(?=(?P<url>[^\s()<>]+)[)>])?|(?<=\]):|!(?=\[)|\\(?![$*_|%])"
)


def with_values(draft: str, question: str, ledger: Ledger, sources: Sources) -> Prose:
    draft = re.sub(r"(?m)^#{1,2} ", "### ", _inert(draft, ledger))  # Below the report's own.
    draft = re.sub(r"\$(?=\{\s*E)|(?<=\d\})%", "", draft)  # A printed value has its own sign.
    spans = [*_citations(draft, ledger, sources), *_typed_numbers(draft, question, ledger)]
    markdown, position = "", 0
    cited: list[Cited] = []
    for start, end, each in sorted(spans, key=lambda span: span[0]):
        if start >= position:
            markdown += draft[position:start] + Prose.slot(len(cited))
            cited.append(each)
            position = end
    return Prose(markdown + draft[position:], tuple(cited))


def attribution(passage: Passage, sources: Sources) -> Cited:
    dated = f", {passage.published}" if passage.published else ""
    number = sources.number(passage.url, f"{passage.publisher}: {passage.title}{dated}")
    return Cited(passage.publisher, f"[{number}]")


def _inert(draft: str, ledger: Ledger) -> str:
    """With no tag, image or link but to a source. What it quotes from a page is unchecked."""
    urls = [source.url for figure in ledger.figures.values() for source in figure.sources()]
    known = set(filter(link, [*urls, *(passage.url for passage in ledger.passages.values())]))
    return _MARKUP.sub(lambda m: m[0] if m["url"] in known else f"\\{m[0]}", draft)


def _citations(draft: str, ledger: Ledger, sources: Sources) -> Iterator[Span]:
    figures, passages, typed_already = ledger.figures, ledger.passages, vouching_citations(draft)
    for citation in CITATION.finditer(draft):
        start, end = citation.span()
        if not (figure := figures.get(citation[1])):
            yield start, end, attribution(passages[citation[1]], sources)
        elif start in typed_already:
            bracketed = draft[start - 1] + draft[end : end + 1] == "()"
            yield start - bracketed, end + bracketed, Cited("", sources.marks(figure), figure)
        else:
            yield start, end, Cited(show(figure), sources.marks(figure), figure)


def _typed_numbers(draft: str, question: str, ledger: Ledger) -> Iterator[Span]:
    """A model may type a number out. The checker knows which figure let it pass."""
    holdings = Holdings(ledger)
    asked = {mention.value for mention in holdings.find_companies(question)}
    topic = Topic(asked.pop() if len(asked) == 1 else None)
    for statement in statements(draft, holdings.lexicon(), topic):
        position = statement.piece.start
        for claim in statement.claims:
            if not claim.quantity or not re.search(r"\d", claim.words):
                continue
            alone = re.compile(rf"(?<![\w.,{{]){re.escape(claim.words)}(?![\w}}]|[.,]\d)")
            if not (typed := alone.search(draft, position, statement.piece.end)):
                continue
            position, verdict = typed.end(), judge(claim, holdings)
            figure = verdict.figure if verdict.outcome == "supported" else None
            if figure and any(map(claim.quantity.admits, (figure.value, -figure.value))):
                yield typed.start(), typed.end(), Cited(typed[0], "", figure)
