"""Finding tables among a page's lines: their rows, their columns and the headings over each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, islice, pairwise
from statistics import median
from typing import NamedTuple

from finance_crew.tables.headings import read_scale, read_timing, statement_titled
from finance_crew.tables.layout import Line, Phrase

#: How many lines of text may part two rows of one table, and how many above it are its lead.
MAX_BETWEEN, MAX_LEAD = 5, 6
#: How many ways of sharing columns among the headings of one line are tried.
MAX_SHARINGS = 5000
_SIGN = r"(?:[A-Z]{0,2}\$|[\u20ac\u00a3\u00a5\u20b9\u20a9])"
_DASH = r"[-\u2012-\u2015\u2212]"
_AMOUNT = re.compile(
    rf"(?P<before>(?:{_SIGN}|[(+ ]|{_DASH}(?= ?{_SIGN}? ?[\d.]))*)"
    rf"(?:(?P<digits>(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?|\.\d+)|{_DASH}{{1,3}})"
    r"(?P<after>(?: ?(?:[)%x]|pts?\b\.?|ppts?\b|bps\b))*)(?: ?(?:\(\w\)|[*\u2020\u2021]+))*"
)
_BLANK = re.compile(r"(?i)n/?[am]|n\.[am]\.|\*+|\([a-z]\)")
_FOOTNOTE = re.compile(r"(?i)(\s*(\((\d\d?|[a-z])\)|\(notes? [^()]*\)|[*\u2020\u2021]+),?)+(?=:?$)")
_NO_SECTION = re.compile(r"(?i)commitments and contingencies|\d+$")
_UNFINISHED = re.compile(r"(?i)(\b(and|or|of|to|for|from|in|on|by|the|with|before)|[,-])$|\([^)]*$")


class Amount(NamedTuple):
    """A number as it is printed, before any scale. A dash is zero."""

    place: Phrase
    value: Decimal
    #: What stands before and after the digits: `$`, `%`, `pts`.
    prefix: str
    suffix: str
    is_dash: bool

    @property
    def decimals(self) -> int:
        return -int(self.value.as_tuple().exponent)


@dataclass(eq=False)
class Row:
    page: int
    label: str
    indent: float
    printed: list[Amount]
    #: The line on which its amounts stand.
    line: Line
    #: The lines of text between it and the row before.
    above: list[Phrase] = field(default_factory=list)
    #: The headings that it stands under, outermost first.
    sections: tuple[str, ...] = ()
    #: By the column's position.
    amounts: dict[int, Amount] = field(default_factory=dict)


@dataclass(eq=False)
class Grid:
    """One printed table."""

    #: The lines above its headings: a title, a caption, or the sentence that introduces it.
    lead: list[str]
    #: Headings that belong to no one column, such as those over the rows' labels.
    stub: list[str]
    #: Each column's headings, from the top.
    columns: list[list[str]]
    rows: list[Row]

    def place(self, row: Row, position: int) -> str:
        """A cell's row and column, as a figure's source names them."""
        return f"{row.label} | {' '.join(self.columns[position])}"


def find_grids(lines: Sequence[Line]) -> Iterator[Grid]:
    """Every table that has headings of its own. Rows with none over them cannot be read."""
    lead: list[Line] = []
    head: list[Line] = []
    rows: list[Row] = []
    between: list[Line] = []
    for line in lines:
        if not (row := _read_row(line)):
            between.append(line)
            continue
        margin = min([row.indent, *(other.indent for other in rows[-5:])])
        start, end = _find_head(between, margin, row)
        if start < end or _is_interrupted(between, rows, row, line.is_ruled):
            if head and rows:
                yield _grid(lead, head, rows)
            lead, head, rows = between[:start][-MAX_LEAD:], between[start:end], []
            between = between[end:]
        texts = (text for text in between if not _NO_SECTION.match(text.text))
        row.above = [text.phrases[0]._replace(text=text.text) for text in texts]
        rows.append(row)
        between = []
    if head and rows:
        yield _grid(lead, head, rows)


def read_amount(phrase: Phrase) -> Amount | None:
    """Read `$(1,234.5)`, `12 %` or a dash, with any footnote mark after it."""
    if len(phrase.text) > 40 or not (match := _AMOUNT.fullmatch(phrase.text)):
        return None
    value = Decimal((match["digits"] or "0").replace(",", ""))
    is_negative = re.search(rf"\(|{_DASH}", match["before"])
    prefix, suffix = re.sub(rf"[(+ ]|{_DASH}", "", match["before"]), match["after"]
    suffix = re.sub(r"[ ).]", "", suffix)
    return Amount(phrase, -value if is_negative else value, prefix, suffix, not match["digits"])


def _read_row(line: Line) -> Row | None:
    """A line as a label with amounts, unless it is text or a heading of years."""
    phrases = _with_signs_joined(line)
    first = phrases[0]
    # A year may be a row's label, and a mark starts a footnote.
    is_label = not read_amount(first) or re.fullmatch(r"\d{4}|\(\d\)", first.text)
    rest = phrases[1:] if is_label else phrases
    amounts = [amount for phrase in rest if (amount := read_amount(phrase))]
    is_page_number = re.fullmatch(r"\d{1,3}", line.text)
    if not amounts or is_page_number or _are_years(amounts):
        return None
    start = amounts[0].place.left
    words = [p.text for p in phrases if p.left < start and not _BLANK.fullmatch(p.text)]
    if sum(len(p.text) for p in rest if p.left > start and not read_amount(p)) > 40:
        return None
    return Row(line.page, " ".join(words), first.left, amounts, line)


def _are_years(amounts: Sequence[Amount]) -> bool:
    texts = [_FOOTNOTE.sub("", amount.place.text) for amount in amounts]
    texts = [text for text in texts if text]
    if not texts or not all(re.fullmatch(r"(19|20)\d\d", text) for text in texts):
        return False
    return all(b - a <= 5 for a, b in pairwise(sorted(map(int, texts))))


def _with_signs_joined(line: Line) -> list[Phrase]:
    """Currency signs, brackets and percent signs stand apart from their numbers, or by others."""
    joined: list[Phrase] = []
    opening = ""
    for phrase in (part for whole in line.phrases for part in _split(whole, line.is_ruled)):
        if re.fullmatch(rf"(?:{_SIGN}|[( ])+", phrase.text):
            opening += phrase.text
        elif joined and re.fullmatch(r"[)% ]+|pts?|bps", phrase.text) and read_amount(joined[-1]):
            joined[-1] = joined[-1]._replace(text=joined[-1].text + phrase.text)
        else:
            joined.append(phrase._replace(text=opening + phrase.text))
            opening = ""
    return joined or list(line.phrases)


def _split(phrase: Phrase, is_ruled: bool) -> Iterator[Phrase]:
    """Part numbers that are set close together, and a label from its dots or the next `$`."""
    text = re.sub(r"( ?\.){3,}", lambda dots: " " * len(dots[0]), phrase.text)
    words = list(re.finditer(r"\S+", text))
    is_numbers = all(re.fullmatch(rf"(?:{_SIGN}|[\d.,()%]|{_DASH})+", word[0]) for word in words)
    is_range = re.search(rf"\d%? {_DASH} \d", text)
    if is_ruled or is_range or not is_numbers:
        words = list(re.finditer(r"\S.*?(?=   | \$$|$)", text.rstrip()))
    width = (phrase.right - phrase.left) / len(text)
    if len(words) == 1 or is_ruled:
        yield phrase._replace(text=" ".join(text.split()))
        return
    for word in words:
        yield Phrase(word[0], phrase.left + word.start() * width, phrase.left + word.end() * width)


def _over_amounts(phrase: Phrase, margin: float, first: Phrase, is_ruled: bool) -> bool:
    """Whether a phrase stands over a table's numbers, and not over its labels."""
    if is_ruled:
        return phrase.right > first.left and phrase.left > min(margin + 500, first.left - 500)
    width = first.left - margin
    return phrase.left > margin + width / 3 and phrase.right > first.left - min(width / 8, 12)


