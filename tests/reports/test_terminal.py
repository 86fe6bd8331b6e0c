import io
import sys

import pytest
from rich.console import Console

from finance_crew.cli.console import command, print_report
from finance_crew.finance.display import show
from finance_crew.reports.terminal import draw, sparkline
from tests.reports.samples import NOTICE, figure, hostile, report

METRICS = ("revenue", "net_income", "capex", "total_assets", "operating_cash_flow")
FIGURES = [
    figure((year - 2019) * 7.001e9 * 3**n, metric, year=year)
    for n, metric in enumerate(METRICS)
    for year in range(2020, 2026)
]
REPORT = report(*FIGURES, draft="Revenue was {E6}.")


def drawn(result, width=120):
    draw(result.content, Console(file=(file := io.StringIO()), width=width))
    return file.getvalue()


def test_a_pipe_gets_the_markdown(capsys):
    print_report(REPORT)
    assert capsys.readouterr().out == f"{REPORT.markdown}\n"


def test_a_terminal_gets_tables_with_trends(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "140")
    print_report(REPORT)
    out = capsys.readouterr().out
    assert "$42,006 million" in out and "▁▂▄▅▇█" in out and NOTICE in out
    assert "|" not in out and "#" not in out


@pytest.mark.parametrize("width", [32, 40, 61, 80, 200])
def test_no_width_cuts_a_number_or_overflows(width):
    text = drawn(REPORT, width)
    assert all(f"{show(each, short=True)} [" in text for each in FIGURES)
    assert max(len(line) for line in text.splitlines() if "https:" not in line) <= width


def test_numbers_line_up_whatever_their_sources():
    derived = figure(22, year=2024, inputs=(figure(1, year=2023), figure(2, year=2022)))
    lines = drawn(report(derived, figure(333))).splitlines()
    ends = [
        line.index(text) + len(text) for text in ("$22", "$333") for line in lines if text in line
    ]
    assert len(ends) == 2 and ends[0] == ends[1]


def test_a_trend_shows_a_missing_year_and_never_spans_currencies():
    years = [figure(value, year=year) for year, value in [(2021, -5), (2022, 9), (2024, 2)]]
    assert sparkline(years) == "▁█ ▅"
    assert sparkline([*years, figure(1, unit="EUR")]) == ""
    assert sparkline([figure(n, company=f"C{n}", year=2020 + n) for n in range(3)]) == ""


def test_a_terminal_without_unicode_gets_plain_characters(monkeypatch):
    monkeypatch.setattr(sys, "stdout", file := io.TextIOWrapper(io.BytesIO(), "ascii"))
    monkeypatch.setattr(file, "isatty", lambda: True)
    with command():
        print_report(report(*FIGURES, draft="Nestlé: {E6}"))
    file.seek(0)
    text = file.read()
    assert "$42,006M" in text and "Nestl?" in text and "??" not in text


def test_text_cannot_style_or_steer_the_terminal():
    text = drawn(hostile("[/bold][red]:smile:\x1b[2J"))
    assert text.count("[/bold][red]:smile:") > 5 and "\x1b" not in text
