"""Cutting a document into blocks to search, by page and section, and passages to quote."""

import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from finance_crew.text.sentences import find_sentences

#: The ledger cuts a longer passage short.
MAX_PASSAGE = 400
#: A longer line is prose, and not a heading or the head of a table.
SHORT_LINE = 100
_HEADING = re.compile(r"#+ .*\w.*|[a-z]?[A-Z][^\W\d]*(,? ([A-Z][^\W\d]*|and|of|by|the|&)){0,6}")
_YEAR = re.compile(r"\b20\d\d\b")
_ROW = re.compile(r"[\d\u2014][)%]* [$(]* ?[\d.,\u2014]+ ?[)%]*$")
_BULLET = re.compile(r"[-*\u2022\u25aa\u25cf\u25e6] ?\w|\(?\d{1,2}[.)] \w")
#: A printed page stays whole. Text without pages is searched in smaller pieces.
MAX_PAGE, MAX_PIECE = 8000, 1500
RISKS, DISCUSSION, FINANCIALS = "Risk Factors", "MD&A", "Financial Statements"
BUSINESS = "Business"
#: Forms number their items differently, so a section is known by its title.
SECTIONS = {
    RISKS: r"risk ?factors?|risks?$",
    DISCUSSION: r"management.{0,2} discussion|md ?(&|and)? ?a\b|operating and financial review",
    "Market Risk": r"(quantitative and qualitative.*)?market risk",
    BUSINESS: r"business$|business overview|description of business|information on the company",
    "Legal Proceedings": r"legal|litigation",
    "Cybersecurity": r"cyber",
    "Properties": r"propert",
    FINANCIALS: r"(condensed |consolidated |unaudited )*financial statements|notes",
    "Controls and Procedures": r"controls",
}
_ITEMS = dict(zip("1A 7 7A 1 3 1C 2 8 9A".split(), SECTIONS, strict=True))
#: Each statement's title, and a line that it is sure to have.
STATEMENTS = {
    "income": (
        r"statements? of (consolidated )?(income|operations|earnings|profit or loss|loss)"
        r"|(income|earnings|p&l|profit (and|&) loss) (statements?|account)|\bp&l\b",
        r"tax",
    ),
    "balance": (r"balance sheets?|financial (position|condition)", r"total (\w+ )?assets"),
    "cash_flow": (
        r"statements? of (consolidated )?cash ?flows?|cash ?flows? statements?",
        r"operating activities|financing",
    ),
}
ITEM = re.compile(
    r"(?:part [iv]+\W+)?item (\d\.\d\d|\d{1,2}[a-k]?)\b(?:\W+(?=(?-i:[A-Z]))(.{3,130})|\W*)", re.I
)
#: Many reports put these after their last item, under a heading with no number.
_UNNUMBERED = re.compile(
    r"(?:[a-d]\. )?(risk factors|management.s discussion and analysis(?: of [a-z ]+)?"
    r"|notes to (?:the )?(?:condensed )?consolidated financial statements)",
    re.IGNORECASE,
)
_MARKDOWN_HEADING = re.compile(r"#{1,6} (.+)")
_AMOUNT = re.compile(r"\d[\d,.]{2,}\W*$", re.MULTILINE)
#: A statement's title on a line of its own, and not in a sentence that refers to it.
_TITLE = (
    r"(?!.*\b(in|on|to|from) (the |our )?(condensed|consolidated))"
    r"(.*\b(consolidated|condensed|combined|group|interim) )?"
    r"(statements? of )?({})( and [\w ()]+)?( ?[(-].*| (for|as of|at) .*)?"
)
_MIN_ROWS = 8


@dataclass(frozen=True, slots=True)
class Block:
    """What is searched: a page, or the part of one that lies in one section."""

    page: int
    text: str
    section: str | None = None
    #: The keys of `STATEMENTS` that it sets out.
    statements: tuple[str, ...] = ()


def split_blocks(pages: Sequence[str], is_filing: bool) -> Iterator[Block]:
    """Cut pages at each section: a filing's items, or another document's headings."""
    section = None
    limit = MAX_PAGE if len(pages) > 1 else MAX_PIECE
    for number, page in enumerate(pages, start=1):
        lines = page.splitlines()
        starts = _section_starts(lines, section) if is_filing else _markdown_headings(lines)
        edges = sorted({0, *starts, len(lines)})
        for start, end in itertools.pairwise(edges):
            section = starts.get(start, section)
            if all(_MARKDOWN_HEADING.match(line) for line in lines[start:end] if line):
                continue
            for text in packed(lines[start:end], limit):
                if re.search(r"\w", text):
                    yield Block(number, text, section, _statements(text))


def section_asked(text: str) -> str | None:
    """A section by its name, or by its item's number in a 10-K."""
    if item := re.match(r"(?i)\s*(?:item\s*)?(\d\.\d\d|\d{1,2}[a-c]?)\b\W*(.*)", text):
        number = item[1].upper()
        return section_named(item[2]) or _ITEMS.get(number, f"Item {number}")
    return section_named(text)