def _find_head(between: Sequence[Line], margin: float, row: Row) -> tuple[int, int]:
    """Where the headings start and end among the lines of text before a row."""
    first = row.printed[0].place

    def is_heading(line: Line) -> bool:
        over = [p for p in line.phrases if _over_amounts(p, margin, first, line.is_ruled)]
        is_text = all(_BLANK.fullmatch(p.text) or len(p.text) > 90 for p in over)
        return not is_text and not statement_titled(line.text)

    def is_stub(line: Line) -> bool:
        return line.phrases[-1].right < first.left and not statement_titled(line.text)

    nearby = range(max(len(between) - MAX_BETWEEN - 1, 0), len(between))
    if not row.label and not between:
        return 0, 0
    last = next((n for n in reversed(nearby) if is_heading(between[n])), None)
    if last is None or any(_is_prose(line, first) for line in between[last + 1 :]):
        return len(between), len(between)
    start = last
    while start:
        if is_heading(between[start - 1]):
            start -= 1
        elif start > 1 and is_stub(between[start - 1]) and is_heading(between[start - 2]):
            start -= 2
        else:
            break
    return start, last + 1


def _is_prose(line: Line, first: Phrase) -> bool:
    reach = line.phrases[-1].right
    return reach == float("inf") if line.is_ruled else reach > first.right


