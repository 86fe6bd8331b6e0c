"""The times in a phrase: when its value holds, and what that is compared with."""

from collections.abc import Sequence

from finance_crew.evidence.reading.phrases import Phrase
from finance_crew.evidence.reading.tokens import Token
from finance_crew.evidence.reading.vocabulary import MOVES
from finance_crew.language.times import When, is_comparison


def times_of(phrase: Phrase) -> tuple[When | None, When | None]:
    tokens = phrase.tokens
    implied: When | None = None
    own: list[When] = []
    base: list[When] = []
    for index, token in enumerate(tokens):
        if not token.when:
            continue
        if is_comparison(token.text):
            implied = token.when
        elif phrase.is_against or (phrase.is_base and index > phrase.at):
            base.append(token.when)
        else:
            (base if _is_start(tokens, index) else own).append(token.when)
    when = _merged(own)
    if when and when.quarters_back > 0 and _is_compared_with_before(phrase):
        return None, when
    return when, _merged(base) or implied


def _is_compared_with_before(phrase: Phrase) -> bool:
    """ "Up 2% on the prior year" is this year's change."""
    moved = any(token.word in MOVES for token in phrase.before)
    return moved and any(t.when and t.when.quarters_back for t in phrase.after)


def _is_start(tokens: Sequence[Token], index: int) -> bool:
    """Whether a time is where a change starts: "since 2021", "2021 to 2025"."""
    when = tokens[index].when
    assert when
    skipped = ("the", "that", "end", "of", "year-end", "fiscal", "ended", "in")
    earlier = (t for t in reversed(tokens[max(0, index - 6) : index]) if t.word not in skipped)
    previous = next((t.word for t in earlier if not (t.when and not t.when.anchored)), "")
    following = tokens[index + 1 : index + 3]
    spanning = len(following) == 2 and following[0].word in ("to", "through", "-", "\u2013")
    if spanning and following[1].when:
        return True
    if previous == "on" and when.period:  # "Up 2% on 2023"
        return any(token.is_value for token in tokens[:index])
    return previous in ("from", "since", "between") or (previous == "over" and when.anchored)


def _merged(times: Sequence[When]) -> When | None:
    """ "The quarter ended June 28, 2025" is one time. Of two periods the later named counts."""
    if not times:
        return None
    periods = [when for when in times if when.period]
    merged = periods[-1] if periods else next((w for w in times if w.anchored), times[0])
    for when in times:
        if when is not merged and not when.anchored:
            keeps_quarter = when.kind == "year" and merged.period and merged.period.kind != "year"
            merged = merged if keeps_quarter else when.within(merged)
    return merged
