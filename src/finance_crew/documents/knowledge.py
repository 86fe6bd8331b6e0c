"""The user's folder of notes and documents, kept in step with its index."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from finance_crew.documents.cover import read_cover, squashed
from finance_crew.documents.formats import READERS, Unreadable, read_file
from finance_crew.documents.hits import Hit
from finance_crew.documents.index import Entry
from finance_crew.documents.library import Library
from finance_crew.documents.search import search
from finance_crew.errors import FinanceCrewError, UsageError, unknown
from finance_crew.settings import Settings

MAX_FILES = 5000
PREFERENCES = "preferences.md"
#: Kinds of document that a user may expect to be read. Other files are passed over in silence.
OTHER_DOCUMENTS = frozenset(".doc .docx .xls .xlsx .ppt .pptx .odt .ods .rtf .epub .pages".split())
_LITTER = (".", "~$", "__MACOSX")

Progress = Callable[[str], None]


@dataclass
class Results:
    hits: list[Hit] = field(default_factory=list)
    #: Each file that could not be read, with the reason.
    skipped: dict[str, str] = field(default_factory=dict)
    #: How many files were read, and how many passages embedded, for this search.
    indexed: int = 0
    embedded: int = 0
    notice: str | None = None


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
    chosen = _named(document, files) if document else None
    with open_library(settings) as library:
        indexed = refresh(library, files, chosen, progress)
        entries = library.index.entries()
        skipped = {n: problem for n in chosen or entries if (problem := entries[n].problem)}
        hits = search(library, query, top, chosen)
        return Results(hits, skipped, indexed, library.vectors.embedded, library.notice)


def has_relevant(settings: Settings, question: str) -> bool:
    """Whether the folder says anything that bears on a question. An empty one costs nothing."""
    try:
        return any(hit.relevant for hit in search_knowledge(settings, question).hits)
    except FinanceCrewError:
        return True  # The tool will meet the same error, and report it.


def preferences(settings: Settings) -> list[str]:
    """The lines that the user has added to preferences.md, which bear on any question."""
    if not settings.knowledge or not (path := settings.knowledge / PREFERENCES).is_file():
        return []
    try:
        lines = "\n".join(read_file(path)).splitlines()
    except (Unreadable, OSError) as problem:
        raise UsageError(f"{path} cannot be read: {problem}.") from None
    return [re.sub(r"^[-*+] ", "", line) for line in lines if line and not line.startswith("#")]


@contextmanager
def open_library(settings: Settings) -> Iterator[Library]:
    """Each folder has an index of its own, so that two projects can share a home."""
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
            if path.suffix.lower() in READERS.keys() | OTHER_DOCUMENTS:
                name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
                files[name] = path
        if len(files) > MAX_FILES:
            raise UsageError(
                f"{folder} has more than {MAX_FILES:,} documents. Point FINANCE_CREW_KNOWLEDGE at "
                "a smaller folder."
            )
    return files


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
        pages = read_file(path)
        library.add(name, Entry(stamp, digest, read_cover(name, pages)), pages)
    except Unreadable as problem:
        library.add(name, Entry(stamp, digest, problem=str(problem)), [])
    return True


def _named(wanted: str, files: dict[str, Path]) -> list[str]:
    """The files with this path, or else this name, or else these words in their names."""
    key = squashed(wanted)
    for fits in (
        lambda name: wanted == name or Path(wanted).resolve() == files[name].resolve(),
        lambda name: wanted.lower() in (files[name].name.lower(), files[name].stem.lower()),
        lambda name: key and key in squashed(name),
    ):
        if found := list(filter(fits, files)):
            return found
    raise UsageError(unknown("document", wanted, files))
