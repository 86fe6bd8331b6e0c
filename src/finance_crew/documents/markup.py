"""All the visible text of an HTML document, with its rows and page breaks kept."""

import re
from typing import Any

from lxml import etree

_BLOCKS = frozenset("p div br hr li tr table section article pre dd dt h1 h2 h3 h4 h5 h6".split())
_UNSEEN = frozenset("head script style noscript template svg nav ix:header".split())
_HIDDEN = re.compile(r"display:\s*none", re.IGNORECASE)
_BREAK = re.compile(r"break-(before|after):\s*(?:always|page)", re.IGNORECASE)


def html_pages(html: str) -> list[str]:
    """Filings mark their printed pages with styles. Other documents are one page."""
    target: Any = _Text()
    parser: Any = etree.HTMLParser(target=target, huge_tree=True)
    parser.feed(html or " ")
    text: str = parser.close()
    # Filings give currency signs, brackets and percent signs cells of their own.
    text = re.sub(r"(?<=[$(]) +(?=[\d(])|(?<=[\d)]) +(?=[)%])", "", text)
    return re.split(r"\f\s*", text.strip())


class _Text:
    """Takes the parser's events, so that no tree is built."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        #: For each open element: what to write when it ends, or None if it is not shown.
        self._open: list[str | None] = [""]
        self._cells = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        style = attributes.get("style", "")
        if self._open[-1] is None or tag in _UNSEEN or _HIDDEN.search(style):
            self._open.append(None)
            return
        self._cells += tag in ("td", "th")
        edge = " " if tag in ("td", "th", "sup") else ""
        if tag in _BLOCKS:
            edge = " " if self._cells and tag != "tr" else "\n"
        side = found[1].lower() if (found := _BREAK.search(style)) else None
        self._parts.append("\f" if side == "before" else edge)
        self._open.append("\f" if side == "after" else edge)

    def end(self, tag: str) -> None:
        if (edge := self._open.pop()) is not None:
            self._cells -= tag in ("td", "th")
            self._parts.append(edge)

    def data(self, text: str) -> None:
        if self._open[-1] is not None:
            self._parts.append(re.sub(r"\s+", " ", text))

    def close(self) -> str:
        return re.sub(r"\n[ \n]*", "\n", "".join(self._parts))
