"""Whole-process times, each as a ratio to something run beside it.

Run: uv run python -m benchmarks.startup [PYTHON_WITH_EDGARTOOLS]
"""

import gzip
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.shared_data import SHARED, imported_home

APPLE = "companyfacts/CIK0000320193.json.gz"
APPLE_10K = "filings/aapl-20250927.htm.gz"
ROUNDS = 7
EDGARTOOLS = """
import json, sys
from edgar.entity.parser import EntityFactsParser
facts = EntityFactsParser.parse_company_facts(json.load(open(sys.argv[1])))
statement = facts.income_statement(periods=5, as_dataframe=True)
print(statement[statement.index.str.startswith("Revenue")].to_string(float_format="{:,.0f}".format))
"""
#: It builds statements only from a filing's linkbases, so its nearest job on the main document is
#: to read its tables and print the statements among them.
EDGARTOOLS_FILING = """
import sys
from edgar.documents import parse_html
for table in parse_html(open(sys.argv[1]).read()).tables:
    rows = " ".join(cell.text() for row in table.rows for cell in row.cells)
    if any(line in rows for line in ("Total net sales", "Total assets", "financing activities")):
        print(rows)
"""


def compare(name, ours, theirs, must_print="", forget=None):
    """The best of several alternating rounds. `forget` is a store to delete before each."""
    best = [float("inf")] * 2
    for _ in range(ROUNDS + 1):
        for path in forget.parent.glob(f"{forget.name}*") if forget else ():
            path.unlink()
        for side, command in enumerate((ours, theirs)):
            started = time.perf_counter()
            printed = subprocess.check_output(command, text=True)
            best[side] = min(best[side], time.perf_counter() - started)
            assert must_print in printed, printed
    print(f"{name}: {best[0]:.2f} s against {best[1]:.2f} s, {best[1] / best[0]:.1f} times faster")


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    command = Path(sys.executable).with_name("finance-crew")
    compare("--help / import crewai", [command, "--help"], [sys.executable, "-c", "import crewai"])
    if len(sys.argv) < 2:
        return
    with imported_home("company_tickers.json.gz", APPLE, APPLE_10K) as home:
        os.environ["FINANCE_CREW_HOME"] = str(home)
        plain = home / "apple.json"
        plain.write_bytes(gzip.decompress((SHARED / "sec" / APPLE).read_bytes()))
        ours = [command, "metrics", "AAPL", "-m", "revenue", "--years", "5", "--offline"]
        compare("metrics / edgartools", ours, [sys.argv[1], "-c", EDGARTOOLS, plain], "416,161")
        plain = home / "apple.htm"
        plain.write_bytes(gzip.decompress((SHARED / "sec" / APPLE_10K).read_bytes()))
        ours = [command, "statements", "AAPL", "--offline"]
        theirs = [sys.argv[1], "-c", EDGARTOOLS_FILING, plain]
        compare("statements / edgartools", ours, theirs, "416,161")
        compare("the same, not yet parsed", ours, theirs, "416,161", forget=home / "filings.db")


if __name__ == "__main__":
    main()
