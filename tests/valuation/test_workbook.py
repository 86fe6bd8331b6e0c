"""LibreOffice is given each workbook without its stored results, so it has to calculate them."""

import subprocess

import pytest
from openpyxl import load_workbook

from finance_crew.reports.export import save_valuation
from finance_crew.valuation.assumptions import read_overrides
from finance_crew.valuation.valuer import Valuer

CASES = {"bear": read_overrides({"terminal_growth": "1%", "shares": "20B"})}


def results(path):
    """The value, the sensitivity table and the bear case, as the sheet Model has them."""
    rows = list(load_workbook(path, data_only=True)["Model"].values)
    at = {
        row[0].partition(", by")[0] + "," * (", by" in row[0]): n
        for n, row in enumerate(rows)
        if row[0]
    }
    table = [cell for row in rows[at["Value per share,"] + 2 :][:5] for cell in row[2:7]]
    return [rows[at["Value per share"]][1], *table, rows[at["Bear"]][1]]


def expected(valuation):
    table = [cell for row in valuation.sensitivity.values for cell in row]
    figures = [valuation.value_per_share, *table, valuation.cases[0].value]
    return [pytest.approx(float(figure.value)) if figure else "n/a" for figure in figures]


def test_libreoffice_gets_our_values_before_and_after_a_change(
    market, program, published, tmp_path
):
    trials = [
        ("AMZN", published, {}),
        ("AMZN", published, {"growth": 0.07, "cost_of_capital": 0.1, "reinvestment_lag": 3}),
        ("AAPL", {}, {"beta": 0.3, "target_margin": 0.2, "reinvestment_lag": 0}),
        ("AAPL", {}, {"cost_of_capital": 0.11, "terminal_return_on_capital": 0.15}),
        ("JPM", {}, {"return_on_equity": 0.12, "risk_free_rate": 0.025}),
    ]
    wanted = {}
    for number, (company, given, changes) in enumerate(trials):
        valuer, path = (
            Valuer(market, market.companies.resolve(company)),
            tmp_path / f"{number}.xlsx",
        )
        save_valuation(path, first := valuer.value(read_overrides(given), CASES))
        assert results(path) == expected(first)
        workbook = load_workbook(path)
        for row in workbook["Model"].iter_rows():
            row[1].value = changes.get(row[3].value, row[1].value)
        workbook.save(path)  # openpyxl keeps no results.
        wanted[path.name] = expected(valuer.value(read_overrides(given | changes), CASES))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", "out", *wanted]
    command = [program("soffice", "libreoffice"), profile, *convert]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=240)
    assert round(results(tmp_path / "out/0.xlsx")[0], 2) == 103.79
    for name, values in wanted.items():
        assert results(tmp_path / "out" / name) == values, name


def test_a_declined_valuation_is_saved_with_its_reason(market, tmp_path):
    save_valuation(tmp_path / "a.xlsx", Valuer(market, market.companies.resolve("V")).value())
    text = str([row for sheet in load_workbook(tmp_path / "a.xlsx") for row in sheet.values])
    assert "There is no value" in text
    assert "Set shares" in text
