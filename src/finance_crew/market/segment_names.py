"""What a filing calls each part of a breakdown, and which part a typed name means."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import TypeVar

from finance_crew.finance.figures import By
from finance_crew.market.breakdowns import AXES, OWN_TAG, ROLE_AXES, Line, Members, members_of
from finance_crew.sources.inline_xbrl import InlineFact, InlineFiling

T = TypeVar("T")

#: Members of the standard taxonomies whose names do not read well.
STANDARD_LABELS = {
    "US": "United States",
    "NonUsMember": "Outside the US",
    "ProductAndServiceOtherMember": "Other",
    "AllOtherSegmentsMember": "All other segments",
    "CorporateNonSegmentMember": "Corporate",
    "IntersegmentEliminationMember": "Eliminations",
    "MaterialReconcilingItemsMember": "Reconciling items",
}
_FOOTNOTE_MARKS = re.compile(r"(\s*\((\d{1,2}|[a-z])\),?)+$|(?<=[a-z]) \d(,\d)*$|:$|\s*[®™]")
_TOTAL = re.compile(r"(?i)^(sub)?total\b\s*|\s+(total|segment)$")
#: What a column's heading says of its period and scale, beside a segment's name.
_PERIOD = re.compile(
    r"""(?:for\ the\ )?(?:\w+\ (?:months|weeks)|(?:fiscal\ )?(?:year|quarter)s?)\ ended
    |\w+\ quarter|as\ of/?|\b[a-z]{3,9}\.?\ \d\d?\b,?|(?:fiscal\ )?\b(?:19|20)\d\d\b
    |\([^()]*(?:million|thousand|unaudited)[^()]*\)""",
    re.IGNORECASE | re.VERBOSE,
)
#: Words that people put in or leave out of a segment's name.
_FILLERS = {"the", "and", "segment", "member", "total"}


def name_lines(filing: InlineFiling, lines: Sequence[Line], by: By) -> dict[Line, str]:
    """A different name for each line: "Grocery (Clubs)" where two segments sell groceries."""
    names = {line: _name(filing, line, lines, by) for line in lines}
    for qualify in (_qualified, _by_members):
        counts = Counter(name.casefold() for name in names.values())
        names = {
            line: qualify(filing, line, by, name) if counts[name.casefold()] > 1 else name
            for line, name in names.items()
        }
    return names


def _name(filing: InlineFiling, line: Line, lines: Sequence[Line], by: By) -> str:
    others = [other.members for other in lines if other is not line and not other.reconciles]
    beside = [own for own in others if not (own <= line.members or line.members <= own)]
    is_crossed = len(line.members) > 1 and not line.reconciles
    if is_crossed and all(any(member in own for own in beside) for member in line.members):
        # One cell of a grid, which neither its row nor its column names alone.
        return _qualified(filing, line, by, _own_member(filing, line, by))
    printed = None if line.pieces else _printed_name(filing, line)
    return _without_capitals(printed or _own_member(filing, line, by), line)


def enclosing_names(filing: InlineFiling, line: Line, by: By) -> list[str]:
    """The other members that a line is tagged with, such as the segment that a product is in."""
    return [_member_name(filing, line, member) for member in narrowest_first(line.members, by)[1:]]


def best_matches(typed: str, candidates: Mapping[T, Sequence[str]]) -> list[T]:
    """Those with a spelling that is the typed name, or else has its words, or else its letters."""
    words = name_words(typed.rpartition(":")[2])
    letters = "".join(words)
    tests = (
        lambda text: text.casefold() == typed.rpartition(":")[2].strip().casefold(),
        lambda text: "".join(name_words(text)) == letters,
        lambda text: set(words) <= set(name_words(text)),
        lambda text: len(letters) > 2 and letters in "".join(name_words(text)),
    )
    for test in tests if words else ():
        if found := [one for one, texts in candidates.items() if any(map(test, texts))]:
            return found
    return []


def name_words(text: str) -> list[str]:
    """A name's words, so that "U.S. & Canada" and UnitedStatesAndCanadaMember have the same."""
    spaced = _spaced(text) if text.endswith("Member") else text
    plain = re.sub(r"\bunited states\b|\busa\b", "us", re.sub(r"[.'\u2019]", "", spaced.casefold()))
    words = (re.sub(r"(?<=\w\w)s$", "", word) for word in re.findall(r"[^\W_]+", plain))
    return [word for word in words if word not in _FILLERS]


def _letters(text: str) -> str:
    return re.sub(r"and|[\W_]", "", text.casefold()).removesuffix("s")


def _spaced(member: str) -> str:
    stem = re.sub(r"(Segment)?(Member|Domain)$", "", member)
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])", " ", stem)
    return re.sub(r" (And|Of) ", lambda match: match[0].lower(), words)


