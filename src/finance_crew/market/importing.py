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
from typing import IO, NamedTuple, TypeVar

import msgspec

from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.table import MarketTable
from finance_crew.market.workers import in_batches
from finance_crew.settings import Settings
from finance_crew.sources import sec
from finance_crew.sources.cache import Cache, compressed
from finance_crew.sources.http import MEGABYTE
from finance_crew.sources.sec import CompanyFacts

MAX_BYTES = 200 * MEGABYTE
SUFFIXES = (".json", ".htm", ".html", ".xml")
#: A document that names no more tagged numbers than this, at both their ends, has no statements.
COVER_TAGS = 100
BOM = b"\xef\xbb\xbf"
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, NoData)
_WRONG_SHAPE = (KeyError, TypeError, ValueError, AttributeError, ArithmeticError)
T = TypeVar("T")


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
    """Stores SEC files, known by what they hold. A damaged one replaces nothing.

    With a `table`, each company's row is computed while its facts are in hand. Without one, the
    first screen computes it.
    """

    def __init__(self, cache: Cache, company_index: CompanyIndex, table: MarketTable | None = None):
        self._cache = cache
        self._company_index = company_index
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
        if ".xml" in Path(file.name.lower()).suffixes[-2:]:
            from finance_crew.market.insiders import store_form4  # It loads lxml.

            return "Forms 4" if store_form4(self._cache, self._company_index, body) else None
        if ".json" not in Path(file.name.lower()).suffixes[-2:]:
            return self._filing(body)
        try:
            fields = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
        except msgspec.ValidationError:  # JSON, but not an object.
            return None
        if {"cik", "facts"} <= fields.keys():
            # The cache reads one gzip member, whose last four bytes are its length.
            whole = gzipped and int.from_bytes(gzipped[-4:], "little") == len(body)
            return self._facts(body, gzipped if whole else None)
        if {"cik", "filings"} <= fields.keys():
            return self._profile(body)
        if b'"ticker"' in bytes(fields.get("fields") or fields.get("0") or b""):
            return self._listings(body, b'"exchange"' in bytes(fields.get("fields", b"")))
        return None

    def _facts(self, body: bytes, gzipped: bytes | None) -> str | None:
        try:
            file = CompanyFacts.read(body)
        except NoData:  # The archive has such files for some funds and shells.
            return None
        cik = int(file.cik)
        if self._table:
            self._table.add(file, gzipped or compressed(body))
        else:
            self._cache.store(sec.facts_key(cik), body)
        self._company_index.add_filer(cik, file.entity_name or f"CIK {cik}")
        return "company facts"

    def _filing(self, body: bytes) -> str | None:
        from finance_crew.sources.inline_xbrl import identify  # It loads lxml.

        if b"inlineXBRL" not in body:
            from finance_crew.market.releases import store_release

            return "earnings releases" if store_release(self._cache, body) else None
        try:
            document = sec.read_document(body)
        except ValueError as error:
            raise NoData(str(error)) from None
        cik, period_end, cover = identify(document)
        key = sec.filing_key(cik, period_end)
        # An amendment of Part III, or an 8-K of the same day, must not push out the report.
        is_report = cover["DocumentType"] in (*sec.ANNUAL, *sec.QUARTERLY)
        if is_report or body.count(b"nonFraction") > COVER_TAGS or not self._cache.keys(key):
            self._cache.store(key, body)
        name = cover.get("EntityRegistrantName") or f"CIK {cik}"
        self._company_index.add_cover(cik, name, cover.get("TradingSymbol", ""))
        return "filings"

    def _profile(self, body: bytes) -> str | None:
        registrant = sec.Profile.read(body).registrant()
        # The bulk archive also has nearly a million insiders and funds, with no industry.
        if not (registrant.sic or registrant.tickers):
            return None
        self._cache.store(sec.submissions_key(registrant.cik), body)
        self._company_index.add_registrant(registrant)
        return "company profiles"

    def _listings(self, body: bytes, has_exchanges: bool) -> str:
        self._company_index.add_listings(listings := sec.read_listings(body))
        self._cache.store(f"{sec.IMPORTED_TICKERS_KEY}{max(x.cik for x in listings)}", body)
        if has_exchanges:
            self._cache.store(sec.EXCHANGES_KEY, body)
        return "ticker lists"


def restore_index(cache: Cache, company_index: CompanyIndex) -> int:
    """Fill a company index that was lost from the stored responses. Returns how many it lacked."""
    lacking = sec.facts_stored(cache).keys() - {c.cik for c in company_index.with_facts()}
    if company_index.edition() and not lacking:
        return 0

    def stored(keys: Iterable[str], read: Callable[[bytes], T]) -> Iterator[T]:
        for key in keys:
            with suppress(Unavailable):  # A damaged one is left for the next download.
                yield cache.stored(key, read)

    for listings in stored([*cache.keys(sec.TICKERS_KEY), sec.EXCHANGES_KEY], sec.read_listings):
        company_index.add_listings(listings)
    for profile in stored(cache.keys("sec/submissions/"), sec.Profile.read):
        company_index.add_registrant(profile.registrant())
    for file in stored(map(sec.facts_key, lacking), CompanyFacts.read):
        company_index.add_filer(int(file.cik), file.entity_name or f"CIK {file.cik}")
    return len(lacking)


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
    importer, report = Importer(Cache(settings.home), table.company_index, table), ImportReport()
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
