"""`doctor`: everything that a run depends on, tried one thing at a time."""

import io
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, Literal, ParamSpec, get_args

from dotenv.parser import Binding, parse_stream
from rapidfuzz.distance import OSA

from finance_crew import watch
from finance_crew.agents.config import AgentSpec, CrewConfig, CrewOptions, TaskSpec, report_tools
from finance_crew.database import RECOVERY, RESTORE
from finance_crew.documents import index
from finance_crew.environment import importing_crewai
from finance_crew.errors import (
    FinanceCrewError,
    PlanRefusal,
    SourceFailure,
    Unavailable,
    UsageError,
    unknown,
)
from finance_crew.market import company_index, filed_statements, sync, table
from finance_crew.market.fmp_provider import FmpProvider
from finance_crew.memory import store
from finance_crew.models.providers import SETTING_NAMES, model_name
from finance_crew.portfolio import holdings
from finance_crew.redaction import SECRET_NAME, printable, redact
from finance_crew.reports.definition import load_reports
from finance_crew.runs import store as run_store
from finance_crew.runs.budget import Meter
from finance_crew.screens import live, results
from finance_crew.screens.saved import load_screens
from finance_crew.settings import BUILTIN, Settings, packaged_folder
from finance_crew.sources import cache
from finance_crew.sources.cache import Cache
from finance_crew.sources.sec import Sec, facts_key, is_sound
from finance_crew.sources.tiingo import Tiingo
from finance_crew.sources.treasury import Treasury
from finance_crew.yaml_file import YamlFile

#: A warning is of something that works in part. What is optional and unset is skipped.
State = Literal["ok", "warning", "skipped", "failed"]
#: What a check says. A failure is the error that a command would have stopped with.
Remark = tuple[Literal["ok", "warning", "skipped"], str] | FinanceCrewError
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True, slots=True)
class Check:
    """The outcome of one check. `detail` says what was found and how to fix any fault."""

    name: str
    state: State
    detail: str
    exit_code: int = 0

    @classmethod
    def of(cls, name: str, remark: Remark) -> "Check":
        if isinstance(remark, FinanceCrewError):
            return cls(name, "failed", printable(redact(str(remark))), remark.exit_code)
        return cls(name, remark[0], printable(redact(remark[1])))

    def __str__(self) -> str:
        state = self.state.upper() if self.exit_code else self.state
        return f"{state:8} {self.name:11} {self.detail}"

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "status": self.state, "detail": self.detail}


def examine(model: str | None, offline: bool) -> Iterator[Check]:
    """Run every check, and yield each outcome as it comes. One that fails hides no other."""
    yield from guarded(".env", check_dotenv)  # Before it is loaded into the environment.
    loaded = load_settings(offline)
    settings = loaded.settings
    yield from guarded("settings", check_settings, loaded)

    yield from guarded("crew", check_crew, settings)
    yield from guarded("options", check_options, settings)
    yield from guarded("screens", check_screens, settings)
    yield from guarded("reports", check_reports, settings)
    yield from guarded("watchlists", check_watchlists, settings)
    yield from guarded("knowledge", check_knowledge, settings)
    # With its address set aside, a service's key would go to the default one.
    yield from guarded("model", check_models, loaded.for_service("OPENAI_"), model)
    yield from guarded("FMP", check_fmp, loaded.for_service("FMP_"))
    yield from guarded("Tiingo", check_tiingo, loaded.for_service("TIINGO_"))
    yield from guarded("Treasury", check_treasury, loaded.for_service("TREASURY_"))
    yield from guarded("SEC", check_sec, loaded.for_service("SEC_"))
    yield from guarded("home", check_home, settings)
    yield from guarded("stores", check_stores, settings)
    yield from guarded("embeddings", check_embeddings)


