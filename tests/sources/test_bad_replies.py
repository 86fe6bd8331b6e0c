"""A reply of the wrong shape is named, replaces nothing and is never kept."""

import gzip
import json
import os
import re
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from finance_crew.errors import SourceFailure
from finance_crew.market.sync import Sync
from finance_crew.settings import Settings
from finance_crew.sources import web_search
from finance_crew.sources.cache import Cache
from finance_crew.sources.inline_xbrl import identify
from finance_crew.sources.sec import FOREVER, RATE, Sec, filing_key
from tests.screens.synthetic import BulkSec, zipped
from tests.support.servers import Server, retyped

APPLE, ACCESSION, END = 320193, "0000320193-25-000073", date(2025, 6, 28)
FILE = "CIK0000320193.json"
#: Fields that the SEC itself leaves null.
NULLABLE = {"fy", "entityName", "sic", "sicDescription", "tickers", "exchanges", "reportDate"}
NULLABLE |= {"primaryDocument", "items", "isInlineXBRL"}
LOGIN = b"<html><body><form><input name=password></form></body></html>"


@pytest.fixture(autouse=True)
def no_rate_limit(monkeypatch):
    monkeypatch.setattr(RATE, "wait", lambda: None)


def recorded(shared, name):
    return gzip.decompress((shared / f"{name}.gz").read_bytes())


def sample(shared, kind):
    """A recorded reply, cut down to one of each repeated part."""
    if kind.startswith("company_tickers"):
        data = json.loads(recorded(shared, f"sec/{kind}.json"))
        return data | {"data": data["data"][:2]} if "data" in data else {"0": data["0"]}
    data = json.loads(recorded(shared, f"sec/{kind}/{FILE}"))
    if kind == "companyfacts":
        tag = data["facts"]["us-gaap"]["NetIncomeLoss"]
        tag["units"]["USD"] = tag["units"]["USD"][-2:]
        return data | {"facts": {"us-gaap": {"NetIncomeLoss": tag}}}
    recent = data["filings"]["recent"]
    at = recent["form"].index("10-Q")
    data["filings"]["recent"] = {name: column[at : at + 1] for name, column in recent.items()}
    return data | {"addresses": {}}


def sql(home, statement, *parameters):
    with closing(sqlite3.connect(home / "responses.db")) as database, database:
        return database.execute(statement, parameters).fetchall()


def read_facts(sec):
    facts = sec.facts(APPLE)
    return int(facts.cik), facts.entity_name, facts.units("us-gaap", "NetIncomeLoss")


READERS = {
    "company_tickers": Sec.listings,
    "companyfacts": read_facts,
    "submissions": lambda sec: (next(sec.submissions(APPLE)), sec.registrant(APPLE)),
}


def is_plausible(path, other):
    """Whether the SEC could have sent this: a null where it has them, or another CIK."""
    is_null = other is None and not NULLABLE.isdisjoint(path[-2:])
    return is_null or (path[-1:] == ("cik_str",) and other == "7")


@pytest.mark.parametrize("kind", READERS)
def test_a_field_of_another_type_changes_no_answer(sec, shared, home, kind):
    good, settings, cache = sample(shared, kind), Settings.load(), Cache(home)
    sec.override = lambda request: good
    expected = READERS[kind](Sec(settings, cache))
    [(copy,)] = sql(home, "SELECT body FROM responses")
    refused = 0
    for path, other, reply in retyped(good):
        if is_plausible(path, other):
            continue
        sql(home, "UPDATE responses SET stored = 1750000000, body = ?", copy)
        cache.notices.clear()
        sec.override = lambda request, reply=reply: json.dumps(reply)
        assert READERS[kind](Sec(settings, cache)) == expected, (path, other)
        if cache.notices:
            refused += 1
            assert "A copy stored on 2025-06" in cache.notices[0]
            assert sql(home, "SELECT body FROM responses") == [(copy,)]
    assert refused > 20


@pytest.mark.parametrize("kind", ["company_tickers_exchange", "companyfacts", "submissions"])
def test_a_field_of_another_type_in_a_bulk_file_is_named_or_harmless(shared, home, kind):
    def publish(kind, data):
        body = json.dumps(data).encode()
        is_list = kind.startswith("company_tickers")
        name = f"{kind}.json" if is_list else f"{kind}.zip"
        server.files[name] = body if is_list else zipped({FILE: body})

    def state():
        stored = Sec(Settings(home, home, offline=True), Cache(home))
        with closing(sqlite3.connect(home / "companies.db")) as index:
            companies = index.execute("SELECT * FROM companies").fetchall()
        return read_facts(stored), READERS["submissions"](stored), companies

    with BulkSec(ranges=False) as server:
        for each in ("company_tickers_exchange", "companyfacts", "submissions"):
            publish(each, sample(shared, each))
        settings = Settings(home, home, sec_base_url=server.url)
        Sync(settings).run()
        expected, named = state(), 0
        changes = {path: reply for path, other, reply in retyped(sample(shared, kind))}
        for path, reply in changes.items():
            publish(kind, reply)
            named += bool(Sync(settings).run().damaged)
            assert state() == expected, path
    assert named > 3


