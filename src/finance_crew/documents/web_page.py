"""What a web page says: an article's main text, or a product page's headlines."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from finance_crew.documents.formats import Unreadable, read_pdf, read_text, tidy
from finance_crew.documents.keywords import score_texts
from finance_crew.documents.passages import MAX_PASSAGE, packed, split_passages
from finance_crew.documents.query import read_query
from finance_crew.sources.pages import Download

_HTML = ("text/html", "application/xhtml+xml", "")
_FURNITURE = (
    "//nav | //footer | //aside | //script | //style | //noscript | //template | //sup"
    " | //*[@hidden or @role='navigation' or @role='contentinfo' or @role='dialog']"
    " | //*[contains(translate(@style, ' ', ''), 'display:none')]"
)
_HEADLINES = "//h1 | //h2 | //h3 | //p[contains(@class, 'headline') or contains(@class, 'subhead')]"
_MAX_HEADLINE = 120
_PROSE_PER_HEADLINE = 600


@dataclass(frozen=True, slots=True)
class WebPage:
    url: str
    title: str
    published: str | None
    passages: list[str]
    headlines: list[str] = field(default_factory=list)
    #: Addresses by the words that link to them.
    links: dict[str, str] = field(default_factory=dict)

    #: Whether it is mostly headlines, as a product page is and an article is not.
    is_showcase: bool = False

    def quotes(self, subject: str, with_headlines: bool) -> list[str]:
        """What bears on a subject, the best first, or else how the page opens."""
        strips = packed((f"{headline} |" for headline in self.headlines), MAX_PASSAGE)
        headlines = [strip.removesuffix(" |") for strip in strips if strip]
        if not (with_headlines or self.is_showcase):
            headlines = []
        if best := ranked(self.passages + headlines[1:], subject):
            return headlines[:1] + best
        return headlines[:2] + self.passages


def ranked(texts: list[str], subject: str, whole: bool = False) -> list[str]:
    """Those that have the subject's words, the best first. With `whole`, and no other words."""
    terms = read_query(subject).terms
    if whole:
        texts = [text for text in texts if _words_in(text) <= _words_in(subject)]
    scores = dict(zip(texts, score_texts(terms, texts), strict=True))
    return sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True)


def read_web_page(download: Download) -> WebPage:
    """HTML, PDF or plain text."""
    try:
        if download.body.startswith(b"%PDF") or download.media_type == "text/plain":
            read = read_pdf if download.body.startswith(b"%PDF") else read_text
            passages = [text for page in read(download.body) for text in split_passages(page)]
            page = WebPage(download.url, download.url, None, passages)
        elif download.media_type in _HTML:
            page = _read_html(download)
        else:
            raise Unreadable("it is not HTML, PDF or text")
        if not page.passages and not page.headlines:
            raise Unreadable("it has no text, or shows it only through JavaScript")
    except Unreadable as problem:
        raise Unreadable(f"The page cannot be read: {problem}.") from None
    return page


def _read_html(download: Download) -> WebPage:
    import trafilatura
    from lxml import etree, html

    # Not trafilatura's own loader, which refuses a page that does not open with <html>.
    utf8 = trafilatura.utils.decode_file(download.body).encode(errors="replace")
    try:
        tree: Any = html.document_fromstring(utf8, html.HTMLParser(encoding="utf-8"))
    except etree.ParserError:
        raise Unreadable("it is empty") from None
    # Only a date that the page states. A guess from its text could be years out.
    about = trafilatura.extract_metadata(tree, date_config={"extensive_search": False})
    links = {_words(a): a.get("href") for a in reversed(tree.xpath("//a[@href]"))}
    for node in tree.xpath(_FURNITURE):
        if node.getparent() is not None:
            node.drop_tree()
    for line_break in tree.iter("br"):
        line_break.tail = f" {line_break.tail or ''}"
    headlines = [text for h in tree.xpath(_HEADLINES) if 3 < len(text := _words(h)) < _MAX_HEADLINE]
    text = trafilatura.extract(tree, include_comments=False) or ""
    text = tidy(re.sub(r"\|(-+\|)*", " ", text))  # It draws tables as Markdown does.
    is_showcase = len(headlines) > len(text) / _PROSE_PER_HEADLINE + 3 or not text
    if is_showcase:
        shown = set(headlines)
        text = "\n".join(line for line in dict.fromkeys(text.splitlines()) if line not in shown)
    return WebPage(
        download.url,
        tidy(about.title or download.url),
        about.date,
        list(dict.fromkeys(split_passages(text))),
        list(dict.fromkeys(headlines)),
        {
            words: urljoin(download.url, href)
            for words, href in links.items()
            if words and re.match(r"(https?://[\w.:-]+)?/?\w[^:]*$", href)
        },
        is_showcase,
    )


def _words(node: Any) -> str:
    return " ".join(tidy(node.text_content()).split())


def _words_in(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}
