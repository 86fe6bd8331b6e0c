"""Tools that are not ours. The first two tests run the manual's examples."""

import re
from pathlib import Path

import pytest

from tests.support.model import call, plan

MANUAL = Path(__file__).parents[2] / "docs/integration.md"
RESEARCH = [plan(web_research="Ask the tool.")]
HEADER = "from crewai.tools import BaseTool\n"


def example(language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    return next(block for block in blocks if containing in block)


@pytest.fixture
def add(config):
    """Gives the web researcher a tool, and writes my_tools.py."""

    def write(name, source=""):
        Path("my_tools.py").write_text(source)
        agents = config / "agents.yaml"
        agents.write_text(agents.read_text().replace("- web_search", f"- {name}\n    - web_search"))

    return write


def as_in_the_manual(add, name):
    [line] = [line for line in example("yaml", name).splitlines() if name in line]
    add(line.strip("- ").split()[0], example("python", "class DeskRating"))


def tool_that(body):
    return (
        f"{HEADER}class Mine(BaseTool):\n    name: str = 'mine'\n    description: str = 'Mine.'\n"
        f"    def _run(self, ticker: str):\n        {body}\n"
    )


def test_the_manuals_own_tool_is_recorded_and_quoted(add, ask, cli):
    as_in_the_manual(add, "my_tools:DeskRating")
    researcher = [[call("desk_rating", ticker="FZWK")], "Done."]
    writer = ['"Our desk rates FZWK a hold, with a price target of $42." {P1}']
    outcome = ask(manager=RESEARCH, researcher=researcher, writer=writer)
    assert outcome.code == 0
    assert "price target of $42" in outcome.json["report"]
    assert [passage["publisher"] for passage in outcome.json["passages"]] == ["desk_rating"]
    calls = cli("runs", "show", "--json").json["calls"]
    assert [(c["name"], c["status"]) for c in calls if c["kind"] == "tool"] == [
        ("desk_rating", "ok")
    ]


def test_the_manuals_stock_tool_gives_passages(add, ask):
    as_in_the_manual(add, "FileReadTool")
    Path("call.txt").write_text("Management plans a second bottling plant.")
    researcher = [[call("read_a_files_content", file_path="call.txt")], "Done."]
    writer = ['"Management plans a second bottling plant." {P1}']
    outcome = ask(manager=RESEARCH, researcher=researcher, writer=writer)
    assert outcome.code == 0
    assert outcome.json["passages"][0]["text"] == "Management plans a second bottling plant."


def test_a_number_that_the_tool_did_not_give_is_removed(add, ask):
    add("my_tools:Mine", tool_that("return 'The target is $42.'"))
    researcher = [[call("mine", ticker="FZWK")], "Done."]
    outcome = ask(manager=RESEARCH, researcher=researcher, writer=["The target is $77 {P1}."])
    assert outcome.code == 3
    assert "$77" not in outcome.json["report"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("import os; raise OSError(os.environ['OPENAI_API_KEY'])", "OSError: [OPENAI_API_KEY]"),
        ("print('noise')", "returned nothing"),
    ],
)
def test_a_tool_that_fails_is_a_gap_and_spoils_no_output(add, ask, body, reason):
    add("my_tools:Mine", tool_that(body))
    outcome = ask(
        manager=RESEARCH, researcher=[[call("mine", ticker="X")], "Done."], writer=["No."]
    )
    assert reason in outcome.json["gaps"][0]["reason"]
    assert "not-to-be-seen" not in outcome.out + outcome.err


def test_a_tool_that_hangs_is_held_to_the_budget(add, ask):
    add("my_tools:Mine", tool_that("import time; time.sleep(600)"))
    outcome = ask("--max-seconds", 3, manager=RESEARCH, researcher=[[call("mine", ticker="X")]])
    assert "--max-seconds 3" in outcome.json["report"]


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("others:Mine", "", "others.py, which does not exist"),
        ("os:system", "", "os.py, which does not exist"),
        ("../up:Mine", "", "is not a tool's name"),
        ("my_tools:Mien", tool_that("pass"), 'Did you mean "Mine"?'),
        ("my_tools:Mine", "1 / 0", "cannot be imported: ZeroDivisionError"),
        ("my_tools:Mine", "Mine = 3", "is not a tool"),
        ("my_tools:Mine", tool_that("pass").replace("'mine'", "'quote'"), "as one of ours is"),
        ("my_tools:Mine", tool_that("pass") + "    url: str\n", "without arguments"),
        ("FileRaedTool", "", 'Did you mean "FileReadTool"?'),
        ("SerperDevTool", "", "needs SERPER_API_KEY"),
        ("TavilySearchTool", "", "needs the package tavily-python"),
    ],
)
def test_a_tool_that_cannot_be_used_stops_the_run_with_its_line(add, ask, name, source, message):
    add(name, source)
    outcome = ask()
    assert outcome.code == 2
    assert re.search(r"agents\.yaml:\d\d: ", outcome.err)
    assert message in outcome.err
