import gzip
import json
import shutil
from pathlib import Path

import pytest

from finance_crew.market import importing, workers
from tests.screens.synthetic import Filer, matches, write, zipped

ONE = Filer(1, "ONE")


def revenue(cli, company="ONE"):
    return cli("metrics", company, "-m", "revenue", "--json").json["figures"][0]["value"]


def test_a_folder_is_imported_and_other_files_are_ignored(cli, tmp_path):
    folder = write(tmp_path / "sec", ONE)
    for name, body in {
        "notes.txt": "hi",
        "list.json": "[1]",
        "._x.json": "\0",
        "a.htm": "<p>",
    }.items():
        (folder / name).write_text(body)
    outcome = cli("data", "import", folder, "--json")
    loaded = {"company facts": 1, "company profiles": 1}
    assert (outcome.code, outcome.json) == (0, {"loaded": loaded, "ignored": 4, "damaged": {}})
    assert revenue(cli) == 130e6


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("facts.json", lambda body: b"\xef\xbb\xbf" + body),
        ("facts.JSON.GZ", gzip.compress),
        ("facts.json.gz", lambda body: body),  # As some browsers save it.
        ("facts.json.gz", lambda body: gzip.compress(b"\xef\xbb\xbf" + body)),
        ("facts.json.gz", lambda body: gzip.compress(body[:50]) + gzip.compress(body[50:])),
        ("companyfacts.zip", lambda body: zipped({ONE.file: body, "CIK0000000002.json": "{}"})),
    ],
)
def test_facts_are_read_however_they_are_packed(cli, tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(ONE.facts()))
    assert cli("data", "import", name).code == 0
    assert revenue(cli, "1") == 130e6


def test_the_bulk_archives_are_imported_by_workers_without_their_insiders(cli, tmp_path):
    filers = [Filer(n, f"T{n}", growth=n / 100) for n in range(1, 41)]
    insider = {"x.json": json.dumps({"cik": 99, "name": "A Person", "sic": "", "filings": {}})}
    (tmp_path / "bulk").mkdir()
    (tmp_path / "bulk/companyfacts.zip").write_bytes(zipped({f.file: f.facts() for f in filers}))
    (tmp_path / "bulk/submissions.zip").write_bytes(
        zipped({f.file: f.profile() for f in filers} | insider)
    )
    report = cli("data", "import", "bulk", "--json").json
    assert (set(report["loaded"].values()), report["ignored"]) == ({40}, 1)
    found = cli("screen", "--where", "revenue_growth > 38%", "--sector", "consumer", "--json")
    assert (matches(found), found.err) == (["T39", "T40"], "")


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("cut.json", ONE.facts()[:-20]),
        ("empty.json", b""),
        ("cut.json.gz", gzip.compress(ONE.facts())[:-20]),
        ("shape.json", b'{"cik": 1, "facts": []}'),
        ("cik.json", ONE.facts().replace(b'"cik": 1', b'"cik": "one"')),
        ("value.json", ONE.facts().replace(b"130000000", b"null")),
        ("date.json", ONE.facts().replace(b'"end": "', b'"end": "x')),
        ("cut.zip", zipped({ONE.file: ONE.facts()})[:-20]),
        ("flipped.zip", zipped({ONE.file: ONE.facts()}).replace(b"130000000", b"930000000")),
        ("huge.json.gz", gzip.compress(ONE.facts() + b" " * 2**21)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named_and_replaces_nothing(cli, tmp_path, monkeypatch, name, body):
    monkeypatch.setattr(importing, "MAX_BYTES", 2**20)
    cli("data", "import", write(tmp_path / "first", ONE))
    (write(tmp_path / "second", Filer(2, "TWO")) / name).write_bytes(body)
    outcome = cli("data", "import", "second")
    assert (outcome.code, f"Skipped second/{name}" in outcome.err) == (3, True)
    assert (revenue(cli), revenue(cli, "TWO")) == (130e6, 130e6)
    assert matches(cli("screen", "--where", "revenue == 130M", "--json")) == ["ONE", "TWO"]


@pytest.mark.parametrize("path", ["nowhere", "empty"])
def test_nothing_to_import_is_an_error(cli, tmp_path, path):
    (tmp_path / "empty").mkdir()
    outcome = cli("data", "import", path)
    assert (outcome.code, outcome.err.startswith(f"error: {path} ")) == (2, True)


def test_a_long_import_does_not_pile_up_open_files(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "BATCH", 1)
    monkeypatch.setattr(workers, "WORTH_STARTING", 100)  # So that they would be this process's.
    folder = write(tmp_path / "sec", *(Filer(n, f"T{n}") for n in range(1, 16)))
    before = len(list(Path("/dev/fd").iterdir()))
    assert cli("data", "import", folder).code == 0
    assert len(list(Path("/dev/fd").iterdir())) - before < 30


def test_a_filings_index_page_is_ignored_and_not_called_damaged(cli, shared, tmp_path):
    folder = write(tmp_path / "sec", ONE)
    shutil.copy(shared / "sec-more" / "releases" / "NVDA_2026-04-26_8-K-index.htm.gz", folder)
    outcome = cli("data", "import", folder, "--json")
    assert (outcome.code, outcome.json["ignored"]) == (0, 1)
