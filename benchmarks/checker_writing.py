"""The checker on writing that was not made for it: drafts, models' answers and filings' MD&A.

Each set is split by a seeded draw. The checker is tuned on two thirds, and `--part held` scores the
rest. Usage: python benchmarks/checker_writing.py drafts|answers|mdna [--part tuned] [--show]
"""

import argparse
import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path

import lxml.html
from shared_data import SHARED

from finance_crew.checker.claims import Finding
from finance_crew.checker.drafts import check_draft
from finance_crew.checker.factcheck import check_text
from finance_crew.checker.references import References
from finance_crew.checker.tokens import PLACES
from finance_crew.documents.formats import read_file
from finance_crew.evidence import Ledger, Passage
from finance_crew.finance.catalogue import METRICS, label
from finance_crew.finance.figures import Figure, Source
from finance_crew.finance.periods import Period
from finance_crew.market.company_index import Company
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.settings import Settings
from finance_crew.sources.inline_xbrl import identify
from finance_crew.text.numbers import find_numbers
from finance_crew.text.sentences import pieces

SEED = 15
#: Filings that nothing in the project was developed on. They are scored apart from the draw.
SEALED = ("ATO", "GM_", "JBLU_10-K_2023", "JNJ", "NFLX_10-Q", "TSLA_10-Q", "XOM", "TSBK", "wmt")
#: These were read before the draw, so they count as tuned wherever it puts them.
READ_BEFORE = ("nke", "tsla", "aapl-20250927", "GOOGL")
_CELL = re.compile(r"(TTM(?: \d{4}Q\d)?|[^\s;]+) ([^;{]+) \{E(\d+)\}")


def held_third(items: Iterable) -> set:
    items = sorted(items)
    return set(random.Random(SEED).sample(items, round(len(items) / 3)))


def ledger_of(evidence: str) -> Ledger:
    """The ledger behind the evidence that a writer was shown, to the digits that it was shown."""
    figures, passages, ledger = {}, {}, Ledger()
    for line in evidence.splitlines():
        if line.startswith("Companies: "):
            for name, id in re.findall(r"(?:: |; )(.+?) \(([A-Z.-]+)\)", line):
                ledger.add_company(Company(id, name))
        elif quoted := re.fullmatch(r'\{P(\d+)\} (.*?)(?: \((\S*)\))? says: "(.*)"', line):
            passages[int(quoted[1])] = Passage(quoted[4], quoted[2], quoted[3] or "", quoted[2])
        elif row := re.match(r"([A-Z.-]+) (.+?): (.*\{E\d+\})$", line):
            figures |= {
                int(n): _figure(*row.group(1, 2), *cell) for *cell, n in _CELL.findall(row[3])
            }
    for n in range(1, max(figures, default=0) + 1):
        ledger.add_figure(figures.get(n) or _figure("-", "unseen", f"FY{1900 + n}", "0"))
    for n in range(1, max(passages, default=0) + 1):
        ledger.add_passage(passages.get(n) or Passage(f"Unseen {n}", "", "", ""))
    return ledger


def _figure(company: str, title: str, period: str, shown: str) -> Figure:
    labels = {label(name): name for name in [*METRICS, "revenue_share"]}
    part = re.fullmatch(r"(.+) (revenue(?: share| growth)?)", title)
    is_part = title not in labels and part and not re.search(r"\d-year| to$", part[1])
    segment, title = part.groups() if is_part else (None, title)
    number = find_numbers(shown)[0].value
    units = {"percent": "percent", "points": "percent", "plain": "ratio", "days": "days"}
    unit = units.get(number.kind, "USD" if number.scale > 1 else "USD/share")
    named = Period.parse(period)
    end = date(named.year, 3 * named.quarter, 28) if named else date(2026, 4, 2)
    by = segment and ("geography" if PLACES & set(segment.lower().split()) else "product")
    value = number.value + Decimal(random.random()) / 10**12  # The same figure may have two ids.
    metric, source = labels.get(title, title), Source("SEC", "https://www.sec.gov/")
    return Figure(company, metric, period, end, value, unit, source, segment=segment, by=by)


def score_drafts(is_held: bool, only: str) -> Iterator[tuple[str, str | None]]:
    """Every sentence of an honest draft is true, and all but the first of a careless one false."""
    cases = _records(SHARED.parent / "cases" / "drafts.jsonl")
    careless = [n for n, case in enumerate(cases) if case["careless"]]
    held = held_third(set(range(len(cases))) - set(careless)) | {
        random.Random(SEED).choice(careless)
    }
    for case in (case for n, case in enumerate(cases) if (n in held) == is_held):
        if not re.search(only, case["question"]):
            continue
        draft = re.sub(r"(?m)^NEED:.*", "", case["draft"])
        faults = check_draft(draft, ledger_of(case["evidence"]), case["question"])
        reasons = {fault.start: fault.reason for fault in faults}
        for n, piece in enumerate(pieces(draft)):
            text, reason = draft[piece.start : piece.end], reasons.get(piece.start)
            kind = "false" if case["careless"] and n else "true"
            yield f"{kind} sentences", None
            if reason:
                yield f"{kind} sentences sent back", f"{text}\n    {reason}"
            if reason and kind == "true" and "{P" not in text:
                yield "true sentences sent back that cite no passage", None


