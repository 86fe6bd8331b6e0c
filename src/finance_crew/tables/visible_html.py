"""One walk over what a browser would show of an HTML document."""

import re
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

#: The elements that start a new line, besides `br`.
BLOCKS = frozenset("p div hr li tr table section article pre dd dt h1 h2 h3 h4 h5 h6".split())
UNSEEN = frozenset("head script style noscript template svg ix:header".split())
HIDDEN = re.compile(r"display:\s*none", re.IGNORECASE)
_PAGE_BREAK = re.compile(r"break-(before|after):\s*(?:always|page)")


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    #: In lower case.
    style: str
    is_cell: bool
    #: Filings mark their printed pages with styles: "before" it, "after" it, or both.
    page_breaks: list[str]


class VisibleHtml(ABC):
    """Passes the elements and the text that are shown to `enter`, `write` and `leave`, in order."""

    unseen = UNSEEN

    def __init__(self) -> None:
        #: How many cells have been met, shown or not, and how many shown ones are open.
        self.cells_met = self.cells_open = 0
        self._open: list[Element] = []
        self._hidden_depth = 0

    @abstractmethod
    def enter(self, element: Element) -> None: ...

    @abstractmethod
    def write(self, text: str) -> None: ...

    @abstractmethod
    def leave(self, element: Element) -> None: ...

    def walk(self, html: str) -> None:
        from lxml import etree

        target: Any = self
        parser: Any = etree.HTMLParser(target=target, huge_tree=True)
        parser.feed(html or " ")
        parser.close()

    # What lxml calls on a parser's target.

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        style, is_cell = attributes.get("style", "").lower(), tag in ("td", "th")
        self.cells_met += is_cell
        if self._hidden_depth or tag in self.unseen or HIDDEN.search(style):
            self._hidden_depth += 1
            return
        self.cells_open += is_cell
        self._open.append(Element(tag, attributes, style, is_cell, _PAGE_BREAK.findall(style)))
        self.enter(self._open[-1])

    def data(self, text: str) -> None:
        if not self._hidden_depth:
            self.write(text)

    def end(self, tag: str) -> None:
        if self._hidden_depth:
            self._hidden_depth -= 1
            return
        element = self._open.pop()
        self.cells_open -= element.is_cell
        self.leave(element)

    def close(self) -> None:  # noqa: B027
        """Called at the end of the document."""
