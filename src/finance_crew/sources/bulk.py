"""The SEC's nightly archives: downloaded whole, or read in parts where the server allows it."""

import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from finance_crew.errors import SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources import sec
from finance_crew.sources.http import MEGABYTE, Deadline, Service, TransientFailure, retried

if TYPE_CHECKING:
    import httpx

FACTS = "Archives/edgar/daily-index/xbrl/companyfacts.zip"
SUBMISSIONS = "Archives/edgar/daily-index/bulkdata/submissions.zip"
TICKERS = "files/company_tickers_exchange.json"
#: Most companies' files are smaller than this in the archive, so each takes one request.
READ_AHEAD = 256 * 1024


class BulkFile:
    """One file on the SEC's site. `version` names the copy that was last seen there."""

    def __init__(self, settings: Settings, path: str) -> None:
        self.name = path.rpartition("/")[2]
        self.version = ""
        self._url = f"{settings.sec_base_url or 'https://www.sec.gov'}/{path}"
        contact = settings.sec_user_agent or "finance-crew"
        headers = {"User-Agent": contact, "Accept-Encoding": "identity"}
        self._service = Service(f"The SEC ({self.name})", settings.http_timeout, headers, sec.RATE)
        self._size: int | None = None

    @retried
    def probe(self) -> None:
        """Learn its version, and whether parts of it can be had, for the price of one byte."""

        def read(response: "httpx.Response", _: Deadline) -> tuple[str, int | None]:
            self._check(response.status_code)
            size = response.headers.get("Content-Range", "").rpartition("/")[2]
            has_ranges = response.status_code == 206 and size.isdecimal()
            return _version(response), int(size) if has_ranges else None

        first_byte = {"Range": "bytes=0-0"}
        self.version, self._size = self._service.stream(self._url, read, headers=first_byte)

    def in_parts(self) -> zipfile.ZipFile | None:
        """The archive, fetched only as far as it is read. None if the server cannot do that."""
        if not self._size:
            return None
        return self._archive(io.BufferedReader(_Remote(self._size, self._part), READ_AHEAD))

    def whole(self, scratch: Path, progress: Callable[[str], None]) -> zipfile.ZipFile:
        self.download(scratch, progress)
        return self._archive(scratch)

    @retried
    def download(self, target: Path, progress: Callable[[str], None]) -> None:
        def read(response: "httpx.Response", deadline: Deadline) -> str:
            self._check(response.status_code)
            length = response.headers.get("Content-Length", "")
            total = f" of {int(length) // MEGABYTE:,}" if length.isdecimal() else ""
            for chunk in _megabytes(response, deadline):
                file.write(chunk)
                progress(f"Downloading {self.name}: {file.tell() // MEGABYTE:,}{total} MB")
            return _version(response)

        with target.open("wb") as file:
            self.version = self._service.stream(self._url, read)

    @retried
    def _part(self, start: int, end: int) -> bytes:
        def read(response: "httpx.Response", deadline: Deadline) -> bytes:
            self._check(response.status_code)
            if response.status_code != 206 or _version(response) != self.version:
                raise SourceFailure(f"The SEC replaced {self.name} during the sync. Sync again.")
            part = bytearray()
            for chunk in _megabytes(response, deadline):
                part += chunk
                if len(part) > end - start:
                    break
            return bytes(part[: end - start])

        return self._service.stream(self._url, read, headers={"Range": f"bytes={start}-{end - 1}"})

    def _archive(self, source: Path | io.BufferedReader) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(source)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise SourceFailure(
                f"{self.name} is not a complete zip file, so nothing was read from it. Sync again."
            ) from None

    def _check(self, status: int) -> None:
        answer = f"The SEC answered HTTP {status} for {self.name}."
        if status >= 500:
            raise TransientFailure(f"{answer} Try again later.")
        if status in (403, 429):
            raise SourceFailure(
                f'{answer} Set SEC_USER_AGENT="Your Name you@example.com". If it is set, you are '
                "over the SEC's rate limit: wait ten minutes."
            )
        if status not in (200, 206):
            raise SourceFailure(f"{answer} Check SEC_BASE_URL.")


class _Remote(io.RawIOBase):
    """A file on a server, as `zipfile` needs it: one that can seek."""

    def __init__(self, size: int, part: Callable[[int, int], bytes]) -> None:
        self._size = size
        self._part = part
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        part = self._part(self._position, end) if end > self._position else b""
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)


def _megabytes(response: "httpx.Response", deadline: Deadline) -> Iterator[bytes]:
    """The body, in parts of about a megabyte that must each arrive within the timeout."""
    part = bytearray()
    for chunk in response.iter_bytes():
        deadline.check()
        part += chunk
        if len(part) >= MEGABYTE:
            yield bytes(part)
            part.clear()
            deadline.renew()
    yield bytes(part)


def _version(response: "httpx.Response") -> str:
    return str(response.headers.get("ETag") or response.headers.get("Last-Modified") or "")
