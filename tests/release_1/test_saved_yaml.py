"""The YAML that release 1's `init` wrote still runs, as do the keys that it left out."""

from pathlib import Path

import pytest

from finance_crew.agents.config import CrewConfig
from finance_crew.settings import packaged_folder
from tests.release_1.frozen_sample import AS_OF
from tests.support import crew

pytestmark = pytest.mark.usefixtures("stored")
ORCHESTRATIONS = ("routed", "delegated", "sequential")
ASK = ("ask", crew.QUESTION, *AS_OF, "--json")


def edit(name, old, new):
    path = Path("config", name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize("orchestration", ORCHESTRATIONS)
def test_it_runs_on_the_built_in_planner(orchestration, cli):
    edit("crew.yaml", "orchestration: routed", f"orchestration: {orchestration}")
    answer = cli(*ASK, "--model", "builtin").json
    assert answer["status"] == "complete"
    assert "$701 million" in answer["report"]


@pytest.mark.parametrize("orchestration", ORCHESTRATIONS)
def test_it_runs_on_a_model(orchestration, cli, model):
    edit("crew.yaml", "orchestration: routed", f"orchestration: {orchestration}")
    analyst = crew.once(*crew.FETCH[0])
    model.script(manager=[crew.managing], analyst=analyst, researcher=["None."], writer=[crew.TRUE])
    assert crew.PRINTED in cli(*ASK).json["report"]


def test_the_optional_keys_of_the_crew_take_effect(cli, model):
    budget = "max_calls: 9\nmax_tokens: 90000\nmax_cost: 9\nmax_seconds: 90\n"
    prices = "prices:\n  own: {input: 1, output: 1}\n  scripted: {input: 1, output: 1}\n"
    Path("config/crew.yaml").write_text(budget + prices)
    own = "summarizer:\n  llm: own\n  temperature: 0.25\n  max_tokens: 321\n  max_iter: 2\n"
    edit("agents.yaml", "summarizer:\n", own)
    edit("tasks.yaml", "write_report:\n", "write_report:\n  context: [financial_research]\n")
    model.script(**crew.USUAL)
    usage = cli(*ASK).json["usage"]
    sent = model.requests[-1].json
    assert (sent["model"], sent["temperature"]) == ("own", 0.25)
    assert sent.get("max_tokens", sent.get("max_completion_tokens")) == 321
    assert usage["cost_usd"] == pytest.approx(usage["tokens"] / 1e6)


@pytest.mark.parametrize("name", ["consumer-growth", "quality", "covered-dividends", "cash-burn"])
def test_its_screens_run(name, cli):
    result = cli("screen", name, *AS_OF, "--json").json
    assert result["screen"] == name
    assert result["screened"] + result["unjudged"] > 0


def test_the_optional_keys_of_a_screen_take_effect(cli):
    Path("config/screens.yaml").write_text(
        "mine:\n  where: revenue > 1\n  industry: computers\n  exchange: NYSE\n"
        "  watchlist: [MRWF, FZWK]\n  max_calls: 5\n  research: 0\n"
    )
    [match] = cli("screen", "mine", *AS_OF, "--json").json["matches"]
    assert match["company"] == "MRWF"


def test_crewai_kicks_off_its_crew():
    from finance_crew.crew import FinanceCrew

    output = FinanceCrew().crew().kickoff(inputs={"question": "Fizzwick's revenue in FY2025"})
    assert "$701 million" in output.raw


def test_its_agents_have_every_tool_that_a_new_projects_have(stored):
    def tools(folder):
        agents = CrewConfig.load(folder).agents
        return {name: set(agent.tools) for name, agent in agents.items() if agent.tools}

    assert tools(Path("config")) == tools(packaged_folder("config"))
