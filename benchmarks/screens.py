"""Import and screen a synthetic market: the real SEC files, cloned under new CIKs.

    python benchmarks/screens.py [COMPANIES ...] [--imported N]

With --imported, only N companies are imported, and the others get copies of their rows in the
market table. That times the screens of a large market in a fraction of the time.

The baseline is orjson on one core. Clones differ only in their first bytes, so each distinct file
is timed, and counted as often as it occurs. Memory is read from /proc, so this needs Linux.
"""

import argparse
import gzip
import json
import os
import re
import resource
import sqlite3
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import orjson

from finance_crew.sources.sec import facts_key

SEC = Path(__file__).resolve().parents[2] / "shared" / "data" / "sec"
FIRST_CIK = 7_000_000
GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03"
#: Each run has a new threshold, so that no answer could be remembered.
SCREENS = {
    "consumer screen": lambda n: [
        *("--sector", "consumer"),
        *("--where", f"market_cap < 5B and revenue_growth > 20.{n}%"),
    ],
    "named screen": lambda n: ["consumer-growth"],
    "all sectors": lambda n: ["--where", f"net_margin > 25.{n}% and revenue_growth > 20%"],
}
#: Never seen before, so computed from the stored line items. About as many match as above.
NEW_FORMULAS = {
    "new formula": lambda n: [
        "--where",
        f"(operating_cash_flow - 1.0{n} * stock_based_compensation) / revenue > 25% "
        "and revenue_growth > 20%",
    ],
}
#: The first of each reads the filings of other periods, so these run on the smallest market only.
OTHER_PERIODS = {
    "trailing twelve months": lambda n: ["--period", "ttm", *SCREENS["all sectors"](n)],
    "each of five years": lambda n: ["--where", f"each(net_margin > 25.{n}%, 5)"],
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = 0


def clone(folder: Path, count: int, with_facts: int) -> None:
    """Each original is deflated once. A clone is its own CIK, and then that stream."""
    originals = sorted((SEC / "companyfacts").glob("*.json.gz"))
    (folder / "companyfacts").mkdir(parents=True)
    (folder / "submissions").mkdir()
    for index, original in enumerate(originals):
        body = gzip.decompress(original.read_bytes())
        rest = body[re.match(rb'\s*{\s*"cik"\s*:\s*"?\d+"?', body).end() :]
        deflated = zlib.compress(rest, wbits=-15)
        profile = SEC / "submissions" / original.name
        sic = json.loads(gzip.decompress(profile.read_bytes()))["sic"] if profile.exists() else ""
        for cik in range(FIRST_CIK + index, FIRST_CIK + count, len(originals)):
            head, deflater = b'{"cik":%d' % cik, zlib.compressobj(wbits=-15)
            start = deflater.compress(head) + deflater.flush(zlib.Z_FULL_FLUSH)
            end = struct.pack("<II", zlib.crc32(rest, zlib.crc32(head)), len(head) + len(rest))
            name = f"CIK{cik:010d}.json"
            if cik < FIRST_CIK + with_facts:
                packed = GZIP_HEADER + start + deflated + end
                (folder / "companyfacts" / f"{name}.gz").write_bytes(packed)
            record = {"cik": cik, "name": f"Clone {cik}", "sic": sic, "tickers": [f"C{cik}"]}
            (folder / "submissions" / name).write_text(json.dumps(record | {"filings": {}}))


def copy_rows(home: Path, imported: int, count: int) -> None:
    """Give each clone that was not imported the stored rows of its original, and no facts."""
    originals = len([*(SEC / "companyfacts").glob("*.json.gz")])
    with closing(sqlite3.connect(home / "market.db")) as store, store:
        for name in ("responses", "companies"):
            store.execute(f"ATTACH ? AS {name}", [str(home / f"{name}.db")])
        for cik in range(FIRST_CIK + imported, FIRST_CIK + count):
            original = FIRST_CIK + (cik - FIRST_CIK) % originals
            for table, fields in {
                "rows": "replace(stamp, 'C' || cik, 'C' || ?1), year_end, quarter_end",
                "cells": "term, value, unit, period, reason",
                "items": "name, packed",
            }.items():
                rows = f"SELECT as_of, ?1, {fields} FROM {table} WHERE as_of = '' AND cik = ?2"
                store.execute(f"INSERT INTO {table} {rows}", [cik, original])
            store.execute(
                "INSERT INTO responses SELECT ?, stored, x'' FROM responses WHERE key = ?",
                [facts_key(cik), facts_key(original)],
            )
        store.execute("UPDATE companies SET has_facts = 1")


def baseline() -> list[tuple[float, float]]:
    """CPU seconds to decompress and to parse each original."""
    costs = []
    for original in sorted((SEC / "companyfacts").glob("*.json.gz")):
        packed, start = original.read_bytes(), time.process_time()
        body, unpacked = gzip.decompress(packed), time.process_time()
        orjson.loads(body)
        costs.append((unpacked - start, time.process_time() - unpacked))
    return costs


def run(home: Path, *arguments: str, watch: bool = False) -> tuple[Cost, dict]:
    """A whole `finance-crew` process, with its workers."""
    command = [sys.executable, "-m", "finance_crew", *arguments, "--json", "--offline"]
    environment = {"FINANCE_CREW_HOME": str(home), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    peak, before, start = 0.0, _children_cpu(), time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, env=environment, cwd=home.parent)
        while watch and process.poll() is None:
            peak = max(peak, _megabytes(process.pid))
            time.sleep(0.2)
        if process.wait():
            raise SystemExit(f"{' '.join(arguments)} exited with {process.returncode}")
        cost = Cost(time.perf_counter() - start, _children_cpu() - before, peak)
        output.seek(0)
        return cost, json.load(output)


def measure(count: int, with_facts: int, other_periods: bool) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        files, home = Path(scratch, "files"), Path(scratch, "home")
        clone(files, count, with_facts)
        before = baseline()
        imported, report = run(home, "data", "import", str(files), watch=True)
        assert report["loaded"]["company facts"] == with_facts, report
        # Once on each side of the import, since a shared machine's speed drifts.
        bare = [each for costs in (before, baseline()) for each in islice(cycle(costs), count)]
        unzip, parse = (sum(column) / 2 for column in zip(*bare, strict=True))
        print(f"\n{count:,} companies: orjson {parse:.1f} s, and decompressing {unzip:.1f} s")
        ratio = imported.cpu / (unzip + parse) * count / with_facts
        if with_facts < count:
            copy_rows(home, with_facts, count)
        print(
            f"  import of {with_facts:,}: {imported.wall:.1f} s wall, {imported.cpu:.1f} s CPU, "
            f"{imported.megabytes:.0f} MB in all processes; CPU is "
            f"{ratio:.2f} times the baseline's (target: at most 1.5)"
        )
        costs = {"import": imported}
        for name, arguments in SCREENS.items():
            runs = [run(home, "screen", *arguments(n)) for n in range(5)]
            wall, cpu, _ = map(median, zip(*(cost for cost, _ in runs), strict=True))
            costs[name], found = Cost(wall, cpu), runs[0][1]
            print(
                f"  {name}: {wall:.2f} s wall, {cpu:.2f} s CPU, {found['matched']} matches of "
                f"{found['screened']:,}; {parse / wall:.0f} times faster than orjson by wall time, "
                f"{parse / cpu:.0f} by CPU (target at 8,000: 250)",
                flush=True,
            )
        for name, arguments in (NEW_FORMULAS | (OTHER_PERIODS if other_periods else {})).items():
            # In turns, since a shared machine's speed drifts.
            pairs = [
                [run(home, "screen", *each(n)) for each in (arguments, SCREENS["all sectors"])]
                for n in range(5)
            ]
            cpu, stored = (
                median(cost.cpu for cost, _ in runs) for runs in zip(*pairs, strict=True)
            )
            first, found = pairs[0][0]
            print(
                f"  {name}: {cpu:.2f} s CPU ({first.cpu:.2f} the first time), {found['matched']} "
                f"matches; {cpu / stored:.2f} times a stored screen's {stored:.2f} s"
                + " (target at 8,000: at most 3)"
                * (name in NEW_FORMULAS),
                flush=True,
            )
        print(f"  market.db: {(home / 'market.db').stat().st_size / 2**20:.0f} MB")
        return costs


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _megabytes(pid: int) -> float:
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * resource.getpagesize() / 2**20 + sum(map(_megabytes, map(int, children)))
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("companies", type=int, nargs="*", default=[800, 8000])
    parser.add_argument("--imported", type=int, default=sys.maxsize, help="at least 154")
    given = parser.parse_args()
    measured = {}
    for count in given.companies:
        other_periods = count == min(given.companies) <= given.imported
        measured[count] = measure(count, min(count, given.imported), other_periods)
    few, many = min(measured), max(measured)
    if few < many:
        print(f"\nCPU time for {many / few:g} times the companies:")
        for name, cost in measured[many].items():
            print(f"  {name}: {cost.cpu / measured[few][name].cpu:.1f} times")