def score_answers(is_held: bool, only: str) -> Iterator[tuple[str, str | None]]:
    """Real models' answers, each under its company's name, against the filings and then its PDF.

    A wrong answer has "a wrong figure" if its question asks for one number, and it gives numbers.
    """
    folder = SHARED / "financebench"
    questions = {q["id"]: q for q in _records(folder / "questions.jsonl")}
    answers = _records(folder / "model_answers.jsonl")
    held = held_third({questions[answer["id"]]["document"] for answer in answers})
    market = Market(Settings.load(offline=True))
    stored = {company.id for company in market.companies.company_index.with_facts()}
    references = cache(
        lambda name: References({(path := folder / "pdf" / name): read_file(path).pages()})
    )
    for answer in answers:
        question = questions[answer["id"]]
        if not re.search(only, question["document"]):
            continue
        is_right = answer["label"] == "Correct Answer"
        has_figure = question["type"] == "metrics-generated" and re.search(
            r"\$ ?\d|\d%", answer["answer"]
        )
        if (question["document"] in held) != is_held or not (is_right or has_figure):
            continue
        text, kind = (
            f"# {answer['company']}\n\n{answer['answer']}",
            "right" if is_right else "wrong",
        )
        evidence = {"its PDF": references(question["document"])}
        if market.companies.resolve(answer["company"]).id in stored:
            evidence["the SEC's facts"] = None
        for name, against in evidence.items():
            found = [
                f for f in check_text(text, market, against) if f.verdict.outcome == "contradicted"
            ]
            yield f"{kind} answers, against {name}", None if found else text
            if found:
                yield f"{kind} answers, against {name}: contradicted", _shown(found[0])


def score_mdna(is_held: bool, only: str) -> Iterator[tuple[str, str | None]]:
    """The paragraphs of each filing's MD&A, which are taken to be true, and a copy made false."""
    paths = sorted([*SHARED.glob("sec/filings/*"), *SHARED.glob("sec-more/filings/*")])
    sealed = {path for path in paths if path.name.startswith(SEALED)}
    held = held_third(set(paths) - sealed) - {p for p in paths if p.name.startswith(READ_BEFORE)}
    paths = [
        path for path in paths if (path in held | sealed) == is_held and re.search(only, path.name)
    ]
    market = Market(Settings.load(offline=True))
    for path in paths:
        Importer(market.cache, market.companies.company_index).load(path)
        page = gzip.decompress(path.read_bytes())
        cik, _, cover = identify(page)
        part, year = cover["DocumentFiscalPeriodFocus"], cover["DocumentFiscalYearFocus"]
        market = Market(Settings.load(offline=True))
        ticker = market.companies.resolve(f"CIK{cik}").id
        title, text = f"# ${ticker}, {part.removeprefix('FY')} FY{year}", _mdna(page)
        group = "sealed" if path in sealed else "drawn"
        for kind, body in (("true", text), ("false", _falsified(text))):
            findings = check_text(f"{title}\n\n{body}", market)
            for finding in (f for f in findings if re.search(r"[$%]|basis|percent", f.words)):
                yield f"{group}, {kind} numbers", None
                yield f"{group}, {kind} numbers {finding.verdict.outcome}", _shown(finding)
                if re.search(r"'s? report for ", finding.verdict.reason):
                    yield f"{group}, {kind} numbers supported by its own sentence", None


def _mdna(page: bytes) -> str:
    """The MD&A's headings, and its paragraphs that have an amount or a rate, without tables."""
    blocks = lxml.html.fromstring(page).xpath("//div | //p | //td")
    leaves = [block for block in blocks if not block.xpath(".//div | .//p | .//table")]
    texts = [" ".join(" ".join(leaf.itertext()).split()) for leaf in leaves]
    titles = r"(?i)(item \d\W+)?management.s discussion and analysis.{0,70}$"
    following = (
        r"(?i)(item \da?\W+)?quantitative and qualitative disclosures? about market risks?\W*$"
    )
    ends = [n for n, text in enumerate(texts) if re.match(following, text)]
    starts = [n for n, text in enumerate(texts) if re.match(titles, text)]
    spans = [(n, min((e for e in ends if e > n), default=n)) for n in starts]
    first, last = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    kept = (texts[n] for n in range(first, last) if not leaves[n].xpath("ancestor::table"))
    return "\n\n".join(text for text in kept if len(text) < 80 or re.search(r"[$%]|basis", text))


def _falsified(text: str) -> str:
    """The text with every amount and rate raised by 10% to 40%, and by at least two steps."""
    draw = random.Random(SEED)

    def raised(match: re.Match[str]) -> str:
        value, places = float(match[0].replace(",", "")), len(match[0].partition(".")[2])
        return f"{max(value * draw.uniform(1.1, 1.4), value + 2 / 10**places):,.{places}f}"

    number = r"\d+(?:,\d{3})*(?:\.\d+)?"
    return re.sub(
        rf"(?<=\$){number}|(?<=\$ ){number}|{number}(?= ?%| basis| percent)", raised, text
    )


def _records(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def _shown(finding: Finding) -> str:
    return f"{finding.text[:300]}\n    {finding.words}: {finding.verdict.reason}"


SETS = {"drafts": score_drafts, "answers": score_answers, "mdna": score_mdna}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--part", choices=("tuned", "held"), default="tuned")
    parser.add_argument("--show", default="$^", help="print the cases of the rows that match this")
    parser.add_argument("--only", default="", help="a pattern for the documents or questions")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for row, case in SETS[options.set](options.part == "held", options.only):
        counts[row] += 1
        if case and re.search(options.show, row):
            print(f"{row}: {case}")
    print("| Measure | Count |\n|---|--:|")
    print(*(f"| {row} | {count} |" for row, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
