"""The SEC's nightly archives: downloaded whole, or read in parts where the server allows it."""

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from finance_crew.errors import SourceFailure
from finance_crew.settings import Settings
from finance_crew.sources import sec
from finance_crew.sources.http import MEGABYTE, TransientFailure, retried

FACTS = "Archives/edgar/daily-index/xbrl/companyfacts.zip"
SUBMISSIONS = "Archives/edgar/daily-index/bulkdata/submissions.zip"
TICKERS = "files/company_tickers_exchange.json"
#: Most companies' files are smaller than this in the archive, so each takes one request.
READ_AHEAD = 256 * 1024


class BulkFile:
    """One file on the SEC's site. `version` names the copy that was last seen there."""

    def __init__(self, settings: Settings, client: httpx.Client, path: str) -> None:
        self.name = path.rpartition("/")[2]
        self.version = ""
        self._url = f"{settings.sec_base_url or 'https://www.sec.gov'}/{path}"
        self._client = client
        self._timeout = settings.http_timeout
        self._contact = settings.sec_user_agent or "finance-crew"
        self._size: int | None = None

    @retried
    def look(self) -> None:
        """Learn its version, and whether parts of it can be had, for the price of one byte."""
        with self._get({"Range": "bytes=0-0"}) as response:
            self.version = _version(response)
            size = response.headers.get("Content-Range", "").rpartition("/")[2]
            self._size = int(size) if response.status_code == 206 and size.isdigit() else None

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
        with self._get({}) as response, target.open("wb") as file:
            self.version = _version(response)
            length = response.headers.get("Content-Length", "")
            total = f" of {int(length) // MEGABYTE:,}" if length.isdigit() else ""
            for chunk in response.iter_bytes(MEGABYTE):
                file.write(chunk)
                progress(f"Downloading {self.name}: {file.tell() // MEGABYTE:,}{total} MB")

    @retried
    def _part(self, start: int, end: int) -> bytes:
        with self._get({"Range": f"bytes={start}-{end - 1}"}) as response:
            if response.status_code != 206 or _version(response) != self.version:
                raise SourceFailure(f"The SEC replaced {self.name} during the sync. Sync again.")
            return response.read()[: end - start]

    def _archive(self, source: Path | io.BufferedReader) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(source)
        except zipfile.BadZipFile:
            raise SourceFailure(
                f"{self.name} is not a complete zip file, so nothing was read from it. Sync again."
            ) from None

    @contextmanager
    def _get(self, headers: Mapping[str, str]) -> Iterator[httpx.Response]:
        headers = {"User-Agent": self._contact, "Accept-Encoding": "identity", **headers}
        sec.RATE.wait()
        try:
            with self._client.stream("GET", self._url, headers=headers, timeout=self._timeout) as r:
                self._check(r.status_code)
                yield r
        except (httpx.HTTPError, httpx.InvalidURL):
            raise TransientFailure(
                f"The download of {self.name} broke off. Check your connection, and sync again."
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


def _version(response: httpx.Response) -> str:
    return str(response.headers.get("ETag") or response.headers.get("Last-Modified") or "")
