"""Whether the checker's time grows linearly: a long report against one ten times as long.

Import the SEC's data first. Usage: python benchmarks/checker_scaling.py
"""

import time
import tomllib
from collections.abc import Callable
from functools import partial

from checker import PHRASINGS, Writer

from finance_crew.checker.drafts import check_draft
from finance_crew.checker.factcheck import check_text
from finance_crew.market.market import Market
from finance_crew.settings import Settings

PARAGRAPHS = 100
COMPANIES = 8


def seconds(check: Callable[[str], object], text: str) -> float:
    """The processor time of the fastest of two runs."""
    times = []
    for _ in range(2):
        start = time.process_time()
        check(text)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    market = Market(Settings.load(offline=True))
    writer = Writer(market, seed=1)
    writer.companies = writer.companies[:COMPANIES]
    phrasings = tomllib.loads(PHRASINGS.read_text(encoding="utf-8"))["tuned"]
    chosen = writer.random.choices(phrasings, k=10 * PARAGRAPHS)
    cases = [writer.case(phrasing) for phrasing in chosen]
    paragraphs = list(map(writer.text, chosen, cases))
    checks = {
        "check": partial(check_text, market=market),
        "draft": partial(check_draft, ledger=writer.ledger(*cases), question=""),
    }
    print("| Checker | Layout | Words | Seconds | Ten times as long | Ratio |")
    print("|---|---|--:|--:|--:|--:|")
    for name, check in checks.items():
        for layout, joint in {"paragraphs": "\n\n", "one line": " "}.items():
            short, long = (
                joint.join(p.replace("\n", joint[0]) for p in paragraphs[:count])
                for count in (PARAGRAPHS, 10 * PARAGRAPHS)
            )
            one, ten = seconds(check, short), seconds(check, long)
            row = f"{len(short.split()):,} | {one:.2f} | {ten:.2f} | {ten / one:.1f}"
            print(f"| {name} | {layout} | {row} |")


if __name__ == "__main__":
    main()
