import asyncio
import doctest
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

import finance_crew
from finance_crew import UnknownCompany, UsageError

MANUAL = (Path(__file__).parents[2] / "docs" / "integration.md").read_text()
QUESTION = "What was Quillwing Airways' revenue in 2025?"


def assert_mirrors(typed, plain):
    if is_dataclass(typed):
        for field in fields(typed):
            if field.name in plain:
                assert_mirrors(getattr(typed, field.name), plain[field.name])
            else:
                assert field.name == "_json" or not getattr(typed, field.name)
    elif isinstance(typed, tuple):
        for item, other in zip(typed, plain, strict=True):
            assert_mirrors(item, other)
    elif isinstance(typed, Decimal):
        assert typed == Decimal(str(plain))
    else:
        assert (str(typed) if isinstance(typed, date) else typed) == plain


def test_the_manuals_examples_run(sec_home):
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", MANUAL, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "integration.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted > 10) == (0, True)


def test_the_manual_names_everything_that_is_exported():
    for name in finance_crew.__all__:
        assert getattr(finance_crew, name).__name__ == name
        assert re.search(f"`{name}[`(]", MANUAL)
    assert not hasattr(finance_crew, "Settings")


def test_metrics_gives_what_the_command_prints(cli, sec_home):
    found = finance_crew.metrics(("nike", "Nobodyx"), {"net_margin": 1}.keys(), years=2)
    assert (found.status, len(found.figures), found.gaps[0].company) == ("partial", 2, "Nobodyx")
    printed = cli("metrics", "nike", "Nobodyx", "-m", "net_margin", "--years", 2, "--json").json
    assert found.to_json() == printed
    assert_mirrors(found, printed)


def test_check_gives_what_the_command_prints(cli, sec_home):
    Path("text").write_text(text := "Apple's revenue was $391 billion in 2024. It has 9 moons.")
    checked, printed = finance_crew.check(text), cli("check", "text", "--json").json
    assert (checked.claims[0].verdict, checked.to_json()) == ("supported", printed)
    assert_mirrors(checked, printed)


def test_screen_gives_what_the_command_prints_and_shares_its_history(cli, demo_home):
    def screen():
        return finance_crew.screen("consumer-growth", limit=1, as_of=datetime(2026, 3, 2, 9))

    first = screen()
    printed = cli("screen", "consumer-growth", "--limit", 1, "--as-of", "2026-03-02", "--json").json
    assert (len(first.matches), len(first.entered), printed["entered"]) == (1, first.matched, [])
    assert screen().to_json() == printed
    assert_mirrors(screen(), printed)


def test_changing_the_json_does_not_change_the_result(demo_home):
    found = finance_crew.metrics("Quillwing Airways", "revenue", period="FY2025")
    found.to_json()["figures"].clear()
    assert json.loads(json.dumps(found.to_json()))["figures"][0]["metric"] == "revenue"


def test_ask_never_prompts_at_a_terminal(demo_home, monkeypatch, capsys):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    answer = finance_crew.ask(QUESTION)  # Under pytest, reading standard input raises.
    assert (answer.status, answer.figures[0].metric) == ("complete", "revenue")
    assert_mirrors(answer, answer.to_json())
    assert capsys.readouterr().out == ""


def test_ask_works_in_a_notebooks_event_loop(demo_home):
    async def cell():
        return finance_crew.ask(QUESTION)

    assert asyncio.run(cell()).status == "complete"


def test_threads_that_ask_at_once_leave_standard_output_as_it_was(demo_home):
    output = sys.stdout
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(finance_crew.ask, [QUESTION] * 3))
    assert ({answer.status for answer in answers}, sys.stdout) == ({"complete"}, output)


def test_an_unknown_company_is_an_error_of_its_own(demo_home):
    with pytest.raises(UnknownCompany, match="Nobodyx"):
        finance_crew.metrics("Nobodyx", "revenue")


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("metrics", {"companies": [], "metrics": "revenue"}, "companies is empty"),
        ("metrics", {"companies": 1, "metrics": "revenue"}, "companies must be str, not int"),
        ("metrics", {"companies": "A", "metrics": ["cash", None]}, "metrics[1] must be str"),
        ("metrics", {"companies": "A", "metrics": "cash", "period": 2024}, "period must be str"),
        ("metrics", {"companies": "A", "metrics": "cash", "years": "3"}, "years must be int"),
        ("screen", {}, "give where="),
        ("screen", {"name": "qualty"}, 'Did you mean "quality"'),
        ("screen", {"where": "cash > 0", "watchlist": []}, "watchlist is empty"),
        ("screen", {"where": "cash > 0", "limit": 0}, "limit must be 1 or more"),
        ("check", {"text": Path("letter.md")}, "text must be str"),
        ("check", {"text": " "}, "The text is empty"),
        ("check", {"text": "x", "as_of": "01/02/2024"}, "Write it as 2024-06-30"),
        ("ask", {"question": ""}, "The question is empty"),
    ],
)
def test_bad_arguments_are_explained(function, arguments, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        getattr(finance_crew, function)(**arguments)
