"""The user's folder of notes and documents, kept in step with its index."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path, PureWindowsPath
from tempfile import mkdtemp
from typing import Any

from finance_crew.documents.cover import Cover, read_cover
from finance_crew.documents.formats import (
    LOCK_FILE,
    MAX_BYTES,
    OTHER_FORMAT,
    READERS,
    SLIDES,
    UNSUPPORTED,
    WORKBOOKS,
    read_file,
    reading,
)
from finance_crew.documents.index import Entry, Library
from finance_crew.documents.query import MAX_QUERY
from finance_crew.documents.search import Hit, find_reporters, search, without_other_companies
from finance_crew.errors import FinanceCrewError, Unreadable, UsageError, unknown
from finance_crew.settings import Settings
from finance_crew.text.company_names import squashed

MAX_FILES = 5000
PREFERENCES = "preferences.md"
#: Where in the folder a removed document is kept.
REMOVED = ".removed"
#: Hidden files, Office's lock files and macOS's leftovers are passed over in silence.
_LITTER = (".", "~$", "__MACOSX")

Progress = Callable[[str], None]


@dataclass
class Results:
    """What a search of the knowledge folder found, and what it could not read."""

    hits: list[Hit] = field(default_factory=list)
    #: Each file that could not be read, with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    #: Each file that was read only in part, with what was left out.
    incomplete: dict[str, str] = field(default_factory=dict)
    #: How many files were read, and how many passages embedded, for this search.
    indexed: int = 0
    embedded: int = 0
    notice: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "hits": [hit.to_json() for hit in self.hits],
            "skipped": [{"document": n, "reason": why} for n, why in self.skipped.items()],
            "incomplete": [{"document": n, "reason": why} for n, why in self.incomplete.items()],
            "indexed": self.indexed,
            "embedded": self.embedded,
        }

    def warnings(self) -> list[str]:
        """A sentence for each file that was not searched whole."""
        skipped = [f"{name} was skipped: {why}." for name, why in self.skipped.items()]
        return skipped + [
            f"{name} was read in part: {why}." for name, why in self.incomplete.items()
        ]


def check_query(query: str) -> None:
    """Raises `UsageError` for words that a person typed and that cannot be searched for."""
    if not any(map(str.isalnum, query)):
        raise UsageError('Give words to search for: finance-crew search "supplier risk"')
    if len(query) > MAX_QUERY:
        raise UsageError(f"The query has more than {MAX_QUERY:,} characters. Shorten it.")


def search_knowledge(
    settings: Settings,
    query: str,
    top: int = 5,
    document: str | None = None,
    progress: Progress = lambda message: None,
) -> Results:
    """Bring the index up to date, and search it."""
    if not settings.knowledge:
        return Results()
    files = list_files(settings.knowledge)
    chosen = files_named(document, files) if document else None
    with open_library(settings) as library:
        indexed = refresh(library, files, chosen, progress)
        entries = library.index.entries()
        skipped = {n: problem for n in chosen or entries if (problem := entries[n].problem)}
        covers = {name: entries[name].cover for name in chosen or entries}
        searched = without_other_companies(covers, find_reporters(query, covers.values()))
        incomplete = {n: omission for n in searched if (omission := entries[n].omission)}
        hits = search(library, query, top, chosen)
        return Results(hits, skipped, incomplete, indexed, library.vectors.embedded, library.notice)


def has_relevant(settings: Settings, question: str) -> bool:
    """Whether the folder says anything that bears on a question. An empty one costs nothing."""
    try:
        return any(hit.relevant for hit in search_knowledge(settings, question).hits)
    except FinanceCrewError:
        return True  # The tool will meet the same error, and report it.


def read_covers(settings: Settings, files: dict[str, Path], progress: Progress) -> dict[str, Cover]:
    """What each of the folder's files says that it is. With no files, no index is opened."""
    if not files:
        return {}
    with open_library(settings) as library:
        refresh(library, files, None, progress)
        return {name: entry.cover for name, entry in library.index.entries().items()}


def reports_named(settings: Settings, text: str) -> list[str]:
    """The files in the folder that are reports of a company which the text names."""
    files = list_files(settings.knowledge) if settings.knowledge else {}
    covers = read_covers(settings, files, lambda message: None)
    named = find_reporters(text, covers.values())
    kept = without_other_companies(covers, named) if named else {}
    return sorted(name for name, cover in kept.items() if cover.names)


def preferences(settings: Settings) -> list[str]:
    """The lines that the user has added to preferences.md, which bear on any question."""
    if not settings.knowledge or not (path := settings.knowledge / PREFERENCES).is_file():
        return []
    try:
        lines = "\n".join(read_file(path).pages()).splitlines()
    except (Unreadable, OSError) as problem:
        raise UsageError(f"{path} cannot be read: {problem}.") from None
    return [re.sub(r"^[-*+] ", "", line) for line in lines if line and not line.startswith("#")]


