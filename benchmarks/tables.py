"""How many printed cells become the right figure, and how many a wrong one.

    python benchmarks/tables.py [financebench | releases | mornings]

FinanceBench: each cell is asked for by its row and column, with no page. Earnings releases: each
line that a release's statements prove is compared with the company's XBRL facts. Mornings: the
lines of the earnings report are read with only what had been filed before the release's day.
"""

import gzip
import json
import random
import sys
import tempfile
import tomllib
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from shared_data import SHARED, imported_home

from finance_crew.documents.table_figures import TableReader
from finance_crew.errors import Unavailable
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.figures import Figure, Gap, Source
from finance_crew.finance.periods import Period
from finance_crew.market.market import Market
from finance_crew.market.releases import CitedRelease, Release
from finance_crew.settings import Settings
from finance_crew.sources.sec import read_document

PDFS = SHARED / "financebench" / "pdf"
#: These have the cases that the tests hold, so they could not be set aside.
IN_TESTS = ("BESTBUY_2017_10K", "VERIZON_2021_10K", "VERIZON_2022_10K")
MORNING_LINES = (
    *("revenue", "operating_income", "net_income", "eps_diluted", "operating_cash_flow"),
    *("capex", "buybacks", "dividends_paid", "cash"),
)
RELEASES_SET_ASIDE = ("AMD", "BKE", "TSLA", "GOOGL_2025-09-30")


def set_aside() -> list[str]:
    """A seeded third of the documents."""
    names = sorted(path.stem for path in PDFS.iterdir())
    return random.Random(14).sample([n for n in names if n not in IN_TESTS], len(names) // 3)


def verdict(reader: TableReader, document: str, cell: list) -> str:
    row, column, period, value = cell
    *_, result = reader.read(document, [row], [column])
    if isinstance(result, Gap):
        print(f"  not found: {document} {row} | {column}: {result.reason}")
        return "not found"
    assert isinstance(result, Figure)
    # A margin is computed from the statement's lines, and so has more digits than are printed.
    exact = round(result.value, 3) if result.inputs and result.unit == "percent" else result.value
    if (result.period, exact) == (period, Decimal(str(value))):
        return "right"
    print(f"  WRONG: {document} {row} | {column}: {result.period} {result.value} {result.source}")
    return "wrong"


def financebench() -> None:
    cells = tomllib.loads(Path(__file__).with_name("table_cells.toml").read_text(encoding="utf-8"))
    questions = map(json.loads, (PDFS.parent / "questions.jsonl").read_text().splitlines())
    scores = {part: (Counter(), Counter()) for part in ("tuned on", "set aside")}
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(Path(home), Path(home), knowledge=PDFS, offline=True)
        reader = TableReader(settings, Market(settings))
        for question in (q for q in questions if q["id"][-5:] in cells):
            document = question["document"]
            verdicts = [verdict(reader, document, cell) for cell in cells[question["id"][-5:]]]
            by_question, by_cell = scores[
                "set aside" if Path(document).stem in set_aside() else "tuned on"
            ]
            by_question[max(verdicts, key=["right", "not found", "wrong"].index)] += 1
            by_cell.update(verdicts)
    for part, (by_question, by_cell) in scores.items():
        print(f"FinanceBench, {part}: questions {dict(by_question)}, cells {dict(by_cell)}")


def releases() -> None:
    scores = {part: Counter() for part in ("tuned on", "set aside")}
    entries = json.loads((SHARED / "sec-more" / "index.json").read_text())
    exhibits = [e for e in entries if "EX-99" in e.get("form", "")]
    facts = {f"companyfacts/CIK{entry['cik']:010d}.json.gz" for entry in exhibits}
    with imported_home("company_tickers.json.gz", *facts) as home:
        market = Market(Settings(home, home, offline=True))
        for entry in exhibits:
            path = SHARED / "sec-more" / entry["file"]
            score = _against_facts(market, entry["ticker"], path)
            print(f"  {path.name}: {dict(score)}")
            scores["set aside" if path.name.startswith(RELEASES_SET_ASIDE) else "tuned on"] += score
    for part, score in scores.items():
        print(f"Releases, {part}: lines {dict(score)}")


def _against_facts(market: Market, ticker: str, path: Path) -> Counter[str]:
    company = market.companies.resolve(ticker)
    release = Release(read_document(gzip.decompress(path.read_bytes())))
    score: Counter[str] = Counter()
    if not release.period_end:
        return score
    cited = CitedRelease(release, Source("SEC", ""), market.releases(company).calendar)
    for line in cited.lines:
        outcome = "not in the facts"
        with suppress(Unavailable):
            if period := Period.parse(line.period):
                filed = market.financials(company).statements.sec.item(METRICS[line.metric], period)
                own = line.figure(ticker, cited.source).value
                # A fourth quarter in the facts is a difference of rounded figures.
                values = [filed.value, *(earlier.value for earlier in filed.superseded)]
                is_equal = any(abs(own - value) <= abs(value) / 1000 for value in values)
                outcome = "equal" if is_equal else "different"
                if not is_equal:
                    print(f"  different: {ticker} {line.metric} {period} {own} {filed.value}")
        score[outcome] += 1
    return score


def mornings() -> None:
    entries = json.loads((SHARED / "sec-more" / "index.json").read_text())
    exhibits = [e for e in entries if "EX-99" in e.get("form", "")]
    facts = {f"companyfacts/CIK{entry['cik']:010d}.json.gz" for entry in exhibits}
    total: Counter[str] = Counter()
    with imported_home("company_tickers.json.gz", *facts) as home:
        for entry in exhibits:
            document = gzip.decompress((SHARED / "sec-more" / entry["file"]).read_bytes())
            score = _on_the_morning(Settings(home, home, offline=True), entry["ticker"], document)
            print(f"  {entry['file']}: {dict(score)}")
            total += score
    print(f"Mornings: lines {dict(total)}")


def _on_the_morning(settings: Settings, ticker: str, document: bytes) -> Counter[str]:
    release = Release(read_document(document))
    assert release.announced
    eve, later = Market(settings, release.announced - timedelta(1)), Market(settings)
    company = later.companies.resolve(ticker)
    known, filed = eve.releases(company), later.financials(company).statements.sec
    cited = CitedRelease(release, Source("SEC", ""), known.calendar)
    assert cited.quarter
    score: Counter[str] = Counter()
    for metric in map(METRICS.__getitem__, MORNING_LINES):
        outcome = "not read"
        if own := known.line(cited, metric, cited.quarter):
            outcome = "not in the facts"
            with suppress(Unavailable):
                theirs = filed.item(metric, cited.quarter).value
                outcome = "equal" if abs(own.value - theirs) <= abs(theirs) / 1000 else "different"
                if outcome == "different":
                    print(f"  different: {ticker} {metric.name} {own.value} {theirs}")
        score[outcome] += 1
    return score


if __name__ == "__main__":
    for part in (financebench, releases, mornings):
        if sys.argv[1:] in ([], [part.__name__]):
            part()