def _is_interrupted(between: Sequence[Line], rows: Sequence[Row], row: Row, is_ruled: bool) -> bool:
    """Whether the text before a row parts it from the rows above."""
    if not rows or len(between) > MAX_BETWEEN:
        return True
    if rows[-1].page != row.page:
        # A grid goes on over the page in the very same columns, with no more than a section's name.
        edges = ({amount.place.right for amount in each.printed} for each in (rows[-1], row))
        has_text = any(not (line.text.isdigit() or line.text.endswith(":")) for line in between)
        return has_text or not is_ruled or next(edges) != next(edges) or len(between) > 2
    last = max((row.printed[-1].place for row in rows), key=lambda place: place.right)
    return any(_is_prose(text, last._replace(right=last.left)) for text in between)


def _grid(lead: Sequence[Line], head: Sequence[Line], rows: list[Row]) -> Grid:
    _join_wrapped_labels(rows)
    places = _column_places(rows, head)
    for row in rows:
        for position, place in enumerate(places):
            inside = [amount for amount in row.printed if amount.place.overlaps(place)]
            if len(inside) == 1:
                row.amounts[position] = inside[0]
    _assign_sections(rows)
    grid = Grid([line.text for line in lead], [], [[] for _ in places], rows)
    margin = min(row.indent for row in rows)
    for line in reversed(head if places else ()):
        first = places[0] if line.is_ruled else _with_margins(places)[0]
        over = [
            phrase
            for phrase in line.phrases
            if _over_amounts(phrase, margin, places[0], line.is_ruled) or phrase.left > first.left
        ]
        grid.stub[:0] = [phrase.text for phrase in line.phrases if phrase not in over]
        _place_headings(grid, over, places, line.is_ruled)
    return grid


def _join_wrapped_labels(rows: Sequence[Row]) -> None:
    for before, row in zip([None, *rows], rows, strict=False):
        # No heading starts in lower case, or ends with the sign of its numbers.
        is_rest = row.above and (row.above[0].text[0].islower() or row.above[0].text.endswith(" %"))
        if before and is_rest and row.label[:1].isupper():
            before.label += f" {row.above.pop(0).text}"
        while row.above and not row.above[-1].text.endswith(":"):
            starts_late = not row.label or re.match(r"\(?[a-z]+\b", row.label)
            if not (starts_late or _UNFINISHED.search(row.above[-1].text)):
                break
            start = row.above.pop()
            row.label, row.indent = f"{start.text} {row.label}".strip(), start.left
    for row in rows:
        for n in reversed(range(1, len(row.above))):
            if row.above[n].text[0].islower():
                rest = row.above.pop(n)
                row.above[n - 1] = row.above[n - 1]._replace(
                    text=f"{row.above[n - 1].text} {rest.text}"
                )
        row.label = _FOOTNOTE.sub("", row.label).strip(" :")


def _column_places(rows: Sequence[Row], head: Sequence[Line]) -> list[Phrase]:
    """The stretches of the page that numbers fill, less those that hold only footnote marks."""
    groups: list[list[Phrase]] = []
    printed = (a.place for row in rows if row.label or len(row.printed) > 1 for a in row.printed)
    for place in sorted(printed, key=lambda place: place.left):
        if groups and place.left < max(other.right for other in groups[-1]):
            groups[-1].append(place)
        else:
            groups.append([place])
    places = []
    for group in groups:
        place = Phrase("", group[0].left, max(other.right for other in group))
        is_marks = all(re.fullmatch(rf"\(\d\)|{_DASH}+", other.text) for other in group)
        if not is_marks or any(place.overlaps(phrase) for phrase in head[-1].phrases):
            places.append(place)
    return places


def _assign_sections(rows: Sequence[Row]) -> None:
    """A section lasts until its total, its indent's end, or the next heading as far left."""
    sections: list[Phrase] = []
    indented: set[Phrase] = set()
    for row in rows:
        if row.above:
            sections = [s for s in sections if s.left < row.above[0].left - 1] + row.above
        while row.label and sections and sections[-1] in indented:
            if row.indent > sections[-1].left + 1 or row.above:
                break
            sections.pop()
        indented |= {section for section in sections if row.indent > section.left + 1}
        row.sections = tuple(_FOOTNOTE.sub("", s.text).strip(" :") for s in sections)
        is_total = not row.label or row.label.lower().startswith("total")
        if is_total and sections and not read_timing(sections[-1].text)[0].year:
            sections.pop()


