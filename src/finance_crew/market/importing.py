"""Loading the SEC's own files from disk: single responses, folders, and the bulk archives."""

import gzip
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec

from finance_crew.errors import NoData, Unavailable, UsageError
from finance_crew.market.directory import Directory
from finance_crew.market.facts import Facts
from finance_crew.sources import sec
from finance_crew.sources.cache import Cache
from finance_crew.sources.company_facts import CompanyFacts
from finance_crew.sources.http import MEGABYTE
from finance_crew.sources.inline_xbrl import InlineFiling

MAX_BYTES = 200 * MEGABYTE
SUFFIXES = (".json", ".htm", ".html")
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, Unavailable)
_WRONG_SHAPE = (KeyError, TypeError, ValueError, AttributeError, ArithmeticError)

Opener = Callable[[], IO[bytes]]


@dataclass
class ImportReport:
    loaded: Counter[str] = field(default_factory=Counter)
    #: Files that are no SEC response, such as notes kept in the same folder.
    ignored: int = 0
    #: Each file that could not be read, with the reason.
    damaged: dict[str, str] = field(default_factory=dict)


class Importer:
    """Files are known by what they hold, not by their names. A damaged one replaces nothing."""

    def __init__(self, cache: Cache, directory: Directory) -> None:
        self._cache = cache
        self._directory = directory
        self._report = ImportReport()

    def load(self, path: Path, progress: Callable[[str], None]) -> ImportReport:
        if not path.exists():
            raise UsageError(f"{path} does not exist. Give a folder, a file or a zip of SEC data.")
        for name, opener in self._files(path):
            progress(name)
            try:
                kind = self._load(name, opener)
            except msgspec.ValidationError:
                self._report.damaged[name] = "its fields are not as the SEC writes them"
            except msgspec.DecodeError:
                self._report.damaged[name] = "it is not valid JSON"
            except _DAMAGE as error:
                self._report.damaged[name] = str(error).rstrip(".")
            except _WRONG_SHAPE:
                self._report.damaged[name] = "its fields are not as the SEC writes them"
            else:
                self._report.loaded.update([kind] if kind else [])
                self._report.ignored += not kind
        return self._report

    def _files(self, path: Path) -> Iterator[tuple[str, Opener]]:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and file.suffix.lower() != ".zip":
                yield str(file), partial(_open, file)
            elif file.is_file():
                try:
                    with zipfile.ZipFile(file) as archive:
                        for member in archive.infolist():
                            yield f"{file}:{member.filename}", partial(archive.open, member)
                except (zipfile.BadZipFile, OSError):
                    self._report.damaged[str(file)] = "it is not a complete zip file"

    def _load(self, name: str, opener: Opener) -> str | None:
        plain = name.lower().removesuffix(".gz")
        # macOS puts a "._" twin of every file into archives and onto other disks.
        if not plain.endswith(SUFFIXES) or Path(plain.rpartition(":")[2]).name.startswith("._"):
            return None
        with opener() as file, gzip.open(file) if name.lower().endswith(".gz") else file as content:
            body = content.read(MAX_BYTES + 1)
        if len(body) > MAX_BYTES:
            raise NoData(f"it is larger than {MAX_BYTES // MEGABYTE} MB")
        body = body.removeprefix(b"\xef\xbb\xbf")
        if plain.endswith(".json"):
            return self._response(body)
        if b"inlineXBRL" not in body:
            return None
        self._cache.store(sec.filing_key(*InlineFiling(body).identity()), body)
        return "filings"

    def _response(self, body: bytes) -> str | None:
        is_object = body.lstrip().startswith(b"{")
        keys = msgspec.json.decode(body, type=dict[str, msgspec.Raw] if is_object else list[Any])
        if "facts" in keys and "cik" in keys:
            file = CompanyFacts.read(body)
            Facts(file)  # Raises if the facts are unusable.
            self._cache.store(sec.facts_key(cik := int(file.cik)), body)
            self._directory.add_filer(cik, file.entity_name or f"CIK {cik}")
            return "company facts"
        data = msgspec.json.decode(body) if is_object else {}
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
            return "ticker lists"
        return None


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")
