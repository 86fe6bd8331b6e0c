"""How often a search finds a page that FinanceBench's annotators gave as evidence.

    python benchmarks/retrieval.py FOLDER [--home DIR] [--ablate] [--anonymous] [--tuning-only]

FOLDER holds questions.jsonl and pdf/. FinanceBench is by Islam, Kannappan, Kiela, Qian, Scherrer
and Vidgen (Patronus AI, 2023), for non-commercial evaluation. It is not part of this project.
"""

import argparse
import hashlib
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pypdfium2 import PdfDocument

from finance_crew.documents.knowledge import list_files, open_library, refresh
from finance_crew.documents.search import Method, search
from finance_crew.settings import Settings

TOP = 5
REPEAT_EVERY = 5
#: Their questions were not read while the search was tuned.
HELD_OUT = ("AMCOR", "BOEING", "VERIZON")
ABLATIONS = {
    "without embeddings": Method(meaning=0),
    "without sections": Method(section=0),
    "without line items": Method(line_items=False),
    "without statements": Method(statement=0),
    "without periods": Method(by_period=False),
    "without companies": Method(by_company=False),
    "without all six": Method(False, False, False, 0, 0, 0),
}


@dataclass
class Clock:
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    @contextmanager
    def timing(self) -> Iterator[None]:
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.wall.append(time.perf_counter() - wall)
        self.cpu.append(time.process_time() - cpu)

    def __str__(self) -> str:
        wall, cpu = statistics.median(self.wall), statistics.median(self.cpu)
        return f"median {wall:.2f} s ({cpu:.2f} s of CPU), longest {max(self.wall):.2f} s"


def ranks(settings, questions, names, method, told, clock):
    """For each question, the place of the first right page, or None."""
    found = []
    for question in questions:
        name = names[question["document"]]
        with clock.timing(), open_library(settings) as library:
            hits = search(
                library, question["question"], TOP, [name] if told else None, None, method
            )
        if library.notice:
            raise SystemExit(library.notice)
        right = [hit.document == name and hit.page in question["pages"] for hit in hits]
        found.append(right.index(True) + 1 if any(right) else None)
    return found


def tally(questions, found):
    groups = {"all": [], "tuning": [], "held out": []}
    for question, rank in zip(questions, found, strict=True):
        groups["all"].append(rank)
        groups["held out" if question["document"].startswith(HELD_OUT) else "tuning"].append(rank)
    return ", ".join(
        f"{group} {sum(map(bool, own))}/{len(own)} (first: {own.count(1)})"
        for group, own in groups.items()
        if own
    )


def index(settings, files):
    clock = Clock()
    with clock.timing(), open_library(settings) as library:
        indexed = refresh(library, files, None, lambda message: None)
    if indexed == len(files):
        hundreds = sum(len(PdfDocument(path)) for path in files.values()) / 100
        wall, cpu = clock.wall[0] / hundreds, clock.cpu[0] / hundreds
        print(f"Indexing {hundreds * 100:.0f} pages: {wall:.2f} s a hundred ({cpu:.2f} s of CPU)")


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--home", type=Path, default=scratch, help="keep the index here")
    parser.add_argument("--ablate", action="store_true", help="also turn off each step in turn")
    parser.add_argument("--anonymous", action="store_true", help="hide the files' names")
    parser.add_argument("--tuning-only", action="store_true", help="skip the held-out questions")
    options = parser.parse_args()

    lines = (options.folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line) for line in lines]
    if options.tuning_only:
        questions = [q for q in questions if not q["document"].startswith(HELD_OUT)]
    settings = Settings(options.home, options.home, knowledge=options.folder / "pdf")
    files = list_files(settings.knowledge)
    names = {
        name: f"x{hashlib.sha256(name.encode()).hexdigest()[:8]}.pdf" if options.anonymous else name
        for name in files
    }
    index(settings, {names[name]: path for name, path in files.items()})

    for told, scope in ((True, "Told the document"), (False, "Over all documents")):
        first, again = Clock(), Clock()
        found = ranks(settings, questions, names, Method(), told, first)
        ranks(settings, questions[::REPEAT_EVERY], names, Method(), told, again)
        print(f"{scope}: {tally(questions, found)}")
        print(f"  query: {first}\n  asked again: {again}", flush=True)
    for label, method in ABLATIONS.items() if options.ablate else ():
        found = ranks(settings, questions, names, method, False, Clock())
        print(f"  {label}: {tally(questions, found)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
