"""The YAML, and the models that it runs on."""

from collections.abc import Iterator

from finance_crew.doctor.checks import Remark
from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.orchestration.config import AgentSpec, CrewConfig, TaskSpec
from finance_crew.orchestration.models import connect, model_name
from finance_crew.orchestration.options import CrewOptions
from finance_crew.orchestration.probe import calls_tools
from finance_crew.screens.config import load_screens
from finance_crew.settings import BUILTIN, Settings
from finance_crew.tools import TOOLS
from finance_crew.yaml_file import YamlFile

#: Stands in for the agents when their YAML cannot be read.
ANY_AGENT = AgentSpec.model_construct(role="", goal="", backstory="", tools=list(TOOLS))


def check_crew(settings: Settings) -> Iterator[Remark]:
    try:
        crew = CrewConfig.load(settings.config, TOOLS)
    except UsageError as error:
        yield error
        if "tasks.yaml" not in str(error):  # Loading stopped before it came to that file.
            YamlFile(settings.config / "tasks.yaml").entries(TaskSpec)
    else:
        yield "ok", f"{len(crew.agents)} agents and {len(crew.tasks)} tasks in {settings.config}."


def check_options(settings: Settings) -> Iterator[Remark]:
    options = CrewOptions.load(settings.config)
    yield "ok", f"The orchestration is {options.orchestration}."


def check_screens(settings: Settings) -> Iterator[Remark]:
    yield "ok", f"{', '.join(load_screens(settings.config))}."


def check_models(settings: Settings, override: str | None) -> Iterator[Remark]:
    try:
        agents = list(CrewConfig.load(settings.config, TOOLS).agents.values())
    except UsageError:
        agents = [ANY_AGENT]
    users: dict[str, list[AgentSpec]] = {}
    for agent in agents:
        users.setdefault(model_name(agent, settings, override), []).append(agent)
    for name, own in users.items():
        try:
            yield _check_model(name, own, settings)
        except FinanceCrewError as error:
            yield error


def _check_model(name: str, agents: list[AgentSpec], settings: Settings) -> Remark:
    if name == BUILTIN:
        return "ok", "The built-in planner needs no key. For open questions, set MODEL and its key."
    # A temperature is the option that a model is likeliest to refuse.
    model = connect(name, settings, max(agents, key=lambda agent: agent.temperature is not None))
    if settings.offline:
        return "skipped", f"{name} is set, and was not called."
    if calls_tools(model, settings):
        return "ok", f"{name} called a tool."
    if not any(agent.tools for agent in agents):
        return "ok", f"{name} answered. It called no tool, and its agents have none."
    return FinanceCrewError(
        f"{name} answered, but did not call the tool that it was asked to. Choose a model that "
        "supports tool calls, or turn them on in your server."
    )
