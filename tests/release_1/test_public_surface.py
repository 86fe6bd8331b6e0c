"""Today's commands, settings, JSON, MCP tools and Python API include all of release 1's."""

import inspect
import os
import shlex
from importlib.metadata import entry_points
from pathlib import Path

import pytest

import finance_crew
from tests.release_1 import frozen_sample as sample
from tests.support import crew
from tests.support.model import call, plan
from tests.support.servers import Server

SURFACE = sample.recorded("surface.json")
#: Each with a value that is refused, which shows that it is read. The others have their own tests.
SETTINGS = {
    "FINANCE_CREW_OFFLINE": "perhaps",
    "FINANCE_CREW_MODEL_TIMEOUT": "long",
    "FINANCE_CREW_HTTP_TIMEOUT": "long",
    "FINANCE_CREW_SEND_BACKS": "many",
    "FMP_CALLS_PER_MINUTE": "many",
    "OPENAI_API_BASE": "nowhere",
    "SEC_USER_AGENT": "two\nlines",
    **{f"{name}_BASE_URL": "nowhere" for name in ("OPENAI", "FMP", "SEC", "SERPER", "TAVILY")},
    **{f"{name}_API_KEY": "two\nlines" for name in ("OPENAI", "FMP", "SERPER", "TAVILY")},
}


def lost(then, today):
    """By name, what release 1 had and today lacks."""
    missing = {name: set(then[name]) - set(today.get(name, ())) for name in then}
    return {name: items for name, items in missing.items() if items or name not in today}


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_a_command_keeps_its_flags(command, cli):
    outcome = cli(*command.split(), "--help")
    assert outcome.code == 0
    assert set(SURFACE["flags"][command]) <= sample.flags(outcome.out)


@pytest.mark.parametrize("name", ["finance-crew", "run_crew", "train", "test", "replay"])
def test_a_script_is_still_installed(name):
    [script] = entry_points(group="console_scripts", name=name)
    assert callable(script.load())


@pytest.mark.parametrize("command", SURFACE["json"])
def test_a_command_keeps_its_json_keys(command, cli, stored):
    assert set(SURFACE["json"][command]) <= sample.keys(cli(*shlex.split(command), "--json").json)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_is_still_read(name, cli):
    os.environ[name] = SETTINGS[name]
    outcome = cli("data", "status")
    assert outcome.code == 2
    assert name in outcome.err


def test_dotenv_can_move_the_yaml_and_the_notes(cli, stored):
    Path("config").rename("yaml")
    Path("yaml/screens.yaml").write_text("mine:\n  where: revenue > 1\n")
    Path("knowledge").rename("notes")
    Path(".env").write_text("FINANCE_CREW_CONFIG=yaml\nFINANCE_CREW_KNOWLEDGE=notes\n")
    assert [s["name"] for s in cli("screen", "--list", "--json").json["screens"]] == ["mine"]
    assert cli("search", "supplier", "--json").json["hits"][0]["document"] == "fizzwick.md"


def test_an_allowed_host_is_read(cli, model):
    page = (
        "<html><body><p>Fizzwick opened a bottling plant in Dayton this spring.</p></body></html>"
    )
    with Server(lambda request: (200, page, {"Content-Type": "text/html"})) as site:
        os.environ["FINANCE_CREW_ALLOWED_HOSTS"] = "127.0.0.1"
        reading = crew.once(call("read_page", url=f"{site.url}/news"))
        model.script(manager=[plan(web_research="Read.")], researcher=reading, writer=["Read."])
        answer = cli("ask", f"What does {site.url}/news say?", "--json").json
    assert "Dayton" in answer["passages"][0]["text"]


def test_the_mcp_tools_take_and_give_what_they_did(stored):
    then, today = SURFACE["mcp"], sample.mcp_surface()
    assert lost(then["arguments"], today["arguments"]) == {}
    assert lost(then["answers"], today["answers"]) == {}
    required = {name: today["required"][name] for name in then["required"]}
    assert lost(required, then["required"]) == {}


@pytest.mark.parametrize("name", SURFACE["python"])
def test_a_python_name_keeps_its_members(name):
    assert name in finance_crew.__all__
    assert set(SURFACE["python"][name]) <= sample.members(getattr(finance_crew, name))


@pytest.mark.parametrize("name", ["ask", "check", "metrics", "screen"])
def test_a_python_function_requires_nothing_new(name):
    parameters = inspect.signature(getattr(finance_crew, name)).parameters.values()
    required = {parameter.name for parameter in parameters if parameter.default is parameter.empty}
    assert required <= {member.split()[0] for member in SURFACE["python"][name]}
