"""What a report says, before any format lays it out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from finance_crew.finance.figures import Figure, Gap
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.tables import Table

if TYPE_CHECKING:  # `metrics` needs no ledger, and counts milliseconds.
    from finance_crew.evidence.ledger import Passage

NO_MODEL = "Finance Crew; no language model was used"
#: Private-use characters, which Markdown and HTML both leave alone.
_SLOT = re.compile("\ue000([0-9]{1,9})\ue001")


@dataclass(frozen=True, slots=True)
class Cited:
    """A number with its figure, or else a publisher's name. `marks` are its sources: `[1,2]`."""

    text: str
    marks: str
    figure: Figure | None = None

    def __str__(self) -> str:
        words = f"{self.text} {self.marks}".strip()
        return words if self.figure else f"({words})"


@dataclass(frozen=True, slots=True)
class Prose:
    """Markdown with a slot for each thing that it cites, which a format fills in its own way."""

    markdown: str
    cited: tuple[Cited, ...] = ()

    @staticmethod
    def slot(index: int) -> str:
        return f"\ue000{index}\ue001"

    def fill(self, text: str, word: Callable[[Cited], str] = str) -> str:
        """`text` is the Markdown, or anything made from it."""
        cited = {str(index): each for index, each in enumerate(self.cited)}
        return _SLOT.sub(lambda slot: word(cited[slot[1]]) if slot[1] in cited else "", text)


@dataclass(frozen=True, slots=True)
class Quote:
    passage: "Passage"
    attribution: Cited

    def __str__(self) -> str:
        return f'"{self.passage.text}" {self.attribution}'


@dataclass(frozen=True, slots=True, kw_only=True)
class Content:
    """In the order in which it is read. Only `answer` and `write_ups` are Markdown."""

    title: str
    banner: str | None = None
    answer: Prose
    #: Who entered and left a screen, in words, and the names of those who entered.
    changes: Sequence[str] = ()
    entered: frozenset[str] = frozenset()
    tables: Sequence[Table]
    quotes: Sequence[Quote] = ()
    formulas: Mapping[str, str]
    notes: Sequence[str]
    sources: Sources
    missing: Sequence[str]
    write_ups: Sequence[Prose] = ()
    written: date
    as_of: date | None = None
    writer: str = NO_MODEL
    #: What all that was made from: evidence and companies' names by id, and gaps.
    figures: Mapping[str, Figure]
    passages: Mapping[str, "Passage"] = field(default_factory=dict)
    names: Mapping[str, str]
    gaps: Sequence[Gap]

    @property
    def notice(self) -> str:
        """The line that every format carries."""
        cutoff = f", from what had been filed by {self.as_of}," if self.as_of else ""
        return f"Written on {self.written}{cutoff} by {self.writer}. This is not investment advice."

    def unnamed(self) -> list[str]:
        """The reader must be able to see which company each name was taken for."""
        named = {str(row[0]) for table in self.tables for row in table.rows}
        captions = " ".join(table.caption for table in self.tables)
        others = [
            name for name in self.names.values() if name not in named and name not in captions
        ]
        return [f"Companies: {'; '.join(others)}."] if others else []

    def sections(self) -> dict[str, list[str]]:
        """What follows the tables, as lines under headings."""
        defined = [f"{name} = {formula}" for name, formula in self.formulas.items()]
        sections = {
            "Changes": list(self.changes),
            "Passages": list(map(str, self.quotes)),
            "Notes": [*self.unnamed(), *defined, *self.notes],
            "Sources": self.sources.lines(),
            "Not found": list(self.missing),
        }
        return {heading: lines for heading, lines in sections.items() if lines}