def section_named(title: str) -> str | None:
    """The usual name of a section, from its title or from what people call it."""
    title = title.strip(" .").replace("_", " ")
    return next((name for name, words in SECTIONS.items() if re.match(words, title, re.I)), None)


def _section_starts(lines: Sequence[str], section: str | None) -> dict[int, str]:
    starts = {}
    listed = 0
    for number, line in enumerate(lines):
        if item := ITEM.fullmatch(line):
            title = item[2] or "".join(lines[number + 1 : number + 2])
            listed += title[-1:].isdigit()
            # An 8-K's items, such as 2.02, are known by their numbers.
            name = ("." not in item[1] and section_named(title)) or f"Item {item[1].upper()}"
        elif re.fullmatch(r"(?i)exhibit \d+(\.\d+)?", line) and number < 3:
            name = line.title()
        elif heading := _UNNUMBERED.fullmatch(line):
            name = section_named(heading[1]) or FINANCIALS
        else:
            continue
        if name != section:
            section = starts[number] = name
    is_contents = listed > 3 or (len(starts) > 5 and {RISKS, DISCUSSION} <= {*starts.values()})
    return {} if is_contents else starts


def _markdown_headings(lines: Sequence[str]) -> dict[int, str]:
    """Where a heading follows text. Headings in a row stay together."""
    starts = {}
    after_text = True
    for number, line in enumerate(lines):
        if (heading := _MARKDOWN_HEADING.match(line)) and after_text:
            starts[number] = heading[1][:80]
        after_text = not heading if line else after_text
    return starts


def _statements(text: str) -> tuple[str, ...]:
    if len(_AMOUNT.findall(text)) < _MIN_ROWS:
        return ()
    lines = [line for line in text.splitlines() if len(line) < 160]
    return tuple(
        name
        for name, (title, sure_line) in STATEMENTS.items()
        if re.search(sure_line, text, re.IGNORECASE)
        if any(re.fullmatch(_TITLE.format(title), line, re.IGNORECASE) for line in lines)
    )


def split_passages(text: str) -> list[str]:
    """Cut text into whole sentences and rows, each led by its heading or its table's years."""
    passages: list[str] = []
    heading = years = ""
    # Whether the last passage can take more, and whether the last heading has no text yet.
    is_open = is_bare = False
    lines = [line for line in text.splitlines() if line.lower() != "table of contents"]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_short = len(line) <= SHORT_LINE
        if (
            is_short
            and _HEADING.fullmatch(line)
            and (line[0] == "#" or _can_follow_heading(following))
        ):
            title = line.lstrip("# ")
            heading = f"{heading}: {title}" if is_bare and not title.startswith(heading) else title
            years, is_open, is_bare = "", False, True
            continue
        if is_short and len(_YEAR.findall(line)) > 1 and line[-1] != ".":
            years = line
        # A paragraph starts a passage, unless what is before it is too short to stand alone.
        if is_open and not is_short and passages[-1][-1] in ".!?%)":
            is_open = len(passages[-1]) <= SHORT_LINE
        elif is_open and not line:
            is_open = passages[-1].endswith(":")
        lead = years if years and years != line and _ROW.search(line) else heading
        for sentence in _sentences(line):
            if is_open and len(passages[-1]) + len(sentence) < MAX_PASSAGE:
                passages[-1] += f" {sentence}"
            else:
                led = f"{lead} ... {sentence}"
                is_led = not sentence.startswith(lead) and len(led) <= MAX_PASSAGE
                passages.append(led if is_led else sentence)
            is_open, is_bare = True, False
    return [*passages, heading[:MAX_PASSAGE]] if is_bare else passages


def is_list_or_table(passage: str, block: str) -> bool:
    """Whether a passage of this block leads into a list, or holds an item or a row of one."""
    entries = (line for line in block.splitlines() if _ROW.search(line) or _BULLET.match(line))
    return passage.endswith(":") or any(line[:SHORT_LINE] in passage for line in entries)


def packed(lines: Iterable[str], limit: int) -> Iterator[str]:
    """Lines joined into texts of at most `limit` characters."""
    text = ""
    for line in lines:
        for part in [line] if len(line) <= limit else _sentences(line):
            if text and len(text) + len(part) >= limit:
                yield text.strip()
                text = ""
            text += f"{part}\n"
    yield text.strip()


def _can_follow_heading(following: str) -> bool:
    """Whether a line can follow a heading. A list of names is no run of headings."""
    return len(following) > SHORT_LINE / 2 and not _ROW.search(_YEAR.sub("", following))


def _sentences(line: str) -> Iterator[str]:
    for sentence in (found.value for found in find_sentences(line)):
        is_long = len(sentence) > MAX_PASSAGE
        yield from textwrap.wrap(sentence, MAX_PASSAGE) if is_long else [sentence]
