import io
import sys

import pytest

from finance_crew.evidence.factcheck import MAX_BYTES

TEXT = """Apple's revenue was $391 billion in fiscal 2024.
Its net income was $99 billion. Services revenue was $96 billion.
"""


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "letter.md"
    path.write_text(TEXT, encoding="utf-8-sig")
    return path


def test_json_gives_each_claim_with_the_right_figure(cli, sec_home, text):
    outcome = cli("check", text, "--json", "--offline")
    claims = outcome.json["claims"]
    assert outcome.code == 3
    assert [claim["verdict"] for claim in claims] == ["supported", "contradicted", "unverifiable"]
    assert claims[1]["text"] == "Its net income was $99 billion."
    assert claims[1]["figure"]["value"] == 93_736_000_000
    assert claims[1]["figure"]["source"]["url"].startswith("https://www.sec.gov/")
    assert claims[2]["figure"] is None


def test_plain_output_has_the_figure_and_its_source(cli, sec_home, text):
    out = cli("check", text, "--offline").out
    assert "was $93,736 million, not $99 billion [1]" in out
    assert "[1] SEC: AAPL 10-K" in out
    assert out.endswith("1 supported, 1 contradicted, 1 unverifiable\n")


def test_standard_input_with_nothing_contradicted_exits_0(cli, sec_home, monkeypatch):
    typed = io.BytesIO(TEXT.splitlines()[0].encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(typed))
    outcome = cli("check", "-", "--offline")
    assert (outcome.code, outcome.out.splitlines()[-1][:11]) == (0, "1 supported")


def test_as_of_hides_later_filings(cli, sec_home, text):
    outcome = cli("check", text, "--json", "--offline", "--as-of", "2024-06-30")
    assert {claim["verdict"] for claim in outcome.json["claims"]} == {"unverifiable"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b" \n", "is empty"),
        (TEXT.encode("utf-16"), "not UTF-8"),
        (b"%PDF-1.7", "not UTF-8"),
        (b"x" * (MAX_BYTES + 1), "over 1,000,000 bytes"),
    ],
    ids=["missing", "empty", "utf-16", "pdf", "large"],
)
def test_bad_input_is_explained(cli, tmp_path, content, cause):
    if content:
        (tmp_path / "text").write_bytes(content)
    outcome = cli("check", "text", "--offline")
    assert outcome.code == 2
    assert cause in outcome.err
