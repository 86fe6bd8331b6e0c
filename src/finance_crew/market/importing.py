"""Loading the SEC's own files from disk: single responses, folders, and the bulk archives."""

import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.market.directory import Directory
from finance_crew.market.exchanges import EXCHANGES_KEY
from finance_crew.market.facts import Facts
from finance_crew.market.table import MarketTable
from finance_crew.market.workers import in_batches
from finance_crew.settings import Settings
from finance_crew.sources import sec
from finance_crew.sources.cache import Cache, compressed
from finance_crew.sources.company_facts import CompanyFacts
from finance_crew.sources.http import MEGABYTE

MAX_BYTES = 200 * MEGABYTE
SUFFIXES = (".json", ".htm", ".html")
BOM = b"\xef\xbb\xbf"
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, NoData)
_WRONG_SHAPE = (KeyError, TypeError, ValueError, AttributeError, ArithmeticError)


class File(NamedTuple):
    """A file's bytes as they are on disk, or why they cannot be read."""

    name: str
    content: bytes = b""
    problem: str | None = None

    @classmethod
    def read(cls, name: str, opener: Callable[[], IO[bytes]]) -> "File":
        try:
            with opener() as stream:
                return cls(name, _bounded(stream) if _is_data(name) else b"")
        except _UNREADABLE as error:
            return cls(name, problem=str(error).rstrip(".") or "it is cut short")


@dataclass
class ImportReport:
    loaded: Counter[str] = field(default_factory=Counter)
    #: Files that are no SEC response, such as notes kept in the same folder.
    ignored: int = 0
    #: Each file that could not be read, with the reason.
    damaged: dict[str, str] = field(default_factory=dict)

    def add(self, other: "ImportReport") -> None:
        self.loaded += other.loaded
        self.ignored += other.ignored
        self.damaged |= other.damaged


class Importer:
    """Files are known by what they hold, not by their names. A damaged one replaces nothing.

    With a `table`, each company's row is computed while its facts are in hand. Without one, the
    first screen computes it.
    """

    def __init__(self, cache: Cache, directory: Directory, table: MarketTable | None = None):
        self._cache = cache
        self._directory = directory
        self._table = table

    def load(self, path: Path) -> ImportReport:
        """Import a file, an archive or a folder in this process, with no workers to start."""
        report = ImportReport()
        for file in files_at(path):
            report.add(self.load_file(file))
        return report

    def load_file(self, file: File) -> ImportReport:
        try:
            if file.problem:
                raise NoData(file.problem)
            kind = self._load(file)
            return ImportReport(Counter([kind] if kind else []), ignored=int(not kind))
        except msgspec.ValidationError:
            problem = "its fields are not as the SEC writes them"
        except msgspec.DecodeError:
            problem = "it is not valid JSON"
        except (*_UNREADABLE, Unavailable) as error:
            problem = str(error).rstrip(".")
        except _WRONG_SHAPE:
            problem = "its fields are not as the SEC writes them"
        return ImportReport(damaged={file.name: problem})

    def _load(self, file: File) -> str | None:
        if not _is_data(file.name):
            return None
        gzipped = file.content if file.content.startswith(b"\x1f\x8b") else None
        body = _bounded(gzip.GzipFile(fileobj=io.BytesIO(gzipped))) if gzipped else file.content
        if body.startswith(BOM):
            body, gzipped = body.removeprefix(BOM), None
        if ".json" not in Path(file.name.lower()).suffixes[-2:]:
            return self._filing(body)
        with suppress(msgspec.ValidationError):
            facts = CompanyFacts.read(body)
            # The cache reads one gzip member, whose last four bytes are its length.
            whole = gzipped and int.from_bytes(gzipped[-4:], "little") == len(body)
            return self._facts(facts, body, gzipped if whole else None)
        return self._response(body)

    def _facts(self, file: CompanyFacts, body: bytes, gzipped: bytes | None) -> str:
        cik = int(file.cik)
        if self._table:
            self._table.add(file, gzipped or compressed(body))
        else:
            Facts(file)  # Raises if the facts are unusable.
            self._cache.store(sec.facts_key(cik), body)
        self._directory.add_filer(cik, file.entity_name or f"CIK {cik}")
        return "company facts"

    def _filing(self, body: bytes) -> str | None:
        from finance_crew.sources.inline_xbrl import InlineFiling  # It loads lxml.

        if b"inlineXBRL" not in body:
            return None
        self._cache.store(sec.filing_key(*InlineFiling(body).identity()), body)
        return "filings"

    def _response(self, body: bytes) -> str | None:
        data: Any = msgspec.json.decode(body)
        if not isinstance(data, dict):
            return None
        if "facts" in data and "cik" in data:
            raise TypeError("company facts of another shape")
        if "filings" in data and "cik" in data:
            registrant = sec.Registrant.read(data)
            # The bulk archive also has nearly a million insiders and funds, with no industry.
            if not (registrant.sic or registrant.tickers):
                return None
            self._cache.store(sec.submissions_key(registrant.cik), body)
            self._directory.add_registrant(registrant)
            return "company profiles"
        if "ticker" in data.get("fields", ()) or "cik_str" in data.get("0", ()):
            self._directory.add_listings(sec.read_listings(data))
            if "exchange" in data.get("fields", ()):
                self._cache.store(EXCHANGES_KEY, body)
            return "ticker lists"
        return None


def import_files(
    settings: Settings, files: Iterable[File]
) -> Iterator[tuple[list[str], ImportReport]]:
    """Import into the market table on every core. Yields each batch's names once it is stored."""
    return in_batches(partial(_import_batch, settings), files)


def files_at(path: Path) -> Iterator[File]:
    if not path.exists():
        raise UsageError(f"{path} does not exist. Give a folder, a file or a zip of SEC data.")
    found = [file for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]
    # Facts go last, since a row must be computed again if its ticker or industry comes later.
    for file in sorted(found, key=lambda f: ("facts" in str(f.relative_to(path)).lower(), f)):
        if file.suffix.lower() != ".zip":
            yield File.read(str(file), partial(_open, file))
            continue
        try:
            with zipfile.ZipFile(file) as archive:
                for member in archive.infolist():
                    yield File.read(f"{file}:{member.filename}", partial(archive.open, member))
        except (zipfile.BadZipFile, OSError):
            yield File(str(file), problem="it is not a complete zip file")


def _import_batch(settings: Settings, files: list[File]) -> tuple[list[str], ImportReport]:
    table = MarketTable(settings)
    importer, report = Importer(Cache(settings.home), table.directory, table), ImportReport()
    for file in files:
        report.add(importer.load_file(file))
    return [file.name for file in files], report


def _is_data(name: str) -> bool:
    plain = name.lower().removesuffix(".gz")
    # macOS puts a "._" twin of every file into archives and onto other disks.
    return plain.endswith(SUFFIXES) and not Path(plain.rpartition(":")[2]).name.startswith("._")


def _bounded(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    if len(body := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise NoData(f"it is larger than {MAX_BYTES // MEGABYTE} MB")
    return body


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")
