"""Each piece of advice about a store, followed as a user would."""

import gzip

import pytest

from finance_crew.database import Database
from finance_crew.errors import FinanceCrewError
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import RATE
from tests.screens.synthetic import BulkSec, Filer

REVENUE = ("metrics", "ONE", "-m", "revenue", "--offline")


@pytest.fixture
def synced(cli, home, monkeypatch):
    monkeypatch.setattr(RATE, "wait", lambda: None)
    with BulkSec(Filer(1, "ONE"), Filer(2, "TWO")) as server:
        monkeypatch.setenv("SEC_BASE_URL", server.url)
        cli("data", "sync")
        yield home


def move_aside(store):
    for file in store.parent.glob(f"{store.name}*"):
        file.rename(file.with_name(f"old-{file.name}"))


def store_checks(cli):
    checks = cli("doctor", "--offline", "--json").json["checks"]
    return " ".join(f"{c['status']}: {c['detail']}" for c in checks if c["name"] == "stores")


@pytest.mark.parametrize(
    ("name", "command"),
    [("companies.db", "repair"), ("companies.db", "sync"), ("responses.db", "sync")],
)
def test_a_damaged_store_is_moved_aside_and_filled_again(synced, cli, name, command):
    move_aside(synced / name)
    (synced / name).write_text("not a database, " * 99)
    assert "It is damaged. Move it aside, then run" in cli(*REVENUE).err
    move_aside(synced / name)
    assert "Nothing is new" not in cli("data", command).out
    assert "$130" in cli(*REVENUE).out
    screen = cli("screen", "--sector", "consumer", "--exchange", "NYSE", "--where", "revenue > 0")
    assert "TWO" in screen.out
    assert "Nothing is new" in cli("data", "sync").out


def test_doctor_finds_a_lost_company_index(synced, cli):
    move_aside(synced / "companies.db")
    assert "lacks companies whose facts are stored: 2. Run" in store_checks(cli)
    cli("data", "repair")
    assert "failed" not in store_checks(cli)


@pytest.mark.parametrize("gzipped", [b"\0\1", gzip.compress(b"[]")], ids=["bytes", "shape"])
def test_doctor_finds_a_damaged_response(synced, cli, gzipped):
    Cache(synced).store_gzipped("sec/facts/1", gzipped)
    assert "damaged responses: 1, such as sec/facts/1" in store_checks(cli)
    assert cli("data", "repair", "--json").json["removed"] == ["sec/facts/1"]
    assert "failed" not in store_checks(cli)


def test_a_sync_replaces_a_response_that_was_found_damaged(synced, cli):
    Cache(synced).store_gzipped("sec/facts/1", b"\0\1")
    assert "is damaged" in cli(*REVENUE).out
    assert cli("data", "sync", "--json").json["loaded"] == {"company facts": 1}
    assert "$130" in cli(*REVENUE).out


def test_a_full_disk_is_not_called_damage(home):
    database = Database(home / "notes", ["CREATE TABLE notes (text)"])
    database.query("PRAGMA max_page_count = 3")
    with pytest.raises(FinanceCrewError, match="The disk is full") as failure:
        database.query("INSERT INTO notes VALUES (zeroblob(100000))")
    assert "aside" not in str(failure.value)
