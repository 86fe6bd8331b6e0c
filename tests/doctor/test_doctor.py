import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

import finance_crew
from finance_crew import doctor as environment
from finance_crew import doctor as stores
from finance_crew.settings import packaged_folder
from tests.support.model import call, completion

PACKAGE = Path(finance_crew.__file__).parent


@pytest.fixture
def doctor(cli):
    """Gives the exit code, and each check's lines by its name. No key may be in them."""

    def run(*flags):
        outcome = cli("doctor", "--json", *flags)
        assert "not-to-be-seen" not in outcome.out + outcome.err
        assert outcome.json["ok"] == (outcome.code == 0)
        said = {}
        for check in outcome.json["checks"]:
            line = f"{check['status']}: {check['detail']}\n"
            said[check["name"]] = said.get(check["name"], "") + line
        return outcome.code, said

    return run


def write_env(text):
    Path(".env").write_text(text)
    Path(".env").chmod(0o600)


def replying(model, reply):
    model.override = lambda request: (
        reply if isinstance(reply, tuple) else completion(request, reply)
    )


def obliging(request):
    """A model that calls the first tool that it is offered, and then reports."""
    tools, last = request.json.get("tools"), request.json["messages"][-1]
    wanted = tools and last["role"] == "user"
    return completion(request, [call(tools[0]["function"]["name"])] if wanted else "Ready.")


def edit_config(name, old, new):
    if not Path("config").exists():
        shutil.copytree(packaged_folder("config"), "config")
    path = Path("config", name)
    path.write_text(path.read_text().replace(old, new, 1))


def test_with_nothing_set_nothing_fails_and_nothing_is_made(cli, home):
    outcome = cli("doctor", "--offline")
    assert (outcome.code, outcome.out.endswith("failed: 0\n"), home.exists()) == (0, True, False)
    assert re.search("skipped +FMP +Set FMP_API_KEY", outcome.out)


def test_working_services_are_each_asked_afresh(doctor, model, fmp, sec, sec_home):
    model.override = obliging
    for runs in (1, 2):
        code, said = doctor()
        assert [len(s.requests) for s in (model, fmp, sec)] == [5 * runs, 10 * runs, runs]
    assert (code, said["model"]) == (0, "ok: scripted called a tool.\n")
    assert said["FMP"].startswith("ok: Your plan allows quotes, annual statements (")
    assert (said["SEC"][:3], said["stores"][:10]) == ("ok:", "ok: Intact")


def test_offline_asks_nobody(doctor, model, fmp, sec):
    assert doctor("--offline")[0] == 0
    assert model.requests + fmp.requests + sec.requests == []


def test_every_failure_shows_at_once(doctor, model, fmp, sec, home):
    replying(model, (401, {"error": {"message": f"Bad key {os.environ['OPENAI_API_KEY']}"}}))
    sec.override = lambda request: (403, "Undeclared Automated Tool")
    os.environ |= {"FMP_API_KEY": "wrong-not-to-be-seen", "SEC_USER_AGENT": "me"}
    os.environ |= {"FINANCE_CREW_SEND_BACKS": "many", "FINANCE_CREW_HTTP_TIMEOUT": "soon"}
    os.environ["FINANCE_CREW_KNOWLEDGE"] = "nowhere"
    edit_config("agents.yaml", "  role:", "  rol:")
    edit_config("tasks.yaml", "  agent:", "  agnt:")
    edit_config("crew.yaml", "n: routed", "n: random")
    edit_config("screens.yaml", "revenue_growth >", "revenu_growth >")
    home.mkdir()
    (home / "runs.db").write_text("not a database, " * 99)
    code, said = doctor()
    assert (code, said["settings"].count("failed"), len(fmp.requests)) == (2, 2, 1)
    assert re.search(r'agents.yaml:\d+: .*"role"\?\n.*tasks.yaml:\d+: .*"agent"\?', said["crew"])
    assert "crew.yaml:" in said["options"]
    assert "screens.yaml:" in said["screens"]
    assert "unset FINANCE_CREW_KNOWLEDGE" in said["knowledge"]
    assert "rejected the key" in said["model"]
    assert "Check FMP_API_KEY" in said["FMP"]
    assert re.fullmatch("warning: .*\nfailed: The SEC refused.*\n", said["SEC"])
    assert "runs.db is damaged" in said["stores"]


def test_a_free_plans_refusals_are_named_and_are_no_failure(doctor, fmp):
    def free_plan(request):
        if request.path.endswith(("company-screener", "news/stock")):
            return 402, "Restricted Endpoint: This endpoint is not available"
        if request.query["symbol"] != "AAPL":
            return 402, "Premium Query Parameter: 'Special Endpoint : This value set for 'symbol'"
        if int(request.query.get("limit", 0)) > 5:
            return 402, "Premium Query Parameter: The values for 'limit' must be between 0 and 5"
        return None

    fmp.override = free_plan
    code, said = doctor()
    assert (code, "annual statements (5 years)" in said["FMP"]) == (0, True)
    assert "refuses news (news/stock), the screener (company-screener), " in said["FMP"]
    assert "every US symbol (quote AVGO)" in said["FMP"]


def test_a_model_that_only_talks_fails_unless_its_agents_have_no_tools(doctor, model):
    edit_config("agents.yaml", "# llm:", "llm: planner  #")
    replying(model, "ACME trades at $12.")
    code, said = doctor()
    assert (code, [r.json["model"] for r in model.requests]) == (1, ["planner", "scripted"])
    assert re.match("ok: planner answered.*\nfailed: scripted answered, but", said["model"])


