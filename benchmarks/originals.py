"""How often a number or a passage opens at its very place, in real filings, releases and PDFs.

Run: uv run python -m benchmarks.originals [KIND...]

Each is a seeded sample of what the product can cite. What is marked is read back from the page that
the browser would get or, in a PDF, from under the box, and must be the cited digits or words.
"""

import random
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from decimal import Decimal

import lxml.html
import pypdfium2

from benchmarks.shared_data import SHARED, imported_home
from finance_crew.documents.filings import Filings
from finance_crew.documents.formats import read_html, read_pdf
from finance_crew.documents.structure import split_blocks, split_passages
from finance_crew.errors import Unavailable
from finance_crew.evidence import Passage
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Figure, Source
from finance_crew.finance.periods import Timeframe
from finance_crew.market.market import Market
from finance_crew.originals.locating import Originals
from finance_crew.settings import Settings
from finance_crew.sources.sec import ANNUAL, QUARTERLY
from finance_crew.tables.cells import Setting, read_tables
from finance_crew.tables.headings import FiscalCalendar
from finance_crew.tables.layout import pdf_lines

PDFS = SHARED / "financebench" / "pdf"
REPORTS = (*ANNUAL, *QUARTERLY)
SAMPLE = 60
rng = random.Random(1)


def companies(market, prefix):
    names = sorted({key.split("/")[2] for key in market.cache.keys(prefix)})
    for name in names:
        with suppress(Unavailable):
            yield market.companies.resolve(name)


def company_facts(market):
    """Figures from company facts whose report is stored."""
    for company in companies(market, "sec/filing/"):
        stored = {report.source.url for report in market.reports(company).stored()}
        for timeframe in (Timeframe(count=5), Timeframe("quarter", count=8)):
            for result in market.results(company, list(METRICS), timeframe):
                for part in result.lineage() if isinstance(result, Figure) else ():
                    if not (part.inputs or part.source.place) and part.source.url in stored:
                        yield part


def tagged_numbers(market):
    for company in companies(market, "sec/filing/"):
        for report in market.reports(company).stored():
            yield from (report.figure(fact, fact.tag) for fact in report.filing.facts[::40])


def figures_in(tables, company, source):
    for cell in (cell for table in tables for cell in table.cells):
        with suppress(Unavailable):
            yield cell.figure(company, "cell", source)


def release_cells(market):
    for company in companies(market, "sec/release/"):
        if release := market.releases(company).latest():
            yield from figures_in(release.tables, company.id, release.source)


def pdf_cells(market):
    for path in sorted(PDFS.iterdir()):
        pdf = pypdfium2.PdfDocument(path)
        for page in rng.sample(range(len(pdf)), min(len(pdf), 6)):
            setting = Setting(FiscalCalendar(), is_yearly=True, is_report=False)
            tables = read_tables(pdf_lines(page + 1, pdf[page]), setting)
            yield from figures_in(tables, path.stem, Source(path.name, path.as_uri()))


def passages_in(pages, url):
    for block in split_blocks(pages, is_filing=True):
        for text in split_passages(block.text)[:1]:
            yield Passage.of(text, "", f"{url}#page={block.page}", None)


def filing_passages(market):
    for company in rng.sample(list(companies(market, "sec/filing/")), 8):
        filings = Filings(market, company)
        with suppress(
            Unavailable, StopIteration
        ):  # Of a few, only the report is at hand, and no list.
            stored = next(market.reports(company).stored()).filing.period_end
            for filing in [f for f in filings.listed(REPORTS) if f.period_end == stored][-1:]:
                pages = read_html(filings.main_document(filing)).pages()
                yield from passages_in(pages, filings.url(filing))


def pdf_passages(market):
    for path in rng.sample(sorted(PDFS.iterdir()), 8):
        pages = read_pdf(path.read_bytes()).pages()
        yield from passages_in(pages, path.as_uri())


KINDS = company_facts, tagged_numbers, release_cells, pdf_cells, filing_passages, pdf_passages


def marked_text(shown, url):
    if isinstance(shown, str):
        marks = lxml.html.fromstring(shown).xpath("//*[@data-cited]")
        return " ".join(mark.text_content() for mark in marks)
    page = pypdfium2.PdfDocument(PDFS / url.rpartition("/")[2].partition("#")[0])[shown.page - 1]
    width, height = shown.size
    to_page = pypdfium2.PdfPosConv(page, (0, 0, width, height, 0)).to_page
    texts, text = [], page.get_textpage()
    for box in shown.boxes:
        sides = (box.left, box.top), (box.left + box.width, box.top + box.height)
        corners = (to_page(round(x * width / 100), round(y * height / 100)) for x, y in sides)
        (left, right), (bottom, top) = map(sorted, zip(*corners, strict=True))
        texts.append(text.get_text_bounded(left, bottom, right, top))
    return " ".join(texts)


def is_right(cited, text):
    if isinstance(cited, Passage):
        words, marked = (re.findall(r"[^\W_]", each) for each in (cited.text, text))
        return (Counter(words) & Counter(marked)).total() >= 0.9 * max(len(words), len(marked))
    if not (digits := re.search(r"[\d,]*\.?\d+", text)):
        return bool(text.strip()) and abs(cited.value) <= 12  # A dash, or a number in words.
    printed = Decimal(digits[0].replace(",", ""))
    return any(printed.scaleb(power) == abs(cited.value) for power in range(-4, 13))


def main():
    with imported_home("", "../sec-more") as home:
        settings = Settings(home, home, PDFS, offline=True)
        market = Market(settings)
        for kind in (kind for kind in KINDS if kind.__name__ in (sys.argv[1:] or [kind.__name__])):
            found, counts, times = list(dict.fromkeys(kind(market))), Counter(), []
            for cited in rng.sample(found, min(SAMPLE, len(found))):
                started = time.process_time()
                original = Originals(settings, Market(settings)).of(cited)
                times.append(time.process_time() - started)
                url = cited.url if isinstance(cited, Passage) else cited.source.url
                text = marked_text(original.shown, url)
                right = "right" if is_right(cited, text) else "WRONG"
                outcome = f"{right}{', with a caveat' * bool(original.caveat)}"
                counts[outcome := outcome if text else "nothing marked"] += 1
                if outcome != "right":
                    print(f"  {outcome}: {text[:200]!r} for {cited}")
            median = sorted(times)[len(times) // 2]
            print(f"{kind.__name__}: {dict(counts)}, median {median:.2f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
