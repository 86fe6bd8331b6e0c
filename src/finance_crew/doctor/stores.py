"""What is kept on this computer. Nothing is made, upgraded or repaired here."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryFile

from finance_crew.doctor.checks import Remark
from finance_crew.documents import index
from finance_crew.errors import FinanceCrewError, SourceFailure, UsageError
from finance_crew.market import directory, portfolio, sync, table
from finance_crew.memory import store
from finance_crew.runs import recording
from finance_crew.screens import history, live
from finance_crew.settings import Settings
from finance_crew.sources import cache

REBUILT = "Delete it, and it will be built again."
FETCHED = "Delete it and sync.db, then run `finance-crew data sync` or `data import` again."
YOURS = "Restore it from a backup, or move it aside to start without what it holds."
#: Each store's formats, and what to do if it is damaged.
STORES: dict[str, tuple[Sequence[str], str]] = {
    "companies.db": (directory.MIGRATIONS, FETCHED),
    "market.db": (table.MIGRATIONS, REBUILT),
    "memory.db": (store.MIGRATIONS, YOURS),
    "portfolio.db": (portfolio.MIGRATIONS, YOURS),
    "responses.db": (cache.MIGRATIONS, FETCHED),
    "runs.db": (recording.MIGRATIONS, YOURS),
    "screens.db": (history.MIGRATIONS, YOURS),
    "sync.db": (sync.MIGRATIONS, REBUILT),
    "text.db": (index.MIGRATIONS, REBUILT),
    "unfinished.db": (live.MIGRATIONS, REBUILT),
}
#: Chroma's own file, whose format is Chroma's affair.
CHROMA = "chroma.sqlite3"


def check_knowledge(settings: Settings) -> Iterator[Remark]:
    if (folder := settings.knowledge) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Make it, or unset FINANCE_CREW_KNOWLEDGE.")
    yield "ok", f"Your documents are read from {folder}."


def check_home(settings: Settings) -> Iterator[Remark]:
    home = settings.home.absolute()
    try:
        TemporaryFile(dir=next(path for path in (home, *home.parents) if path.exists())).close()
    except OSError as error:
        raise UsageError(
            f"Cannot write to {home}: {error.strerror}. Set FINANCE_CREW_HOME to a folder of yours."
        ) from None
    yield "ok", f"{home} can be written to."


def check_stores(settings: Settings) -> Iterator[Remark]:
    found = sorted(path for name in (*STORES, CHROMA) for path in settings.home.rglob(name))
    problems = [problem for path in found if (problem := _problem(path))]
    yield from map(FinanceCrewError, problems)
    if sound := len(found) - len(problems):
        yield "ok", f"Intact, and in a format that this version reads: {sound}."
    elif not found:
        yield "ok", "Nothing is stored yet."


def check_embeddings() -> Iterator[Remark]:
    from finance_crew.documents.embedding import MODEL, load_embedder

    try:
        load_embedder(download=False)(["A sentence."])
    except SourceFailure as failure:
        fix = "Searches go by keywords until it is. `finance-crew demo` downloads it."
        yield "warning", f"{failure}. {fix}"
    else:
        yield "ok", f"{MODEL} is at hand."


def _problem(path: Path) -> str | None:
    migrations, fix = STORES.get(path.name, (None, f"Delete {path.parent.parent}."))
    if not os.access(path, os.R_OK | os.W_OK):
        return f"{path} cannot be read and written. Check its owner and permissions."
    try:
        with closing(sqlite3.connect(path, timeout=10)) as database:
            [(damage,)] = database.execute("PRAGMA quick_check(1)")
            [(version,)] = database.execute("PRAGMA user_version")
            tables = _tables(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return f"{path} is locked. Wait for the command that is using it, and try again."
        damage = str(error)
    if damage != "ok":
        return f"{path} is damaged ({damage.splitlines()[-1]}). {fix}"
    if migrations is None:
        return None
    if version > len(migrations):
        return f"{path} has format {version}, and this version reads {len(migrations)}. Upgrade."
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(";".join(migrations[:version]))
        missing = sorted(_tables(model) - tables)
    return f"{path} is damaged (it has no table {missing[0]}). {fix}" if missing else None


def _tables(database: sqlite3.Connection) -> set[str]:
    return {
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type='table'")
    }
