import io
import json
import subprocess
import sys

import lxml.html
import pytest

from finance_crew.checker.factcheck import MAX_BYTES
from tests.documents.office_files import saved, slides, word, workbook
from tests.documents.pdfs import pdf

TEXT = """Apple's revenue was $391 billion in fiscal 2024.
Its net income was $99 billion. Loyalty revenue was $9 billion.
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
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\x81\x8d", "not text"),
        (b"%PDF-1.7", "damaged"),
        (b"x" * (MAX_BYTES + 1), "over 1,000,000 bytes"),
    ],
    ids=["missing", "empty", "image", "pdf", "large"],
)
def test_bad_input_is_explained(cli, tmp_path, content, cause):
    if content:
        (tmp_path / "text").write_bytes(content)
    outcome = cli("check", "text", "--offline")
    assert outcome.code == 2
    assert cause in outcome.err


TRUE = "Apple's net income was $93.7 billion in fiscal 2024."
FALSE = "Apple's net income was $80 billion in fiscal 2023."
TABLE = [["Apple", "FY2024", "FY2023"], ["Net income", "$93.7 billion", "$80 billion"]]
BILLIONS = '"$"0.0,,," billion"'
FILES = {
    "utf-16.txt": lambda: f"{TRUE} {FALSE}".encode("utf-16"),
    "entities.md": lambda: f"{TRUE} {FALSE}".replace(" billion", "&nbsp;billion").encode(),
    "entities.html": lambda: f"<p>{TRUE}<p>{FALSE}".replace("'", "&rsquo;").encode(),
    "image.md": lambda: (
        f"{TRUE} {FALSE}\n\n![][a]\n\n[a]: <data:image/png;base64,{'5B+9/' * MAX_BYTES}>".encode()
    ),
    "table.html": lambda: "".join(f"<tr><td>{'<td>'.join(row)}" for row in TABLE).encode(),
    "table.csv": lambda: "\n".join(map(";".join, TABLE)).encode(),
    "letter.pdf": lambda: pdf(TRUE.replace("'s", ""), FALSE.replace("'s", "")),
    "memo.docx": lambda: saved(word(TRUE, FALSE)),
    "table.docx": lambda: saved(word(TABLE)),
    "deck.pptx": lambda: saved(slides((TRUE, [], FALSE))),
    "model.xlsx": lambda: saved(
        workbook(Sheet1=[TABLE[0], ["Net income", (93.7e9, BILLIONS), (80e9, BILLIONS)]])
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_document_gets_the_same_verdicts(cli, sec_home, tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name]())
    claims = cli("check", name, "--json", "--offline").json["claims"]
    assert [claim["verdict"] for claim in claims] == ["supported", "contradicted"]


def test_pages_that_could_not_be_checked_are_named(cli, sec_home, tmp_path):
    (tmp_path / "letter.pdf").write_bytes(pdf("Dear investors", ""))
    outcome = cli("check", "letter.pdf", "--json", "--offline")
    assert "letter.pdf was checked in part: page 2 has no text" in outcome.err
    assert "page 2 has no text" in outcome.json["notes"][-1]


def verdicts(cli, tmp_path, text, *options):
    (tmp_path / "text.md").write_text(text, encoding="utf-8")
    return [
        claim["verdict"] for claim in cli("check", "text.md", "--json", *options).json["claims"]
    ]


def test_a_sentence_with_no_figure_does_not_look_verified(cli, sec_home, tmp_path):
    (tmp_path / "text.md").write_text(f"{TRUE} Elon Musk resigned.")
    assert (
        "1 sentence states no figure and was not checked"
        in cli("check", "text.md", "--offline").out
    )
    assert cli("check", "text.md", "--offline", "--json").json["unchecked"] == [
        "Elon Musk resigned."
    ]


@pytest.fixture
def january(fmp):
    """FMP, with the closes of January 2024 as its only price history."""
    fmp.recordings = [each for each in fmp.recordings if "2024-02-22" not in each[0]["file"]]


def test_a_price_on_a_named_day_is_that_days(cli, sec_home, january, tmp_path):
    text = "Apple's stock price was $185.64 on 2024-01-02. It was $192.53 on January 2, 2024."
    assert verdicts(cli, tmp_path, text) == ["supported", "contradicted"]


def test_a_past_close_is_neither_the_quote_nor_the_day_befores(cli, sec_home, fmp, tmp_path):
    closes = {"2023-12-29": 192.53, "2024-01-02": 185.64, "2026-04-02": 255.92}
    rows = [{"symbol": "AAPL", "date": day, "price": price} for day, price in closes.items()]
    answers = {"light": rows, "quote": [{"symbol": "AAPL", "price": 308.63}]}
    fmp.override = lambda request: answers.get(request.path.rpartition("/")[2])
    text = """Apple shares closed at $255.92 on April 2, 2026.

Apple's stock price was $185.64 on 2024-01-02.

Apple's share price was $308.63 on April 2, 2026.

Apple's share price was $192.53 on January 2, 2024."""
    assert verdicts(cli, tmp_path, text) == ["supported"] * 2 + ["contradicted"] * 2


