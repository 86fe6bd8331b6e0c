import csv
import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from openpyxl import load_workbook

from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.finance.figures import Gap
from finance_crew.market.company_index import Company
from finance_crew.market.lookup import Lookup
from finance_crew.reports import export
from finance_crew.reports.export import EXTENSIONS, check_destination, save_report, save_screen
from finance_crew.reports.plain import screen_text
from tests.reports.samples import NOTICE, figure, hostile, report, screen

REPORT = report(figure("-1234.5"), Gap("ACME", "capex", "FY2025", "not reported"), draft="{E1}")


def text_of(path):
    if path.suffix.lower() != ".xlsx":
        return path.read_text("utf-8")
    with path.open("rb") as file:
        cells = (cell for sheet in load_workbook(file) for row in sheet for cell in row)
        return " ".join(f"{c.value} {c.hyperlink and c.hyperlink.target}" for c in cells)


def records(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.mark.parametrize("extension", [*EXTENSIONS, ".XLSX", ".Htm"])
def test_every_format_has_the_date_the_model_and_the_disclaimer(extension, tmp_path):
    path, today = tmp_path / f"out{extension}", date.today()
    save_report(path, REPORT, {"report": REPORT.markdown})
    assert NOTICE in text_of(path) and "not reported" in text_of(path)
    no_model = "by Finance Crew; no language model was used. This is not investment advice."
    save_screen(path, replace(screen(figure(5)), as_of=date(2025, 3, 1)))
    assert f"{today}, from what had been filed by 2025-03-01, {no_model}" in text_of(path)
    export.save_figures(path, Lookup([figure(5)], [], {"ACME": Company("ACME", "Acme")}, []))
    assert f"{today} {no_model}" in text_of(path)
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def test_a_screen_as_text_ends_with_the_notice():
    assert screen_text(screen(figure(5))).endswith("was used. This is not investment advice.")


@pytest.mark.parametrize("extension", [".html", ".md", ".xlsx", ".json"])
def test_a_screen_keeps_its_write_ups(extension, tmp_path):
    outcome = screen(figure(5))
    outcome.research.append({"report": REPORT.markdown})
    save_screen(path := tmp_path / f"out{extension}", outcome)
    assert NOTICE in text_of(path) and "no language model was used" not in text_of(path)


def test_markdown_and_json_are_what_the_command_prints(tmp_path):
    save_report(tmp_path / "out.md", REPORT, {})
    save_report(tmp_path / "out.json", REPORT, {"run": "é"})
    assert text_of(tmp_path / "out.md") == f"{REPORT.markdown}\n"
    assert json.loads(text_of(tmp_path / "out.json")) == {"run": "é"}


def test_csv_has_exact_values_with_their_sources_and_the_gaps(tmp_path):
    save_report(path := tmp_path / "out.csv", REPORT, {})
    found, gap, _ = records(path)
    assert (found["value"], found["source"]) == ("-1234.5", "https://sec.example/ACME/2025")
    assert (gap["kind"], gap["metric"], gap["value"]) == ("gap", "capex", "")


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "\t-1+1", "\r@SUM(1+1)"])
def test_text_in_a_csv_is_never_a_formula(text, tmp_path):
    save_report(tmp_path / "report.csv", hostile(text), {})
    save_screen(tmp_path / "screen.csv", screen(figure(5), name=text))
    for path in tmp_path.glob("*.csv"):
        cells = [cell for row in records(path) for cell in row.values() if "1+1" in cell]
        assert cells and not any(cell.lstrip()[0] in "=+-@" for cell in cells)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_no_key_reaches_a_file(extension, tmp_path, monkeypatch):
    leaky = hostile("secret&key_12345")
    monkeypatch.setenv("FMP_API_KEY", "secret&key_12345")
    save_report(path := tmp_path / f"out{extension}", leaky, {"report": leaky.markdown})
    assert "key_12345" not in text_of(path) and "[FMP_API_KEY]" in text_of(path)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("report.pdf", "Use one of .html, .md"),
        ("report", "Use one of .html, .md"),
        ("absent/report.html", "there is no folder"),
        (".", "it is a folder"),
        ("x" * 300 + ".html", "Choose another path"),
        ("nul\0.html", "Choose another path"),
    ],
)
def test_a_bad_destination_is_refused_with_its_fix(name, advice):
    with pytest.raises(UsageError, match=advice):
        check_destination(Path(name))


def test_a_folder_that_may_not_be_written_is_refused(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    with pytest.raises(UsageError, match="you may not write in"):
        check_destination(Path("report.html"))


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.md").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(FinanceCrewError, match="No space left"):
        save_report(path, REPORT, {})
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_saving_follows_a_link_and_keeps_a_file_private(tmp_path):
    (private := tmp_path / "private.md").touch(0o600)
    (link := tmp_path / "link.md").symlink_to(private)
    save_report(link, REPORT, {})
    assert NOTICE in private.read_text() and private.stat().st_mode & 0o777 == 0o600


def test_checking_a_destination_loads_no_heavy_library():
    script = "import sys, finance_crew.reports.export; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "finance_crew.reports.export" in loaded.stdout
    assert not {"xlsxwriter", "jinja2", "markdown_it", "rich", "lxml"} & set(loaded.stdout.split())
