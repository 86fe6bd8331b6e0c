import gc
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings as hypothesis

from finance_crew import cli as command_line
from finance_crew import demo
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.settings import Settings, packaged_folder
from finance_crew.sources import http
from finance_crew.sources.cache import Cache
from tests.support import crew
from tests.support.model import ScriptedModel
from tests.support.servers import FmpReplay, SecReplay, Server

SHARED = Path(__file__).parents[2] / "shared" / "data"
SETTING_PREFIXES = ("FINANCE_CREW_", "FMP_", "SEC_", "OPENAI_", "SERPER_", "TAVILY_", "ANTHROPIC_")
SETTING_PREFIXES += ("TIINGO_", "TREASURY_")

# CrewAI would otherwise load the .env of the checkout, with its keys, as it is imported.
os.environ["PYTHON_DOTENV_DISABLED"] = "1"
os.environ["HF_HUB_OFFLINE"] = "1"

hypothesis.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--require-shared", action="store_true", help="fail without ../shared")


@pytest.fixture(scope="session")
def empty_treasury():
    """The Treasury needs no key, so every test is pointed at one that has no yields."""
    with Server(lambda request: (404, "")) as server:
        yield server


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, empty_treasury):
    """Every test starts in an empty folder, with an empty home and none of the user's settings."""
    environment = dict(os.environ)
    for name in environment:
        if name.startswith(SETTING_PREFIXES) or name in ("MODEL", "QUERY"):
            del os.environ[name]
    os.environ["FINANCE_CREW_HOME"] = str(tmp_path / "home")
    os.environ["TREASURY_BASE_URL"] = empty_treasury.url
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(http, "FIRST_PAUSE", 0.01)
    # What an earlier test's .env left behind, which would unset a variable of the same value.
    monkeypatch.setattr("finance_crew.environment._dotenv", {})
    monkeypatch.setattr("finance_crew.environment._exported", {})
    yield tmp_path / "home"
    monkeypatch.undo()
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture(autouse=True, scope="module")
def closed_stores():
    """Commands tune the collector for a short life, so in one process their open files pile up."""
    gc.unfreeze()
    gc.collect()


@pytest.fixture(scope="session")
def shared(request):
    """The folder of real responses and filings, which is not part of the project."""
    if not SHARED.is_dir():
        stop = pytest.fail if request.config.getoption("--require-shared") else pytest.skip
        stop("needs ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def imported(shared, tmp_path_factory):
    """A home with the real SEC data in it, made once for all workers. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "imported"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            Importer(Cache(folder), CompanyIndex(folder)).load(shared / "sec")
    return folder


@pytest.fixture
def sec_home(imported, home):
    """Gives this test's home its own copy of the real SEC data."""
    shutil.copytree(imported, home, ignore=shutil.ignore_patterns("*-shm"), dirs_exist_ok=True)
    return home


@pytest.fixture(scope="session")
def market(imported):
    """The real SEC data, offline."""
    return Market(Settings(home=imported, config=imported, offline=True))


@pytest.fixture
def fmp(shared):
    """A replay of FMP that the product is pointed at."""
    with FmpReplay(shared / "fmp") as server:
        os.environ |= {"FMP_API_KEY": server.KEY, "FMP_BASE_URL": f"{server.url}/stable"}
        yield server


@pytest.fixture
def sec(shared):
    """A replay of the SEC that the product is pointed at."""
    with SecReplay(shared / "sec") as server:
        os.environ |= {"SEC_USER_AGENT": "Tests tests@example.com", "SEC_BASE_URL": server.url}
        yield server


@pytest.fixture
def model():
    """A scripted model that the product is pointed at."""
    with ScriptedModel() as server:
        os.environ |= {"MODEL": "scripted", "OPENAI_BASE_URL": f"{server.url}/v1"}
        os.environ["OPENAI_API_KEY"] = "sk-model-key-not-to-be-seen"
        yield server


@pytest.fixture
def demo_home(home):
    """Gives this test's home the fictional market, which needs no ../shared."""
    Importer(Cache(home), CompanyIndex(home)).load(demo.MARKET)
    return home


@pytest.fixture
def typing(monkeypatch):
    """Puts a text on standard input."""
    return lambda text: monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode()))
    )


@pytest.fixture
def ask(model, demo_home, cli, typing, monkeypatch):
    """Asks the usual question of a scripted crew. `typed` answers the pauses of `--review`."""
    from finance_crew.agents import llm

    monkeypatch.setattr(llm, "FIRST_WAIT", 0.01)

    def run(*flags, typed=None, **replies):
        model.script(**crew.USUAL | replies)
        if typed is not None:
            typing(typed)
        return cli("ask", crew.QUESTION, "--json", *flags, *["--review"] * (typed is not None))

    return run


@pytest.fixture
def config(home):
    """The shipped YAML in ./config, for a test to edit."""
    return Path(shutil.copytree(packaged_folder("config"), "config"))


@pytest.fixture(scope="session")
def embedding_model():
    """Downloads the model if need be, in another process: this one may reach loopback alone."""
    fetch = "from finance_crew.documents.embedding import load_embedder; load_embedder(True)"
    environment = os.environ | {"HF_HUB_OFFLINE": "0"}
    if subprocess.run([sys.executable, "-c", fetch], env=environment, check=False).returncode:
        pytest.skip("the embedding model could not be downloaded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `finance-crew` in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["finance-crew", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            command_line.main()
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def program(request):
    """Finds an installed program. Without it a test is skipped, but in CI it fails."""

    def find(*names):
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            stop = pytest.fail if request.config.getoption("--require-shared") else pytest.skip
            stop(f"needs {names[0]}")
        return path

    return find


@pytest.fixture(scope="module")
def browser(program):
    """Chromium. Playwright keeps an event loop running, which other files' tests must not meet."""
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