def test_ask_gives_the_price_of_a_named_day(cli, sec_home, january):
    answer = cli(
        "ask", "What was Apple's share price on January 2, 2024?", "--model", "builtin", "--json"
    ).json
    assert [(f["period"], f["value"]) for f in answer["figures"]] == [("2024-01-02", 185.64)]


REPORT = """Acme annual report (in millions)

Years ended December 31, 2024 2023

Revenue $ 5,400 $ 4,100

Net income 610 420

Backlog grew 12% to $2.3 billion in 2024.
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Acme's revenue was $5.4 billion in 2024.", ["supported"]),
        ("Acme's revenue was $4.1 billion in 2024.", ["contradicted"]),
        ("Acme's net income was $5.4 billion in 2024.", ["contradicted"]),
        ("Acme's backlog was $2.3 billion in 2024.", ["supported"]),
        ("Acme's backlog fell 12% in 2024.", ["unverifiable"]),
        ("Acme's payroll was $2.3 billion in 2024.", ["unverifiable"]),
        ("Apple's revenue was $5.4 billion in fiscal 2024.", ["contradicted"]),
    ],
)
def test_against_a_document(cli, sec_home, tmp_path, text, expected):
    (tmp_path / "acme.txt").write_text(REPORT)
    assert verdicts(cli, tmp_path, text, "--offline", "--against", "acme.txt") == expected


def test_a_missing_reference_is_named(cli, text):
    outcome = cli("check", text, "--offline", "--against", "absent.pdf")
    assert outcome.code == 2
    assert "absent.pdf cannot be read" in outcome.err


def test_out_marks_each_claim_and_links_its_source(cli, sec_home, tmp_path):
    (tmp_path / "text.md").write_text(
        f"{TRUE} {FALSE} <script>alert(1)</script> Elon Musk resigned."
    )
    cli("check", "text.md", "--offline", "--out", "marked.html")
    page = lxml.html.parse(tmp_path / "marked.html").getroot()
    marks = page.find_class("claim")
    assert [mark.find("small").text_content() for mark in marks][:2] == [
        "supported",
        "contradicted",
    ]
    trace = page.get_element_by_id(marks[1].find("a").get("href")[1:])
    assert trace.xpath(".//a/@href")[0].startswith("https://www.sec.gov/")
    assert not page.xpath("//section//script")


@pytest.mark.parametrize("name", ["out.md", "out.json", "out.csv", "out.xlsx"])
def test_out_writes_every_format(cli, sec_home, text, tmp_path, name):
    assert cli("check", text, "--offline", "--out", name).code == 3
    assert (tmp_path / name).stat().st_size > 200


def test_out_never_replaces_the_text(cli, text):
    assert cli("check", text, "--offline", "--out", text).code == 2
    assert text.read_text(encoding="utf-8-sig") == TEXT


ODD = "Apple trousered a cool $80 billion, bottom-line-wise, in fiscal 2023. Elon Musk resigned."
LISTED = {"span": "trousered a cool $80 billion", "company": "Apple", "metric": "net income"}
LISTED |= {"period": "FY2023", "value": "$80 billion", "kind": "level"}


@pytest.mark.parametrize(
    ("text", "listed", "expected"),
    [
        (ODD, [], ["unverifiable"]),
        (ODD, [LISTED], ["contradicted"]),
        (
            ODD.replace("80", "97"),
            [LISTED | {"span": "cool $97 billion", "value": "$97 billion"}],
            ["supported"],
        ),
        (ODD, [LISTED | {"value": "$97 billion"}], ["unverifiable"]),
        (ODD, [LISTED | {"span": "earned $80 billion"}], ["unverifiable"]),
        (ODD, [LISTED | {"company": "Microsoft"}], ["unverifiable"]),
        (ODD, [{"span": "Elon Musk resigned"}, {"span": 5}, "x"], ["unverifiable"] * 2),
        (
            "Apple's revenue was $97 billion in fiscal 2023.",
            [LISTED | {"span": "was $97 billion", "value": "$97 billion"}],
            ["contradicted"],
        ),
    ],
    ids=[
        "none",
        "false",
        "true",
        "other number",
        "other words",
        "other company",
        "event",
        "misread",
    ],
)
def test_a_model_lists_the_claims_and_code_judges_them(
    cli, sec_home, model, tmp_path, text, listed, expected
):
    model.script(**{"a fact-checker": [json.dumps({"claims": listed})]})
    assert verdicts(cli, tmp_path, text, "--offline", "--model", "scripted") == expected


def test_a_reply_that_is_no_list_is_an_error(cli, sec_home, model, text):
    model.script(**{"a fact-checker": ["It all looks right to me."]})
    outcome = cli("check", text, "--offline", "--model", "scripted")
    assert outcome.code == 1
    assert "did not list the claims" in outcome.err


def test_no_model_is_asked_or_imported_without_the_flag(sec_home, model, text):
    command = [sys.executable, "-X", "importtime", "-m", "finance_crew", "check", text, "--offline"]
    imported = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "finance_crew.checker.factcheck" in imported
    assert "crewai" not in imported
    assert not model.requests