def test_each_agents_real_tools_are_offered_and_a_result_goes_back(doctor, model, home):
    model.override = obliging
    doctor()
    answered = [r.json for r in model.requests if r.json["messages"][-1]["role"] == "tool"]
    offered = [{tool["function"]["name"] for tool in body["tools"]} for body in answered]
    agents = yaml.safe_load((packaged_folder("config") / "agents.yaml").read_text()).values()
    assert offered == [set(agent["tools"]) for agent in agents if agent.get("tools")]
    assert not home.exists()


def test_a_server_that_refuses_a_tools_result_fails(doctor, model):
    def forgetful(request):
        is_result = request.json["messages"][-1]["role"] == "tool"
        return (400, {"error": {"message": "No signature"}}) if is_result else obliging(request)

    model.override = forgetful
    code, said = doctor()
    assert code == 1
    assert "No signature" in said["model"]


def test_a_budget_that_no_call_fits_fails(doctor, model):
    edit_config("crew.yaml", "# max_tokens: 200000", "max_tokens: 100")
    assert "budget for tokens" in doctor()[1]["model"]


def test_the_model_flag_is_tried_in_place_of_all_others(doctor, model):
    model.override = obliging
    assert doctor("--model", "other")[1]["model"] == "ok: other called a tool.\n"


def test_a_model_without_its_key_fails_even_offline(doctor):
    code, said = doctor("--offline", "--model", "gpt-4.1-mini")
    assert (code, "needs OPENAI_API_KEY" in said["model"]) == (2, True)


def test_a_service_with_an_invalid_setting_is_not_asked(doctor, fmp, sec):
    os.environ["FMP_CALLS_PER_MINUTE"] = "lots"
    code, _ = doctor()
    assert (code, len(fmp.requests), len(sec.requests)) == (2, 0, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FMP_API_KYE=not-to-be-seen", 'failed: .env:1: unknown setting "FMP_API_KYE". Did you'),
        (
            "# Keys\n\nOPENAI_KEY=not-to-be-seen",
            ':3: unknown setting "OPENAI_KEY". Did you mean "OPENAI_API_KEY"?',
        ),
        ("SEC_USERAGENT=me", 'Did you mean "SEC_USER_AGENT"?'),
        ("MODLE=builtin", 'Did you mean "MODEL"?'),
        ("MODEL=builtin\nsk-not-to-be-seen", "failed: .env:2: the line is ignored"),
        ('FMP_API_KEY="not-to-be-seen', "failed: .env:1: the line is ignored"),
        ("MODEL=builtin\nMODEL=Builtin", "warning: .env:2: it replaces the value on line 1"),
        ("FINANCE_CREW_HOME=other", "warning: .env:1: the environment's FINANCE_CREW_HOME wins"),
        ("HF_API_KEY=1\nGCP_API_KEY=1\nOPENROUTER_API_KEY=1\nOPENAI_ORG_ID=1", "ok:"),
    ],
)
def test_mistakes_in_dotenv_are_given_with_their_line(doctor, text, expected):
    write_env(text)
    assert expected in doctor("--offline")[1][".env"]


def test_keys_that_others_can_read_are_a_warning(doctor):
    write_env("FMP_API_KEY=not-to-be-seen")
    Path(".env").chmod(0o644)
    code, said = doctor("--offline")
    assert (code, "chmod 600" in said[".env"]) == (0, True)


def test_an_unreadable_dotenv_hides_no_other_check(doctor):
    Path(".env").write_text("MODEL=builtin", encoding="utf-16")
    code, said = doctor("--offline")
    assert (code, "Save it as UTF-8" in said["settings"], said["crew"][:2]) == (2, True, "ok")


def test_a_misspelling_in_the_environment_is_a_warning(doctor):
    os.environ["FINANCE_CREW_OFLINE"] = "1"
    assert 'Did you mean "FINANCE_CREW_OFFLINE"?' in doctor("--offline")[1]["settings"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [("PRAGMA user_version = 99", "has format 99"), ("DROP TABLE names", "has no table names")],
)
def test_a_store_that_this_version_cannot_use_is_named(doctor, demo_home, sql, expected):
    with closing(sqlite3.connect(demo_home / "companies.db")) as database:
        database.executescript(sql)
    code, said = doctor("--offline")
    assert (code, expected in said["stores"], "ok: Intact" in said["stores"]) == (1, True, True)


def test_damage_deep_in_a_store_is_found(doctor, sec_home):
    with closing(sqlite3.connect(sec_home / "responses.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with (sec_home / "responses.db").open("r+b") as file:
        file.seek(4096 * 500)
        file.write(b"\xff" * 4096 * 20)
    assert "responses.db is damaged" in doctor("--offline")[1]["stores"]


def test_a_home_that_is_a_file_is_explained(doctor, home):
    home.write_text("")
    code, said = doctor("--offline")
    assert (code, "Set FINANCE_CREW_HOME" in said["home"]) == (2, True)


def test_the_embedding_model_is_tried(doctor, embedding_model):
    assert doctor("--offline")[1]["embeddings"].startswith("ok:")


def test_the_doctor_knows_every_store_and_every_setting():
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    assert set(re.findall(r'"(\w+\.db)"', source)) == set(stores.STORES)
    read = re.findall(r'\("([A-Z]+_[A-Z_]+)"', (PACKAGE / "settings.py").read_text())
    assert read
    assert set(read) <= environment.NAMES
