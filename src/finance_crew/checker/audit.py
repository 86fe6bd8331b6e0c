"""Which of a draft's sentences code cannot vouch for, and the evidence that each rests on."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from finance_crew.checker.citations import judge_sentence
from finance_crew.checker.claims import measure_of
from finance_crew.checker.ledger_index import LedgerIndex
from finance_crew.checker.prose import Statement, statements
from finance_crew.checker.tokens import (
    COMPARATIVES,
    FLAT,
    MOVES,
    OUTDOING,
    SIGNS,
    SUPERLATIVES,
    Token,
    tokenize,
)
from finance_crew.evidence import CITATION, Ledger
from finance_crew.finance.display import show
from finance_crew.text.sentences import pieces, unstyled
from finance_crew.text.words import stems

#: Words that join figures to their names, and can state nothing by themselves.
_CONNECTING = frozenset(
    """a an the its their it and of in for at to from by on with as than while was were is are had
    has have reported posted stood came against versus vs compared respectively about fiscal year
    quarter company metric period""".split()
) | {"per share"}
#: Each of these makes a claim that the checker judges.
_COMPARING = frozenset().union(MOVES, COMPARATIVES, OUTDOING, SUPERLATIVES, SIGNS, FLAT)


@dataclass(frozen=True, slots=True)
class Sentence:
    """`draft[start:end]`, which says more than code has verified."""

    start: int
    end: int
    #: As the reader would get it, with its values. A table's row follows its header.
    text: str
    #: The ids of the evidence that it cites, or whose numbers it types.
    cited: tuple[str, ...]
    #: The ids of what it may compare or sum up without citing it, the likeliest first.
    related: tuple[str, ...]


def sentences_to_audit(draft: str, ledger: Ledger, question: str) -> list[Sentence]:
    """Every sentence, heading and row that is more than verified figures and their names."""
    index, header, found = LedgerIndex(ledger), "", []
    lexicon = index.lexicon()
    # A small model retells passages without citing them, and its report then prints them all.
    uncited = {} if CITATION.search(draft) else ledger.passages
    passage_words = {id: stems(passage.text) for id, passage in uncited.items()}
    for statement in statements(draft, lexicon, index.topic_of(question)):
        piece = statement.piece
        tokens = statement.tokens or tokenize(statement.text, lexicon, title=True)
        verdicts = [verdict for _, verdict in judge_sentence(statement, index)]
        header = statement.text if piece.role == "header" else header
        is_verified = all(verdict.outcome == "supported" for verdict in verdicts)
        if is_verified and _is_only_figures(statement, tokens):
            continue
        matched = (index.id_of(v.figure) for v in verdicts if v.figure and v.outcome == "supported")
        cited = _unique([*CITATION.findall(statement.text), *matched])
        text = f"{header} {statement.text}" if piece.role == "row" else statement.text
        retold = _paraphrased(statement.text, passage_words)
        related = (*retold, *_related(draft, statement, tokens, cited, index))
        found.append(Sentence(piece.start, piece.end, _with_values(text, index), cited, related))
    return found


def marked(draft: str, sentences: Collection[str], mark: str) -> str:
    """The draft with `mark` at the end of each of these sentences, inside its full stop or row."""
    for piece in reversed(list(pieces(draft))):
        if (text := draft[piece.start : piece.end]) in sentences:
            end = piece.start + len(text.rstrip(" .:|*"))
            draft = draft[:end] + mark + draft[end:]
    return draft


def _is_only_figures(statement: Statement, tokens: Sequence[Token]) -> bool:
    """Whether each of its words belongs to a claim that the checker has read."""
    claims = statement.claims
    words = [token.word for token in tokens if token.word[:1].isalnum()]
    others = [word for word in words if word not in _CONNECTING]
    comparisons = sum(bool(c.direction) + bool(c.rank) + bool(c.sign) for c in claims)
    if not _COMPARING.issuperset(others) or len(others) > comparisons:
        return False
    if re.search(r"\{\s*P", statement.text) or any(t.company and not t.company.id for t in tokens):
        return False
    if not claims or statement.piece.role == "row":
        return statement.piece.role in ("heading", "header", "row")
    subjects = [subject for claim in claims for subject in (claim.subject, claim.base) if subject]
    companies = {s.company for s in subjects} | {r for c in claims if c.rank for r in c.rank.rivals}
    metrics = {subject.measure.metric for subject in subjects if subject.measure}
    return (
        {token.company for token in tokens if token.company} <= companies
        and {token.measure.metric for token in tokens if token.measure} <= metrics
        and {token.segment for token in tokens if token.segment} <= {s.segment for s in subjects}
    )


def _related(
    draft: str,
    statement: Statement,
    tokens: Sequence[Token],
    cited: Sequence[str],
    index: LedgerIndex,
) -> tuple[str, ...]:
    """A comparison rests on its metric's other figures, and a summary on what the draft cites."""
    own = [index.figures[id] for id in cited if id in index.figures]
    metrics = {token.measure.metric for token in tokens if token.measure}
    in_own = {measure_of(figure.metric).metric for figure in own}
    compares = any(token.word in _COMPARING for token in tokens)
    metrics = metrics | in_own if compares else metrics - in_own
    companies = {t.company.id for t in tokens if t.company} | {figure.company for figure in own}
    alike = [id for id, f in index.figures.items() if measure_of(f.metric).metric in metrics]
    alike.sort(key=lambda id: index.figures[id].period_end, reverse=True)
    alike.sort(key=lambda id: index.figures[id].company not in companies)
    if CITATION.search(statement.text):
        return _unique(alike if own or compares else (), without=cited)
    start, end = statement.piece.start, statement.piece.end
    paragraph = draft[:start].rpartition("\n\n")[2] + draft[end:].partition("\n\n")[0]
    nearby = [*CITATION.findall(paragraph), *alike, *CITATION.findall(draft)]
    return _unique(nearby, without=cited)


def _paraphrased(text: str, passage_words: Mapping[str, set[str]]) -> tuple[str, ...]:
    """The passage that has most of these words, if any has more than half."""
    own = stems(text)
    shared = {id: len(own & words) for id, words in passage_words.items()}
    closest = max(shared, key=shared.__getitem__, default=None)
    return (closest,) if closest and 2 * shared[closest] > len(own) else ()


def _with_values(text: str, index: LedgerIndex) -> str:
    def value(citation: re.Match[str]) -> str:
        figure = index.figures.get(citation[1])
        return show(figure, short=True) if figure else ""

    return unstyled(CITATION.sub(value, text)).replace(" .", ".")


def _unique(ids: Iterable[str | None], without: Collection[str] = ()) -> tuple[str, ...]:
    return tuple(id for id in dict.fromkeys(ids) if id and id not in without)
