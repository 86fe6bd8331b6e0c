"""What a web page says, and which site is a company's own."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from finance_crew.documents.formats import read_pdf, read_text, tidy
from finance_crew.documents.index import score_texts
from finance_crew.documents.query import read_query
from finance_crew.documents.structure import MAX_PASSAGE, packed, split_passages
from finance_crew.errors import Unreadable
from finance_crew.market.company_index import Company
from finance_crew.sources.pages import Download
from finance_crew.sources.web_search import Hit
from finance_crew.text.company_names import aliases, squashed

_HTML = ("text/html", "application/xhtml+xml", "")
_FURNITURE = (
    "//nav | //footer | //aside | //script | //style | //noscript | //template | //sup"
    " | //*[@hidden or @role='navigation' or @role='contentinfo' or @role='dialog']"
    " | //*[contains(translate(@style, ' ', ''), 'display:none')]"
)
_HEADLINES = "//h1 | //h2 | //h3 | //p[contains(@class, 'headline') or contains(@class, 'subhead')]"
_MAX_HEADLINE = 120
_PROSE_PER_HEADLINE = 600
#: Sites that have a page on every company, under that company's name.
DIRECTORIES = frozenset(
    """wikipedia linkedin facebook instagram youtube x twitter tiktok reddit amazon yahoo google
    bloomberg reuters forbes cnbc wsj ft nasdaq marketwatch crunchbase glassdoor indeed britannica
    sec investing morningstar stockanalysis seekingalpha zoominfo trustpilot""".split()
)


@dataclass(frozen=True, slots=True)
class WebPage:
    """An article's main text, or a product page's headlines."""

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


def read_web_page(download: Download) -> WebPage:
    """Read a downloaded HTML, PDF or plain text page."""
    try:
        if download.body.startswith(b"%PDF") or download.media_type == "text/plain":
            read = read_pdf if download.body.startswith(b"%PDF") else read_text
            pages = read(download.body).pages()
            passages = [text for page in pages for text in split_passages(page)]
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


def ranked(texts: list[str], subject: str, whole: bool = False) -> list[str]:
    """The texts that have the subject's words, best first. With `whole`, only those words."""
    terms = read_query(subject).terms
    if whole:
        texts = [text for text in texts if _words_in(text) <= _words_in(subject)]
    scores = dict(zip(texts, score_texts(terms, texts), strict=True))
    return sorted(filter(scores.__getitem__, scores), key=scores.__getitem__, reverse=True)


def likely_sites(company: Company, hits: Iterable[Hit]) -> list[str]:
    """Addresses in a domain named after the company, or else of pages titled with its name."""
    names = {*aliases(company.name), company.id.lower()}
    named, titled = [], []
    for hit in hits:
        if squashed(domain := _domain(hit.url)) in names:
            named.append(hit.url)
        elif domain not in DIRECTORIES and names.intersection(_phrases(hit.title)):
            titled.append(hit.url)
    # Investor and careers sites are on subdomains, and do not show what the company sells.
    return sorted(named, key=lambda url: _host(url).removeprefix("www.").count(".")) or titled


def same_site(url: str, other: str) -> bool:
    return _domain(url) == _domain(other)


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


def _host(url: str) -> str:
    return re.sub(r"^\w+://|[/:?#].*", "", url.lower())


def _domain(url: str) -> str:
    """`apple` for `www.apple.com` and for `apple.co.uk`."""
    return re.sub(r"(\.(co|com|org|net))?\.[a-z]+$", "", _host(url)).rpartition(".")[2] or url


def _phrases(title: str) -> set[str]:
    words = title.split()
    return {
        squashed(" ".join(words[n : n + size])) for n in range(len(words)) for size in (1, 2, 3)
    }
