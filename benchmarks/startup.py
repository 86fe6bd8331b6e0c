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
ROUNDS = 7
EDGARTOOLS = """
import json, sys
from edgar.entity.parser import EntityFactsParser
facts = EntityFactsParser.parse_company_facts(json.load(open(sys.argv[1])))
statement = facts.income_statement(periods=5, as_dataframe=True)
print(statement[statement.index.str.startswith("Revenue")].to_string(float_format="{:,.0f}".format))
"""


def compare(name, ours, theirs, must_print=""):
    """The best of several alternating rounds, after one that warms the caches."""
    best = [float("inf")] * 2
    for _ in range(ROUNDS + 1):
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
    with imported_home("company_tickers.json.gz", APPLE) as home:
        os.environ["FINANCE_CREW_HOME"] = str(home)
        plain = home / "apple.json"
        plain.write_bytes(gzip.decompress((SHARED / "sec" / APPLE).read_bytes()))
        ours = [command, "metrics", "AAPL", "-m", "revenue", "--years", "5", "--offline"]
        compare("metrics / edgartools", ours, [sys.argv[1], "-c", EDGARTOOLS, plain], "416,161")


if __name__ == "__main__":
    main()
