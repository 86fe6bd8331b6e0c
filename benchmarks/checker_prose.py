"""The checker on prose that was not written for it: 10-K discussions, a release and an article.

Every statement in them is taken to be true, so each "contradicted" is the checker's mistake.
Import the SEC's data first. Usage: python benchmarks/checker_prose.py DATA [--show OUTCOME]
"""

import argparse
import gzip
import re
from collections import Counter
from pathlib import Path
from typing import get_args

import lxml.html

from finance_crew.evidence.claims import Outcome
from finance_crew.evidence.factcheck import check_text
from finance_crew.market.market import Market
from finance_crew.settings import Settings

#: Each document with the title that a reader would know it by, as "we" names no company.
DOCUMENTS = {
    "sec/filings/aapl-20240928.htm.gz": "Apple, fiscal 2024",
    "sec/filings/aapl-20250927.htm.gz": "Apple, fiscal 2025",
    "sec/filings/nke-20250531.htm.gz": "Nike, fiscal 2025",
    "sec/filings/nvda-20250126.htm.gz": "Nvidia, fiscal 2025",
    "sec/filings/nvda-20260125.htm.gz": "Nvidia, fiscal 2026",
    "sec/filings/tsla-20241231.htm.gz": "Tesla, fiscal 2024",
    "sec/filings/wmt-20250131.htm.gz": "Walmart, fiscal 2025",
    "web/buckle-earnings-release.html.gz": "Buckle, third quarter of fiscal 2024",
    "web/foxbusiness-home-depot-earnings.html.gz": "Home Depot, third quarter of fiscal 2019",
}


def prose(path: Path) -> str:
    """The paragraphs outside tables. Of a 10-K, those of Item 7."""
    page = lxml.html.fromstring(gzip.decompress(path.read_bytes()))
    blocks = page.xpath("//p | //h1 | //h2" if "foxbusiness" in path.name else "//div | //p | //td")
    leaves = [block for block in blocks if not block.xpath(".//div | .//p | .//table")]
    texts = [" ".join(leaf.text_content().split()) for leaf in leaves]
    outside = [not leaf.xpath("ancestor::table") for leaf in leaves]
    first, last = 0, len(texts)
    if path.parent.name == "filings":
        first, last = (
            max(n for n, text in enumerate(texts) if re.match(rf"(?i)item {item}\.", text))
            for item in ("7", "7A")
        )
    return "\n\n".join(texts[n] for n in range(first, last) if outside[n] and texts[n])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sec/ and web/")
    parser.add_argument("--show", choices=get_args(Outcome), help="print these claims")
    options = parser.parse_args()
    market = Market(Settings.load(offline=True))
    total: Counter[str] = Counter()
    rows = []
    for name, title in DOCUMENTS.items():
        findings = check_text(f"# {title}\n\n{prose(options.data / name)}", market)
        counts = Counter(finding.verdict.outcome for finding in findings)
        total += counts
        rows.append((title, counts))
        for finding in findings:
            if finding.verdict.outcome == options.show:
                print(f"{finding.text}\n    {finding.words}: {finding.verdict.reason}")
    print("| Document |", " | ".join(get_args(Outcome)), "|\n|---|--:|--:|--:|")
    for title, counts in [*rows, ("All", total)]:
        print(f"| {title} |", " | ".join(str(counts[o]) for o in get_args(Outcome)), "|")


if __name__ == "__main__":
    main()