def guarded(
    name: str,
    check: Callable[Arguments, Iterable[Remark]],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Iterator[Check]:
    """Run a check, and report whatever it raises as one more failure."""
    try:
        for remark in check(*arguments, **options):
            yield Check.of(name, remark)
    except FinanceCrewError as error:
        yield Check.of(name, error)
    except Exception as error:
        problem = f"It could not be checked ({type(error).__name__}: {error}). Please report this."
        yield Check.of(name, FinanceCrewError(problem))


def summary(checks: Sequence[Check]) -> str:
    counts = Counter(check.state for check in checks)
    return ", ".join(f"{state}: {counts[state]}" for state in get_args(State))


ENV = Path(".env")
OURS = "FINANCE_CREW_"
SERVICES = ("OPENAI_", "FMP_", "SEC_", "SERPER_", "TAVILY_", "TIINGO_", "TREASURY_")
#: A setting is named after its field.
NAMES = {
    name if name == "MODEL" or name.startswith(SERVICES) else OURS + name
    for name in (field.name.upper() for field in fields(Settings))
} | {"QUERY", *SETTING_NAMES}


@dataclass(frozen=True)
class LoadedSettings:
    """The settings, with defaults in place of those that are `invalid`."""

    settings: Settings
    invalid: dict[str, UsageError]

    def for_service(self, prefix: str) -> Settings:
        """The settings for trying a service: offline if one that concerns it is invalid."""
        doubts = (prefix, str(ENV), f"{OURS}OFFLINE")
        in_doubt = any(name.startswith(doubts) for name in self.invalid)
        return replace(self.settings, offline=True) if in_doubt else self.settings


def load_settings(offline: bool) -> LoadedSettings:
    """Load the settings, blanking each invalid one in turn so that all are found."""
    invalid: dict[str, UsageError] = {}
    while True:
        try:
            return LoadedSettings(
                Settings.load(offline=offline, dotenv=str(ENV) not in invalid), invalid
            )
        except UsageError as error:
            name = str(error).split()[0]  # Each message starts with what it is about.
            if name in invalid:
                raise
            invalid[name] = error
            if name in os.environ:
                os.environ[name] = ""


def check_settings(loaded: LoadedSettings) -> Iterator[Remark]:
    yield from loaded.invalid.values()
    in_file = {(binding.key or "").upper() for binding in _bindings() or ()}
    for name in sorted(os.environ.keys() - in_file):
        if name.startswith((OURS, *SERVICES)) and (meant := _intended_name(name)):
            yield "warning", f"In the environment, {unknown('setting', name, [meant])}"
    if not loaded.invalid:
        yield "ok", "Every value is valid."


def check_dotenv() -> Iterator[Remark]:
    """Find mistakes in `.env`. No value is ever shown, as any may be a key."""
    if not ENV.is_file():
        yield "skipped", f"{Path.cwd()} has none. `finance-crew init` writes one."
    elif (bindings := _bindings()) is not None:
        remarks = [*_mistakes(bindings), *_permission_warnings(bindings)]
        count = sum(bool(binding.value) for binding in bindings)
        yield from remarks or [("ok", f"Settings in it: {count}.")]


def _bindings() -> list[Binding] | None:
    """The lines of `.env`, or None if it cannot be read, which loading the settings reports."""
    try:
        return list(parse_stream(io.StringIO(ENV.read_text("utf-8-sig"))))
    except (ValueError, OSError):
        return None


def _mistakes(bindings: list[Binding]) -> Iterator[Remark]:
    seen: dict[str, int] = {}
    for binding in bindings:
        text, name = binding.original.string, (binding.key or "").upper()
        line = binding.original.line + text[: -len(text.lstrip())].count("\n")
        at = f"{ENV}:{line}:"
        if binding.error or (name and binding.value is None):
            yield UsageError(f'{at} the line is ignored. Write NAME="value", with both quotes.')
        elif name in seen:
            yield "warning", f"{at} it replaces the value on line {seen[name]}. Remove one."
        elif binding.value and (meant := _intended_name(name)):
            yield UsageError(f"{at} {unknown('setting', name, [meant])}")
        elif name in NAMES and binding.value not in ("", os.environ.get(name, binding.value)):
            yield "warning", f"{at} the environment's {name} wins. Unset it to use this one."
        if binding.value:
            seen[name] = line


def _permission_warnings(bindings: list[Binding]) -> Iterator[Remark]:
    has_keys = any(b.value and SECRET_NAME.search((b.key or "").upper()) for b in bindings)
    if has_keys and os.name == "posix" and ENV.stat().st_mode & 0o044:
        yield "warning", f"Other users can read its keys. Run `chmod 600 {ENV}`."


def _intended_name(name: str) -> str | None:
    """The setting that a name misspells. Other programs' names are left alone."""
    if name in NAMES:
        return None
    distances = {
        known: OSA.distance(_simplified(name), _simplified(known)) for known in sorted(NAMES)
    }
    nearest = min(distances, key=lambda known: distances[known])
    is_near = distances[nearest] <= 1 + len(_simplified(nearest)) // 10
    return nearest if is_near or name.startswith((OURS, "FMP_")) else None


def _simplified(name: str) -> str:
    return name.replace("_API_", "_").replace("_", "")


CONTACT = 'Set SEC_USER_AGENT="Your Name you@example.com", with your own.'


def check_fmp(settings: Settings) -> Iterator[Remark]:
    if not settings.fmp_api_key:
        yield "skipped", "Set FMP_API_KEY for prices, estimates, news and non-US listings."
    elif settings.offline:
        yield "skipped", "FMP_API_KEY is set, and was not tried."
    else:
        with _empty_cache() as cache:
            yield from _plan(FmpProvider(settings, cache))


def _plan(fmp: FmpProvider) -> Iterator[Remark]:
    allowed, refused, failures = [], [], []
    for what, request, count_rows in fmp.plan_probes():
        try:
            rows = count_rows()
        except PlanRefusal:
            refused.append(f"{what} ({request})")
        except SourceFailure as failure:
            failures.append(SourceFailure(f"Asking for {what}: {failure}"))
            break  # The rest would fail alike, or spend what quota is left.
        else:
            allowed.append(f"{what} ({rows} years)" if what.startswith("annual") else what)
    if allowed:
        yield "ok", f"Your plan allows {', '.join(allowed)}."
    if refused:
        fix = "The SEC's figures stand in where they can; the rest needs a larger plan."
        yield "warning", f"Your plan refuses {', '.join(refused)}. {fix}"
    yield from failures


def check_tiingo(settings: Settings) -> Iterator[Remark]:
    if not settings.tiingo_api_key:
        yield "skipped", "Set TIINGO_API_KEY for the prices of any US stock, at no cost."
    elif settings.offline:
        yield "skipped", "TIINGO_API_KEY is set, and was not tried."
    else:
        with _empty_cache() as cache:
            price = Tiingo(settings, cache).latest("AAPL", "price")
            yield "ok", f"It answered with prices up to {price.period}."


def check_treasury(settings: Settings) -> Iterator[Remark]:
    """It needs no key, so it is asked only where its address is set, and may be wrong."""
    if settings.offline or settings.treasury_base_url == Settings.treasury_base_url:
        yield "skipped", "It needs no key, and was not asked."
        return
    with _empty_cache() as cache:
        try:
            rate = Treasury(settings, cache).ten_year_yield(date.today())
            yield "ok", f"It answered with yields up to {rate.period}."
        except Unavailable as error:
            yield "warning", f"{str(error).rstrip('.')}. A valuation assumes a risk-free rate."


def check_sec(settings: Settings) -> Iterator[Remark]:
    contact = settings.sec_user_agent
    if not contact and not settings.sec_base_url:
        yield "skipped", f"With no contact, only imported filings are read. {CONTACT}"
        return
    if contact and ("you@example.com" in contact or not re.search(r"\S\s+\S+@\S+\.\w", contact)):
        yield "warning", f"The SEC may refuse a contact that is no real name and address. {CONTACT}"
    if settings.offline:
        yield "skipped", "The SEC was not asked."
        return
    with _empty_cache() as cache:
        yield "ok", f"It answered with {len(Sec(settings, cache).listings()):,} tickers."


@contextmanager
def _empty_cache() -> Iterator[Cache]:
    """A cache that makes a service be asked, as a stored answer would prove nothing."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Cache(Path(folder))


REBUILT = "Delete it, and it will be built again."
#: Each store's formats, and what to do if it is damaged.
STORES: dict[str, tuple[Sequence[str], str]] = {
    "companies.db": (company_index.MIGRATIONS, RECOVERY["companies.db"]),
    "filings.db": (filed_statements.MIGRATIONS, REBUILT),
    "market.db": (table.MIGRATIONS, REBUILT),
    "memory.db": (store.MIGRATIONS, RESTORE),
    "portfolio.db": (holdings.MIGRATIONS, RESTORE),
    "responses.db": (cache.MIGRATIONS, RECOVERY["responses.db"]),
    "runs.db": (run_store.MIGRATIONS, RESTORE),
    "screens.db": (results.MIGRATIONS, RESTORE),
    "sync.db": (sync.MIGRATIONS, REBUILT),
    "text.db": (index.MIGRATIONS, REBUILT),
    "unfinished.db": (live.MIGRATIONS, REBUILT),
    "watch.db": (watch.MIGRATIONS, RESTORE),
}
#: Chroma's own file, whose format is Chroma's affair.
CHROMA = "chroma.sqlite3"


def check_knowledge(settings: Settings) -> Iterator[Remark]:
    if (folder := settings.knowledge) and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Make it, or unset FINANCE_CREW_KNOWLEDGE.")
    yield "ok", f"Your documents are read from {folder}."


def check_home(settings: Settings) -> Iterator[Remark]:
    home = settings.home.absolute()
    try:
        TemporaryFile(dir=next(path for path in (home, *home.parents) if path.exists())).close()
    except OSError as error:
        raise UsageError(
            f"Cannot write to {home}: {error.strerror}. Set FINANCE_CREW_HOME to a folder of yours."
        ) from None
    yield "ok", f"{home} can be written to."


def check_stores(settings: Settings) -> Iterator[Remark]:
    """Test each store. Nothing is made, upgraded or repaired."""
    found = sorted(path for name in (*STORES, CHROMA) for path in settings.home.rglob(name))
    problems = [problem for path in found if (problem := _problem(path))]
    if not problems:
        problems = list(_content_problems(settings.home))
    yield from map(FinanceCrewError, problems)
    if (sound := len(found) - len(problems)) > 0:
        yield "ok", f"Intact, and in a format that this version reads: {sound}."
    elif not found:
        yield "ok", "Nothing is stored yet."


def check_embeddings() -> Iterator[Remark]:
    from finance_crew.documents.embedding import MODEL, load_embedder

    try:
        load_embedder(download=False)(["A sentence."])
    except SourceFailure as failure:
        fix = "Searches go by keywords until it is. `finance-crew demo` downloads it."
        yield "warning", f"{failure}. {fix}"
    else:
        yield "ok", f"{MODEL} is at hand."


def _problem(path: Path) -> str | None:
    migrations, fix = STORES.get(path.name, (None, f"Delete {path.parent.parent}."))
    if not os.access(path, os.R_OK | os.W_OK):
        return f"{path} cannot be read and written. Check its owner and permissions."
    try:
        with closing(sqlite3.connect(path, timeout=10)) as database:
            [(damage,)] = database.execute("PRAGMA quick_check(1)")
            [(version,)] = database.execute("PRAGMA user_version")
            tables = _tables(database)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return f"{path} is locked. Wait for the command that is using it, and try again."
        damage = str(error)
    if damage != "ok":
        return f"{path} is damaged ({damage.splitlines()[-1]}). {fix}"
    if migrations is None:
        return None
    if version > len(migrations):
        return f"{path} has format {version}, and this version reads {len(migrations)}. Upgrade."
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(";".join(migrations[:version]))
        missing = sorted(_tables(model) - tables)
    return f"{path} is damaged (it has no table {missing[0]}). {fix}" if missing else None


def _content_problems(home: Path) -> Iterator[str]:
    """Find damaged responses, and stored companies that the company index has lost."""
    responses, companies = home / "responses.db", home / "companies.db"
    damaged, stored = [], set()
    for key, gzipped in _rows(responses, "SELECT key, body FROM responses"):
        if not is_sound(key, gzipped):
            damaged.append(key)
        elif key.startswith(facts_key("")):
            stored.add(key)
    listed = _rows(companies, "SELECT cik FROM companies WHERE has_facts")
    lacking = stored - {facts_key(cik) for (cik,) in listed}
    fix = "Run `finance-crew data repair`."
    if damaged:
        yield f"{responses} holds damaged responses: {len(damaged):,}, such as {damaged[0]}. {fix}"
    if lacking:
        yield f"{companies} lacks companies whose facts are stored: {len(lacking):,}. {fix}"


def _rows(path: Path, sql: str) -> Iterator[Any]:
    if path.exists():
        with closing(sqlite3.connect(path, timeout=10)) as database:
            if _tables(database):
                yield from database.execute(sql)


def _tables(database: sqlite3.Connection) -> set[str]:
    return {
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type='table'")
    }


def check_crew(settings: Settings) -> Iterator[Remark]:
    try:
        crew = _load_crew(settings.config)
    except UsageError as error:
        yield error
        if "tasks.yaml" not in str(error):  # Loading stopped before it came to that file.
            YamlFile(settings.config / "tasks.yaml").entries(TaskSpec)
    else:
        yield "ok", f"{len(crew.agents)} agents and {len(crew.tasks)} tasks in {settings.config}."


def _load_crew(folder: Path) -> CrewConfig:
    with importing_crewai():  # Or a key in some other .env would pass here, and fail in a run.
        return CrewConfig.load(folder)


def check_options(settings: Settings) -> Iterator[Remark]:
    options = CrewOptions.load(settings.config)
    yield "ok", f"The orchestration is {options.orchestration}."


def check_screens(settings: Settings) -> Iterator[Remark]:
    yield "ok", f"{', '.join(load_screens(settings.config))}."


def check_reports(settings: Settings) -> Iterator[Remark]:
    reports = load_reports(settings.config)
    with importing_crewai():
        for report in reports.values():
            report_tools(report, settings.config.parent)
    yield "ok", f"{', '.join(reports)}."


def check_watchlists(settings: Settings) -> Iterator[Remark]:
    yield "ok", f"{', '.join(watch.load_watchlists(settings.config))}."


def check_models(settings: Settings, override: str | None) -> Iterator[Remark]:
    try:
        config = _load_crew(settings.config)
    except UsageError:  # Another check reports it.
        config = _load_crew(packaged_folder("config"))
    users: dict[str, list[AgentSpec]] = {}
    crew = [agent for agent in config.agents.values() if agent is not config.auditor]
    for agent in [*crew, config.auditor_of(config.writing[-1])]:
        users.setdefault(model_name(agent, settings, override), []).append(agent)
    for name, own in users.items():
        try:
            yield _check_model(name, own, config, settings)
        except FinanceCrewError as error:
            yield error


def _check_model(
    name: str, agents: list[AgentSpec], config: CrewConfig, settings: Settings
) -> Remark:
    """Each agent's kind of request, made as a run makes it and under a run's budget."""
    from finance_crew.agents.llm import Unrecorded, metered_llm

    if name == BUILTIN:
        return "ok", "The built-in planner needs no key. For open questions, set MODEL and its key."
    try:
        options = CrewOptions.load(settings.config)
    except UsageError:  # Another check reports it.
        options = CrewOptions.model_construct()
    log = Unrecorded(Meter(options.budget))
    kinds = {(tuple(agent.tools), agent.temperature, agent.max_tokens): agent for agent in agents}
    for agent in kinds.values():
        model = metered_llm(name, agent, settings, options, options.budget, log)
        if settings.offline:
            return "skipped", f"{name} is set, and was not called."
        try:
            fault = _try_agent(model.call, agent, config)
        except FinanceCrewError as error:
            return FinanceCrewError(f"{name}: {error}")
        if fault:
            return FinanceCrewError(
                f"{name} answered, but {fault}. Choose a model that supports tool calls, or turn "
                "them on in your server."
            )
    if any(agent.tools for agent in agents):
        return "ok", f"{name} called a tool."
    return "ok", f"{name} answered. It called no tool, and its agents have none."


def _try_agent(ask: Callable[..., Any], agent: AgentSpec, config: CrewConfig) -> str | None:
    """Offer an agent's tools, and answer the call without running it. Says what went amiss."""
    from finance_crew.agents.llm import tool_schemas

    own = [config.tools[name](tool_context=None) for name in agent.tools]
    tools = tool_schemas(own)
    task = f"Call the {own[0].name} tool for the company ACME. Then say" if tools else "Say"
    messages = [
        {"role": "system", "content": f"You are {agent.role.strip() or 'an analyst'}."},
        {"role": "user", "content": f'{task} "Ready".'},
    ]
    calls = ask(messages, tools)
    if not tools:
        return None
    if isinstance(calls, str):
        return "did not call the tool that it was asked to"
    results = [{"role": "tool", "tool_call_id": c["id"], "content": "It works."} for c in calls]
    ask([*messages, {"role": "assistant", "tool_calls": calls}, *results], tools)
    return None