@contextmanager
def open_library(settings: Settings) -> Iterator[Library]:
    """Open the folder's index. Each folder has its own, so two projects can share a home."""
    key = hashlib.sha256(os.fsencode(Path(settings.knowledge or "").resolve())).hexdigest()[:16]
    with Library(settings.home / "documents" / f"knowledge-{key}", not settings.offline) as library:
        yield library


def list_files(folder: Path) -> dict[str, Path]:
    """The documents in a folder and below it, by their paths within it."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Create it, or change FINANCE_CREW_KNOWLEDGE.")
    files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A link to a folder above would be followed for ever.
        above = {path.resolve() for path in Path(parent, "_").parents}
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(_LITTER) and Path(parent, name).resolve() not in above
        ]
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(_LITTER)):
            if path.suffix.lower() in READERS.keys() | UNSUPPORTED:
                name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
                files[name] = path
        if len(files) > MAX_FILES:
            raise UsageError(
                f"{folder} has more than {MAX_FILES:,} documents. Point FINANCE_CREW_KNOWLEDGE at "
                "a smaller folder."
            )
    return files


def add_document(folder: Path, name: str, content: bytes) -> None:
    """Put a file that was sent into the folder itself. It never takes another's place."""
    path = folder / PureWindowsPath(name).name  # Which parts a path at either kind of slash.
    suffix = path.suffix.lower()
    with reading(name):
        if path.parent != folder or path.name.startswith(_LITTER) or not name.isprintable():
            raise Unreadable("its name is that of a hidden or temporary file. Rename it")
        if suffix not in READERS:
            raise Unreadable(OTHER_FORMAT)
        if len(content) > MAX_BYTES or not content:
            raise Unreadable("it is too large. Split it" if content else "it is empty")
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise UsageError(f"{path.name} is there already. Remove it, or rename this one.") from None
    except OSError as error:
        raise UsageError(f"{name[:80]} cannot be put in {folder}: {error.strerror}.") from None


def remove_document(folder: Path, name: str) -> Path:
    """Move a document to where no search looks, and return its new path."""
    if not (path := list_files(folder).get(name)):
        raise UsageError(f"{name[:80]} is not in the knowledge folder.")
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"{name} is in a linked folder, {path.parent.resolve()}. Remove it there.")
    try:
        (folder / REMOVED).mkdir(exist_ok=True)
        # A folder for each, so that two of one name are both kept.
        own = mkdtemp(prefix=f"{date.today()}-", dir=folder / REMOVED)
        return path.rename(Path(own, path.name))
    except OSError as error:
        raise UsageError(f"{name} cannot be removed: {error.strerror}.") from None


def index_knowledge(settings: Settings, progress: Progress) -> Mapping[str, Entry]:
    """Bring the index up to date, and return each document's record."""
    files = list_files(settings.knowledge) if settings.knowledge else {}
    with open_library(settings) as library:
        refresh(library, files, None, progress)
        return library.index.entries()


def page_url(folder: Path, document: str, page: int) -> str:
    """Where a passage of a document is, as it is cited."""
    return f"{(folder / document).absolute().as_uri()}#page={page}"


def refresh(
    library: Library, files: dict[str, Path], chosen: list[str] | None, progress: Progress
) -> int:
    """Drop deleted files, and index those that are new or changed. Returns how many were."""
    entries = library.index.entries()
    for name in entries.keys() - files.keys():
        library.remove(name)
    indexed = 0
    for name in chosen or files:
        try:
            indexed += _index(library, name, files[name], entries.get(name), progress)
        except OSError as error:
            # No stamp, so that it is tried again.
            library.add(name, Entry("", "", problem=f"it cannot be opened ({error.strerror})"), [])
    library.embed_notes()
    return indexed


def _index(library: Library, name: str, path: Path, old: Entry | None, progress: Progress) -> bool:
    status = path.stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    if old and old.stamp == stamp:
        return False
    if not path.is_file():
        raise OSError(0, "not a regular file")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if old and old.digest == digest:
        library.index.describe(name, old._replace(stamp=stamp))
        return False
    progress(f"Indexing {name}")
    try:
        document = read_file(path)
        pages = document.pages()
        # A model or a deck is the user's own work, even if it is called "Q3 earnings".
        cover = Cover() if name.lower().endswith(WORKBOOKS + SLIDES) else read_cover(name, pages)
        library.add(name, Entry(stamp, digest, cover, omission=document.omission), pages)
    except Unreadable as problem:
        library.add(name, Entry(stamp, digest, problem=str(problem)), [])
    return True


def files_named(wanted: str, files: dict[str, Path]) -> list[str]:
    """The files with this path, or else this name, or else these words in their names."""
    if Path(wanted).name.startswith("~$"):
        raise UsageError(f"{wanted} cannot be read: {LOCK_FILE}.")
    key = squashed(wanted)
    for fits in (
        lambda name: wanted == name or Path(wanted).resolve() == files[name].resolve(),
        lambda name: wanted.lower() in (files[name].name.lower(), files[name].stem.lower()),
        lambda name: key and key in squashed(name),
    ):
        if found := list(filter(fits, files)):
            return found
    raise UsageError(unknown("document", wanted, files))
