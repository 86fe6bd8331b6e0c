import json
import re
from dataclasses import replace
from datetime import date, timedelta

import pytest

from finance_crew import mcp_server
from finance_crew.errors import UsageError
from finance_crew.mcp_server import MAX_CHARACTERS, Toolbox, as_text
from finance_crew.settings import Settings
from finance_crew.sources import fmp as fmp_client

BIG = ["AAPL", "NKE", "NVDA", "COST", "HD", "WMT"]


def toolbox(as_of=None):
    return Toolbox(Settings.load(), as_of)


def revenue(tools, year):
    asked = {"companies": ["AAPL"], "metrics": ["revenue"], "period": f"FY{year}"}
    return tools.call("metrics", asked)["figures"][0]


def test_a_forgotten_id_is_an_error_and_never_another_figure(sec_home, monkeypatch):
    monkeypatch.setattr(mcp_server, "MAX_REMEMBERED", 2)
    tools = toolbox()
    ids = [revenue(tools, year)["id"] for year in (2021, 2022, 2021, 2023)]
    assert ids == ["E1", "E2", "E1", "E3"]
    with pytest.raises(UsageError, match="not the id of a figure"):
        tools.call("calculator", {"formula": "E2 * 2"})
    [growth] = tools.call("calculator", {"formula": "growth(E3)"})["figures"]
    assert growth["value"] == pytest.approx(383_285 / 394_328 - 1)


def test_a_tool_can_be_called_more_often_than_an_agent_may(demo_home):
    tools = toolbox()
    answers = [tools.call("company_search", {"query": "Quillwing"}) for _ in range(60)]
    assert "Quillwing Airways" in as_text(answers[-1])


def test_neither_an_outage_nor_an_expired_answer_outlives_its_call(fmp, monkeypatch):
    monkeypatch.setattr(fmp_client, "QUOTE", replace(fmp_client.QUOTE, lifetime=timedelta(0)))
    tools, asked = toolbox(), {"companies": ["AAPL"]}
    fmp.override = lambda request: (500, "down")
    assert tools.call("quote", asked)["status"] == "failed"
    for price in (101.5, 102.25):
        row = [{"symbol": "AAPL", "price": price, "timestamp": 1_780_000_000}]
        fmp.override = lambda request, row=row: row if request.path.endswith("/quote") else None
        assert tools.call("quote", asked)["figures"][0]["value"] == price
    fmp.override = lambda request: (500, "down")
    assert "A copy stored on" in as_text(tools.call("quote", asked))


def test_a_key_that_a_service_repeats_is_blanked(fmp):
    row = [{"symbol": "AAPL", "companyName": fmp.KEY, "name": fmp.KEY, "exchange": "NASDAQ"}]
    fmp.override = lambda request: row
    answer = json.dumps(toolbox().call("profile", {"companies": ["AAPL"]}))
    assert ("[FMP_API_KEY]" in answer, fmp.KEY in answer) == (True, False)


def test_a_large_answer_loses_its_inputs_before_any_figure(sec_home):
    answer = toolbox().call("ratios", {"companies": BIG[:4]})
    assert {figure["company"] for figure in answer["figures"]} == set(BIG[:4])
    assert answer["notes"][-1].startswith("Left out for size: the inputs of computed figures.")


def test_a_huge_answer_is_cut_and_says_so_but_keeps_its_gaps(sec_home):
    asked = {"companies": [*BIG, "Nobodyx"], "period": "last 10 years"}
    answer = toolbox().call("ratios", asked)
    assert max(len(json.dumps(answer)), len(as_text(answer))) < MAX_CHARACTERS + 500
    left_out, total = re.search(r"last ([\d,]+) of ([\d,]+) figures", answer["notes"][-1]).groups()
    assert int(total.replace(",", "")) - int(left_out.replace(",", "")) == len(answer["figures"])
    assert (answer["status"], "Nobodyx" in as_text(answer)) == ("partial", True)


def test_a_long_texts_verdicts_are_cut_and_say_so(sec_home):
    text = "Apple's revenue was $391 billion in fiscal 2024.\n\n" * 400
    answer = toolbox().call("check", {"text": text})
    assert (answer["status"], len(json.dumps(answer)) < MAX_CHARACTERS + 500) == ("partial", True)
    assert "of 400 claims" in as_text(answer)


def test_text_shows_a_percentage_both_ways_with_its_inputs(sec_home):
    asked = {"companies": ["AAPL"], "metrics": ["net_margin"]}
    text = as_text(toolbox(date(2025, 1, 1)).call("metrics", asked))
    assert re.search(r"FY2024 \(to 2024-09-28\): 0.23971\d+ \(24.0%\) \[1\] = net_income /", text)
    assert "\n  E1.1 AAPL net_income FY2024 (to 2024-09-28): 93736000000 USD" in text


def test_a_tables_cell_is_a_figure_that_the_calculator_takes(tmp_path):
    (tmp_path / "knowledge").mkdir()
    (tmp_path / "knowledge/orders.csv").write_text("($ in millions),2024,2023\nBacklog,120,100")
    tools = toolbox()
    asked = {"document": "orders.csv", "rows": ["Backlog"], "columns": ["2024", "2023"]}
    assert tools.call("read_table", asked)["figures"][0]["source"]["page"] == 1
    assert tools.call("calculator", {"formula": "E1 - E2"})["figures"][0]["value"] == 20_000_000


def test_passages_come_with_their_documents(tmp_path):
    (tmp_path / "knowledge").mkdir()
    (tmp_path / "knowledge/notes.md").write_text("Quillwing hedges half of its jet fuel.")
    answer = toolbox().call("search_documents", {"query": "jet fuel hedges"})
    assert '"Quillwing hedges half of its jet fuel." notes.md, page 1 file://' in as_text(answer)


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("qoute", {}, 'unknown tool "qoute". Did you mean "quote"?'),
        ("metrics", {"companies": ["AAPL"]}, '"metrics" is wrong: Field required.'),
        ("segments", {"companies": ["AAPL"], "by": "colour"}, "should be 'product', 'geography'"),
        ("metrics", {"companies": ["AAPL"], "metrics": ["revnue"]}, 'Did you mean "revenue"?'),
        ("check", {"file": "a.md"}, 'one argument, "text"'),
        ("check", {"text": ""}, "The text is empty."),
    ],
)
def test_bad_arguments_are_named(tool, arguments, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        toolbox().call(tool, arguments)
