"""What the phrases of a sentence lend each other: the base of a comparison, and a time."""

from collections.abc import Sequence
from dataclasses import replace

from finance_crew.evidence.reading.phrases import CLAUSES
from finance_crew.evidence.reading.topic import Reading
from finance_crew.language.times import When


def link_bases(found: Sequence[Reading]) -> None:
    """A base belongs to the phrases just before it, and to a "to ..." after it."""
    waiting: list[Reading] = []
    for index, reading in enumerate(found):
        sense = reading.sense
        if not sense.phrase.is_base:
            fresh = sense.term or sense.company or sense.segment or sense.phrase.lead in CLAUSES
            waiting = [reading] if fresh and sense.phrase.lead != "to" else [*waiting, reading]
            previous = found[index - 1] if index else None
            follows = sense.phrase.lead == "to" or index == 1
            if previous and previous.sense.phrase.is_base and follows:
                reading.base = previous
            elif previous and sense.is_change and not fresh and not sense.when:
                # "From $4M to $5M, a rise of 25%"
                is_from = previous.sense.phrase.is_base and not previous.sense.company
                reading.base = previous if is_from else previous.base
            continue
        if sense.phrase.is_against or not (sense.term or sense.company):
            for earlier in waiting:
                earlier.base = earlier.base or reading
        waiting = []


def date_readings(found: Sequence[Reading], topic: When) -> None:
    """Give each reading its time: its own, or else a neighbour's, or else the topic's."""
    last = replace(topic, carried=True)
    stated = False
    for index, reading in enumerate(found):
        own = reading.sense.when or _time_ahead(found, index, stated)
        when = own.within(last) if own else last
        if own and not reading.sense.phrase.is_aside:
            last, stated = when, True
        reading.subject = replace(reading.subject, when=when)
    mains = {id(reading.base): reading for reading in reversed(found) if reading.base}
    for index, reading in enumerate(found):
        if reading.sense.phrase.is_base:
            _date_base(reading, mains.get(id(reading)) or found[max(0, index - 1)])


def _time_ahead(found: Sequence[Reading], index: int, stated: bool) -> When | None:
    """A time that comes later: always after "to", and otherwise if none came before."""
    for ahead in found[index + 1 : index + 8]:
        sense, phrase = ahead.sense, ahead.sense.phrase
        if phrase.is_aside:
            continue
        goes_on = (
            phrase.is_base or phrase.lead in ("to", "or") or (not phrase.value and not sense.term)
        )
        if phrase.lead in CLAUSES or (stated and not goes_on):
            return None
        if sense.when and not sense.when.quarters_back:
            return sense.when
        other = sense.company not in (None, found[index].subject.company) or sense.term
        if not stated and phrase.is_against and other and sense.base_when:
            return replace(sense.base_when, carried=bool(phrase.value))
    return None


def _date_base(base: Reading, main: Reading) -> None:
    now, then = main.subject, base.subject
    if named := base.sense.base_when or main.sense.base_when:
        when = named.within(now.when)
    elif (then.company, then.measure, then.segment) != (now.company, now.measure, now.segment):
        when = now.when
    else:
        when = replace(now.when.back(4), carried=True)
    base.subject = replace(then, when=when)