def _place_headings(
    grid: Grid, phrases: Sequence[Phrase], places: Sequence[Phrase], is_ruled: bool
) -> None:
    """Put one line's headings over their columns, above those of the lines below."""
    if not phrases:
        return
    if len(phrases) == 1 and (read_scale(phrases[0].text) or _is_timing(phrases[0])):
        grid.stub.insert(0, phrases[0].text)
        if len(places) > 1 and read_scale(phrases[0].text):
            return
    if is_ruled:
        spans = [[n for n, place in enumerate(places) if place.overlaps(p)] for p in phrases]
        if len(spans[0]) == len(places) > 1 and not _is_timing(phrases[0]):
            grid.stub.insert(0, phrases[0].text)  # Over every column, it is a title.
            return
        # A sheet keeps a merged heading in the first of its cells.
        is_unmerged = all(len(span) == 1 for span in spans)
        spans = (is_unmerged and _by_repetition(grid, phrases, places)) or spans
    else:
        widths = _with_margins(places)
        spans = (
            _by_repetition(grid, phrases, widths)
            or _by_centring(grid, phrases, widths)
            or [_under(phrase, widths) for phrase in phrases]
        )
    for phrase, span in reversed(list(zip(phrases, spans, strict=True))):
        for position in span:
            grid.columns[position].insert(0, _FOOTNOTE.sub("", phrase.text))


def _is_timing(phrase: Phrase) -> bool:
    timing, rest = read_timing(phrase.text)
    return timing.is_stated and not rest


def _may_span(phrases: Sequence[Phrase]) -> bool:
    """Words that come twice on a line are the first lines of single columns' headings."""
    names = [phrase.text for phrase in phrases if not _is_timing(phrase)]
    return len(set(names)) == len(names)


def _with_margins(places: Sequence[Phrase]) -> list[Phrase]:
    """Each column with the space to its left, since numbers are set to the right."""
    pitches = [b.right - a.right for a, b in pairwise(places)]
    pitch = median(pitches) if pitches else 2 * (places[0].right - places[0].left)
    edges = [min(places[0].left, places[0].right - pitch), *(place.right for place in places)]
    inset = min(pitch / 20, 4)
    return [Phrase("", left + 2 * inset, right + inset) for left, right in pairwise(edges)]


def _under(phrase: Phrase, widths: Sequence[Phrase]) -> list[int]:
    """The columns that hold a good part of a heading, or that lie mostly under it."""
    return [
        position
        for position, column in enumerate(widths)
        if min(column.right, phrase.right) - max(column.left, phrase.left)
        > 0.3 * min(column.right - column.left, phrase.right - phrase.left)
    ]


def _by_repetition(
    grid: Grid, phrases: Sequence[Phrase], widths: Sequence[Phrase]
) -> list[list[int]] | None:
    """Where the headings below start over, as `2024 2023 2024 2023` do, each run has one above."""
    if not _may_span(phrases):
        return None
    runs: list[list[int]] = [[]]
    for position, headings in enumerate(grid.columns):
        if headings and headings == grid.columns[0] and runs[-1]:
            runs.append([])
        runs[-1].append(position)
    if len(runs) != len(phrases) or len(runs) == 1 or len(runs[-1]) > len(runs[0]):
        return None
    for phrase, run in zip(phrases, runs, strict=True):
        if not widths[run[0]].left <= phrase.middle <= widths[run[-1]].right:
            return None
    return runs


def _by_centring(
    grid: Grid, phrases: Sequence[Phrase], widths: Sequence[Phrase]
) -> list[list[int]] | None:
    """Share all the columns among the headings, if each is then centred over its own."""
    is_repeated = len(set(map(tuple, grid.columns))) < len(grid.columns)
    is_spanning = any(map(_is_timing, phrases)) or (is_repeated and len(phrases) > 1)
    is_spanning = is_spanning and _may_span(phrases)
    if not (is_spanning and all(grid.columns) and len(phrases) < len(widths)):
        return None
    pitch = min(column.right - column.left for column in widths)
    cuts = combinations(range(1, len(widths)), len(phrases) - 1)
    for cut in islice(cuts, MAX_SHARINGS):
        runs = [list(range(a, b)) for a, b in pairwise((0, *cut, len(widths)))]
        middles = [(widths[run[0]].left + widths[run[-1]].right) / 2 for run in runs]
        if all(abs(p.middle - m) < pitch / 4 for p, m in zip(phrases, middles, strict=True)):
            return runs
    return None
