"""Synthetic companies, as the SEC and FMP would serve them. Their dates follow the calendar."""

import io
import json
import re
import zipfile
import zlib
from dataclasses import dataclass
from datetime import date, timedelta

from tests.support.servers import Server

SIC_NAMES = {"2080": "Beverages", "5812": "Retail-Eating Places", "7372": "Prepackaged Software"}


@dataclass
class Filer:
    cik: int
    ticker: str
    growth: float = 0.3
    public_float: float | None = 1e9
    sic: str | None = "2080"
    currency: str = "USD"
    exchange: str = "NYSE"
    #: Days since its latest fiscal year ended.
    age: int = 100
    #: How many quarters it has reported since.
    quarters: int = 0
    name: str | None = None

    @property
    def file(self):
        return f"CIK{self.cik:010d}.json"

    @property
    def end(self):
        return date.today() - timedelta(days=self.age)

    @property
    def revenues(self):
        return round(100e6 * (1 + self.growth)), 100_000_000

    def facts(self):
        filing = {"accn": f"{self.cik:010d}-00-000001", "form": "10-K"}
        filing["filed"] = str(self.end + timedelta(days=50))
        ends = (self.end, self.end - timedelta(days=365))
        years = [
            {"start": str(end - timedelta(days=364)), "end": str(end), "val": value, **filing}
            for end, value in zip(ends, self.revenues, strict=True)
        ]
        for quarter in range(1, self.quarters + 1):
            end = self.end + timedelta(days=91 * quarter)
            span = {"start": str(self.end + timedelta(days=1)), "end": str(end), "val": quarter}
            years.append(span | {"accn": str(quarter), "form": "10-Q", "filed": str(end)})
        facts = {"us-gaap": {"Revenues": {"units": {self.currency: years}}}}
        if self.public_float:
            cover = {"end": str(self.end - timedelta(days=180)), "val": self.public_float, **filing}
            facts["dei"] = {"EntityPublicFloat": {"units": {"USD": [cover]}}}
        name = self.name or f"{self.ticker.title()} Inc."
        return json.dumps({"cik": self.cik, "entityName": name, "facts": facts}).encode()

    def profile(self):
        known = {"sic": self.sic, "sicDescription": SIC_NAMES.get(self.sic), "filings": {}}
        listed = {"tickers": [self.ticker], "exchanges": [self.exchange]}
        return json.dumps({"cik": self.cik, "name": self.ticker, **known, **listed}).encode()


def write(folder, *filers):
    for filer in filers:
        for kind, body in {"companyfacts": filer.facts(), "submissions": filer.profile()}.items():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            (folder / kind / filer.file).write_bytes(body)
    return folder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, body in files.items():
            archive.writestr(zipfile.ZipInfo(name), body)
    return buffer.getvalue()


def matches(outcome):
    return [match["company"] for match in outcome.json["matches"]]


class BulkSec(Server):
    """The SEC's bulk archives, with ETags and, if `ranges`, byte ranges."""

    def __init__(self, *filers, ranges=True):
        super().__init__()
        self.ranges = ranges
        self.sent = 0
        self.publish(*filers)

    def publish(self, *filers, extra=None):
        rows = [[f.cik, f.ticker, f.ticker, f.exchange] for f in filers]
        listing = {"fields": ["cik", "name", "ticker", "exchange"], "data": rows}
        self.files = {
            "companyfacts.zip": zipped({f.file: f.facts() for f in filers} | (extra or {})),
            "submissions.zip": zipped({f.file: f.profile() for f in filers}),
            "company_tickers_exchange.json": json.dumps(listing).encode(),
        }

    def respond(self, request):
        if (body := self.files.get(request.path.rpartition("/")[2])) is None:
            return 404, "NoSuchKey"
        status, headers = 200, {"ETag": f'"{zlib.crc32(body)}"'}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("range", ""))
        if wanted and self.ranges:
            headers["Content-Range"] = f"bytes {wanted[1]}-{wanted[2]}/{len(body)}"
            status, body = 206, body[int(wanted[1]) : int(wanted[2]) + 1]
        self.sent += len(body)
        return status, body, headers


class SyntheticFmp(Server):
    """FMP's screener, quotes and income statements. A filer's float serves as its market cap."""

    def __init__(self, *filers):
        super().__init__()
        self.filers = {filer.ticker: filer for filer in filers}
        self.page_size = 1000
        self.quota = float("inf")

    def asked(self, endpoint):
        return [r.query for r in self.requests if r.path.endswith(f"/{endpoint}")]

    def respond(self, request):
        self.quota -= 1
        if self.quota < 0:
            return 429, {"Error Message": "Limit Reach . Please upgrade your plan"}
        query, endpoint = request.query, request.path.rpartition("/")[2]
        filer = self.filers.get(query.get("symbol"))
        if endpoint == "company-screener":
            start = int(query["page"]) * self.page_size
            return self._screened(query)[start : start + self.page_size]
        if endpoint == "available-industries":
            return [{"industry": name} for name in SIC_NAMES.values()]
        if endpoint == "search-symbol":
            return [{"symbol": ticker} for ticker in self.filers if ticker == query["query"]]
        if endpoint == "quote":
            return [{"marketCap": filer.public_float, "price": 10}] if filer else [{"price": 1.5}]
        if endpoint == "income-statement" and filer and query["period"] == "annual":
            return [
                {"date": str(filer.end - timedelta(days=365 * back)), "revenue": revenue}
                | {"fiscalYear": str(filer.end.year - back), "period": "FY"}
                | {"reportedCurrency": filer.currency}
                for back, revenue in enumerate(filer.revenues)
            ]
        return []

    def _screened(self, query):
        rows = (
            {"symbol": f.ticker, "companyName": f.ticker, "marketCap": f.public_float}
            | {"sector": "Technology" if f.sic == "7372" else "Consumer Defensive"}
            | {"industry": SIC_NAMES[f.sic], "exchange": f.exchange}
            for f in self.filers.values()
        )
        low, high = query.get("marketCapMoreThan", 0), query.get("marketCapLowerThan", "inf")
        return [
            row
            for row in rows
            if float(low) < row["marketCap"] < float(high)
            and all(
                query.get(key, row[key]) == row[key] for key in ("sector", "industry", "exchange")
            )
        ]