@pytest.mark.parametrize(("service", "file"), [("SERPER", "serper"), ("TAVILY", "tavily")])
def test_a_field_of_another_type_in_a_search_is_a_failure_or_left_out(shared, service, file):
    good = json.loads((shared / f"web/{file}-search.json").read_text())
    with Server(lambda request: good) as server:
        os.environ |= {f"{service}_API_KEY": "key", f"{service}_BASE_URL": server.url}
        settings = Settings.load()
        for path, _, reply in retyped(good):
            server.override = lambda request, reply=reply: json.dumps(reply)
            try:
                hits = web_search.search("q", False, settings)
            except SourceFailure as failure:
                assert "unexpected shape" in str(failure)
                continue
            assert len(hits) >= 4, path
            fields = {field for hit in hits for field in (hit.title, hit.text, hit.published)}
            assert fields.isdisjoint({"True", "[7]", "{'x': 7}"}), path


@pytest.mark.parametrize(
    "spoil",
    [
        lambda body: re.sub(rb'"val": ?(\d+)', rb'"val":"\1"', body),
        lambda body: b'{"cik": 320193, "facts": {}}',
        lambda body: body.replace(b"320193", b"789019", 1),
    ],
    ids=["numbers as text", "empty", "another company"],
)
def test_bad_facts_do_not_replace_good_ones(sec, cli, home, spoil):
    cli("metrics", "AAPL", "-m", "revenue")
    sql(home, "UPDATE responses SET stored = 1750000000 WHERE key LIKE 'sec/facts%'")
    sec.override = lambda request: spoil(sec.respond(request))
    out = cli("metrics", "AAPL", "-m", "revenue").out
    assert "$416,161M" in out
    assert "A copy stored on 2025-06" in out


@pytest.mark.parametrize(
    ("key", "gzipped"),
    [
        ("sec/tickers", gzip.compress(b"{}")),
        ("sec/tickers", gzip.compress(b'{"0": {"cik_str": 1, "ticker": "A", "title": 5}}')),
        ("sec/facts/320193", gzip.compress(b'{"cik":320193,"facts":{"a":{"b":{"units":7}}}}')),
        ("sec/facts/320193", b"not gzip"),
    ],
    ids=["no tickers", "a number as a name", "a number as units", "not gzip"],
)
def test_a_bad_copy_that_is_already_stored_heals(sec, cli, home, key, gzipped):
    Cache(home).store_gzipped(key, gzipped)
    assert "$416,161M" in cli("metrics", "AAPL", "-m", "revenue").out


def test_a_time_of_storing_in_milliseconds_is_no_crash(demo_home, cli):
    sql(demo_home, "UPDATE responses SET stored = stored * 1000")
    assert cli("metrics", "Fizzwick", "-m", "revenue").code == 0


@pytest.fixture
def filing(shared):
    return recorded(shared, "sec/filings/aapl-20250628.htm")


def serve_documents(sec, body):
    sec.override = lambda request: body if request.path.startswith("/Archives") else None


@pytest.mark.parametrize(
    "wrap",
    [
        lambda body: body.replace(b"</body>", b'<script src="/a?b&c" defer></script></body>'),
        lambda body: b"<DOCUMENT>\n<TYPE>10-Q\n<TEXT>\n<XBRL>\n%b\n</XBRL>\n</TEXT>\n" % body,
    ],
    ids=["script", "SGML"],
)
def test_what_the_sec_adds_to_a_filing_is_taken_off(sec, home, filing, wrap):
    serve_documents(sec, wrap(filing))
    body = Sec(Settings.load(), Cache(home)).filing(APPLE, ACCESSION, END)
    assert identify(body)[:2] == (APPLE, END)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda body: body[:-5000],
        lambda body: b"",
        lambda body: b"<html><body>Back soon</body></html>",
        lambda body: body.replace(b'scale="6"', b'scale="six"', 1),
        lambda body: body.replace(b"startDate>2", b"startDate>x", 1),
        lambda body: body.replace(b"endDate>2", b"endDate>x", 1),
        lambda body: body.replace(b"instant>2", b"instant>x", 1),
    ],
)
def test_a_bad_filing_is_not_kept_and_a_stored_one_heals(sec, home, filing, spoil):
    serve_documents(sec, spoil(filing))
    with pytest.raises(SourceFailure, match="unexpected shape"):
        Sec(Settings.load(), Cache(home)).filing(APPLE, ACCESSION, END)
    assert not Cache(home).has(filing_key(APPLE, END), FOREVER)
    Cache(home).store(filing_key(APPLE, END), spoil(filing))
    serve_documents(sec, filing)
    body = Sec(Settings.load(), Cache(home)).filing(APPLE, ACCESSION, END)
    assert identify(body)[:2] == (APPLE, END)


@pytest.mark.parametrize("name", ["a.htm", f"{ACCESSION}-index.htm"])
def test_another_page_is_not_kept_as_an_exhibit_or_an_index(sec, shared, home, name):
    errors = [file.read_bytes() for file in (shared / "sec/errors").iterdir()]
    for body in (b"", b"{}", LOGIN, b"<html><body><table>cut", *errors):
        serve_documents(sec, body)
        with pytest.raises(SourceFailure, match="unexpected shape"):
            Sec(Settings.load(), Cache(home)).document(APPLE, ACCESSION, name)
    assert Cache(home).keys() == []


def test_an_index_with_any_one_cell_changed_names_no_other_exhibit(sec, shared, home):
    index = recorded(shared, "sec-more/releases/NVDA_2026-04-26_8-K-index.htm")
    client = Sec(Settings.load(), Cache(home))
    serve_documents(sec, index)
    exhibits = client.exhibits(APPLE, "whole").items()
    assert exhibits
    for cell in list(re.finditer(rb"(?s)<td[^>]*>(.*?)</td>", index))[:15]:
        serve_documents(sec, index[: cell.start(1)] + b"7" + index[cell.end(1) :])
        assert client.exhibits(APPLE, str(cell.start())).items() <= exhibits
