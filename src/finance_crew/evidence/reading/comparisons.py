"""One company against another, where the words imply the metric or name none at all."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from finance_crew.evidence.claims import Claim, Subject
from finance_crew.evidence.measures import measure_of
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.topic import Reading
from finance_crew.evidence.reading.vocabulary import IMPLIED, OUTDOING

_ALIKE = ("matched", "matches", "similar", "equal", "equals", "equaled", "equalled")
_RIVALS = ("peer", "peers", "rival", "rivals", "competitor", "competitors")
#: "Rather than Ford" and "ends later than Ford's" compare no figures.
_NO_DEGREE = ("rather", "other", "earlier", "later")


def implied(claim: Claim, tokens: Sequence[Token]) -> Claim | None:
    """The claim about what "outearned" or "more profitable" means. Any one meaning may back it."""
    words = " ".join(token.text for token in tokens).lower()
    metrics = next((names for pattern, names in IMPLIED if pattern.search(words)), None)
    if not metrics:
        return None
    measure, *others = map(measure_of, metrics)
    doubt = "it does not name the metric" if others else None
    return replace(claim.measuring(measure), alternatives=tuple(others), doubt=doubt)


def unread_comparisons(tokens: Sequence[Token], found: Sequence[Reading]) -> Iterator[Claim]:
    """ "Cheaper than Delta" asserts something of the figures, though it is not known what."""
    own = found[0].subject.company
    if not own or tokens[-1].word == "?" or any(token.is_value for token in tokens):
        return
    for index, token in enumerate(tokens):
        skipped = ("that", "those", "of", "to", "its", "the", "does", "did", "is", "was")
        other = next((t for t in tokens[index + 1 : index + 5] if t.word not in skipped), None)
        is_rival = other and (other.company not in (None, own) or other.word in _RIVALS)
        if other and is_rival and _compares(token.word, tokens[max(0, index - 5) : index]):
            why = "it compares companies by no metric that is held"
            yield Claim(f"{token.text} {other.text}", Subject(own), obstacle=why)
            return


def _compares(word: str, before: Sequence[Token]) -> bool:
    earlier = [token.word for token in before]
    if word == "as":
        degree = earlier[-2:-1] == ["as"] or earlier[-3:-1] in (["as", "much"], ["as", "many"])
        return "same" in earlier or (degree and earlier[-1] != "well")
    if word in _ALIKE or (word == "with" and earlier[-1:] in (["line"], ["par"])):
        return any(token.measure for token in before)
    if word == "than":
        return not any(word in _NO_DEGREE for word in earlier)
    return word in OUTDOING or bool(re.fullmatch(r"out-?[a-z]{3,}(ed|s)", word))