def narrowest_first(members: Members, by: By) -> list[str]:
    """A line's members, starting with the one that it is named after."""

    def breadth(pair: tuple[str, str]) -> tuple[bool, bool, bool, str]:
        axis, member = pair
        is_outer = axis in AXES["segment"] and axis != "SubsegmentsAxis"
        return axis not in AXES[by] or is_outer, axis in ROLE_AXES, is_outer, member

    ordered = sorted(members, key=breadth)
    # A segment's reconciling item is not the segment.
    if ordered and ordered[0][0] in AXES["segment"]:
        ordered.sort(key=lambda pair: pair[0] not in ROLE_AXES)
    return [member for _, member in ordered]


def _printed_name(filing: InlineFiling, line: Line) -> str | None:
    """The label of a row or a column that holds this line and its pieces, and nothing else."""
    if any(axis == OWN_TAG for axis, _ in line.members):
        return _tidy(line.printings[0].row)
    tags = {fact.tag for fact in line.printings}
    found: list[str] = []
    headings: set[str] = set()
    for table in sorted(line.tables):
        labelled = list(_labelled(filing, table, tags))
        others = {text for fact, texts in labelled if _is_rival(fact, line) for text in texts}
        own = (text for fact, texts in labelled if fact in line.printings for text in texts)
        found += [text for text in own if others and text not in others]
        headings |= {_tidy(heading) for _, (_, _, heading) in labelled}
    # "Net sales" names the amount, and not the part.
    amounts = {_tidy(f.row).casefold() for f in filing.facts if f.tag in tags and not f.dimensions}
    names = [name for name in map(_tidy, found) if name and name.casefold() not in amounts]
    tagged = " ".join(sorted(_spaced(member) for _, member in line.members)).casefold()

    def merit(name: str) -> tuple[bool, float, bool]:
        likeness = SequenceMatcher(None, name.casefold(), tagged).ratio()
        # The heading above a row may only introduce it.
        return name not in headings or likeness > 0.5, likeness, not name.isupper()

    return max(names, key=merit, default=None)


def _is_rival(fact: InlineFact, line: Line) -> bool:
    """Whether a fact is of the company, or of another part in the same breakdown."""
    members = members_of(fact)
    is_alike = not members or line.reconciles or dict(members).keys() & dict(line.members).keys()
    return bool(is_alike) and not line.members <= members


def _labelled(
    filing: InlineFiling, table: int, tags: set[str]
) -> Iterator[tuple[InlineFact, list[str]]]:
    """A table's facts, each with its row's label, its column's, and the heading above its row."""
    found: list[tuple[InlineFact, str]] = []
    heading = ""
    for row in filing.tables[table].rows:
        heading = heading if row.facts else row.label
        found += [(fact, heading) for n in row.facts if (fact := filing.facts[n]).tag in tags]
    # Words that every column starts with are the table's heading.
    columns = [fact.column.split() for fact, _ in found]
    shared = len(list(takewhile(lambda words: len(set(words)) == 1, zip(*columns, strict=False))))
    for (fact, heading), column in zip(found, columns, strict=True):
        texts = (" ".join(column[shared:]), heading)
        yield fact, [fact.row, *(" ".join(_PERIOD.sub(" ", text).split()) for text in texts)]


def _own_member(filing: InlineFiling, line: Line, by: By) -> str:
    return _member_name(filing, line, narrowest_first(line.members, by)[0])


def _member_name(filing: InlineFiling, line: Line, member: str) -> str:
    """A member as the line's tables spell it, or else in its own words."""
    if member in STANDARD_LABELS:
        return STANDARD_LABELS[member]
    wanted = _letters(_spaced(member))
    tagged = (fact.table for fact in filing.facts if member in fact.dimensions.values())
    for number in dict.fromkeys((*sorted(line.tables), *tagged)):
        if number is None:
            continue
        table = filing.tables[number]
        for text in map(_tidy, [*(row.label for row in table.rows), *table.caption]):
            if _letters(re.sub(r"\(.*\)$", "", text)) == wanted:
                return text
    return _spaced(member)


def _without_capitals(name: str, line: Line) -> str:
    """A heading such as "NORTH AMERICA" in ordinary letters. Its members show the acronyms."""
    spaced = [_spaced(member) for _, member in line.members]
    tagged = {w.upper(): w for name in spaced for w in (*name.split(), name.replace(" ", ""))}

    def ordinary(word: re.Match[str]) -> str:
        return tagged.get(word[0]) or (word[0].capitalize() if len(word[0]) > 4 else word[0])

    return re.sub(r"\w+", ordinary, name) if name.isupper() and len(name) > 4 else name


def _qualified(filing: InlineFiling, line: Line, by: By, name: str) -> str:
    within = enclosing_names(filing, line, by)
    return f"{name} ({', '.join(within)})" if within else name


def _by_members(filing: InlineFiling, line: Line, by: By, name: str) -> str:
    return ", ".join(map(_spaced, narrowest_first(line.members, by)))


def _tidy(label: str) -> str:
    """A label without its footnote marks, or the "Total" of a subtotal."""
    text = _FOOTNOTE_MARKS.sub("", label).strip()
    name = _TOTAL.sub("", text)
    if not re.search(r"[^\W\d]", name):
        return ""
    return name[0].upper() + name[1:] if name != text and name.islower() else name
