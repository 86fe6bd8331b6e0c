"""agents.yaml, tasks.yaml and crew.yaml, checked in full before any model is called."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from finance_crew.errors import UsageError, unknown
from finance_crew.reports.definition import Definition
from finance_crew.runs.budget import Budget
from finance_crew.settings import CONFIG_FILES, packaged_folder
from finance_crew.yaml_file import YamlFile

MANAGER, SUMMARIZER, AUDITOR = "manager", "summarizer", "auditor"
#: Keys that go to CrewAI's `Agent` as they are.
AGENT_PASS_THROUGH = {
    *("max_iter", "max_rpm", "max_execution_time", "max_retry_limit", "cache"),
    *("inject_date", "date_format", "respect_context_window", "use_system_prompt"),
    *("system_template", "prompt_template", "response_template"),
}
#: The tools that release 1 gave its analyst and its researcher, and those that each has gained.
_NEWER_TOOLS = {
    """metrics peers segments screener portfolio calculator income_statement balance_sheet cash_flow
    ratios key_metrics growth quote market_cap price_history earnings profile company_search""": (
        "find_metric statements valuation read_table"
    ),
    "web_search read_page company_website news filings search_filings search_documents": "read_on",
}
GUARDRAILS = ("check_claims",)
PLACEHOLDERS = ("question", "today")
#: `{E1}` and `{P1}` are citations, which a prompt may show as examples.
_PLACEHOLDER = re.compile(r"\{+\s*(?![EP]\d+\b)([A-Za-z_][\w-]*)\s*\}+")
#: What a standard report's tasks have in place of the words of the summarizer's own task.
SECTION_TASK = {
    "description": "Write one section of a report for an investor. The report is: {question}",
    "expected_output": "One or two short paragraphs, with the main point first. No heading, no "
    "tables and no list of sources, which are added for you.",
    "context": [],
}
SUMMARY_TASK = SECTION_TASK | {
    "description": "Write the summary of a report for an investor. The report is: {question}",
}

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[
    list[str],
    BeforeValidator(
        lambda v: re.findall(r"[^\s,]+", v) if isinstance(v, str) else v,
        json_schema_input_type=list[str] | str,
    ),
]


def _reasons(by_keys: Mapping[str, str]) -> dict[str, str]:
    return {key: reason for keys, reason in by_keys.items() for key in keys.split()}


_IN_PYTHON = "YAML holds no code. Set it on the crew that FinanceCrew().crew() returns"
_KNOWLEDGE = "documents in knowledge/ are searched by the search_documents tool, which cites them"
_MEMORY = "the crew has one memory, which only code writes to, so that a page cannot plant text"
_PLANNING = "the manager's task plans the run, within its budget"
_UNCHECKED = "its output would bypass the ledger and the checker. Name a tool under `tools`"
_CHECKPOINTS = "every run is stored and can be resumed, and CrewAI's checkpoints hold the API key"


class AgentSpec(BaseModel):
    """An agent. Those named `manager` and `summarizer` must exist."""

    #: CrewAI's keys that can only be left off, and why.
    UNSUPPORTED: ClassVar = _reasons(
        {
            "allow_delegation": "only the manager hands out work. See `orchestration` in crew.yaml",
            "memory": _MEMORY,
            "knowledge knowledge_sources knowledge_config knowledge_storage embedder": _KNOWLEDGE,
            "reasoning max_reasoning_attempts planning planning_config": _PLANNING,
            "allow_code_execution code_execution_mode": "arithmetic is the calculator tool's job",
            "apps mcps a2a skills from_repository": _UNCHECKED,
            "multimodal": "the checker reads only text",
            "function_calling_llm": "an agent calls tools with its own model. Set `llm`",
            "guardrail guardrail_max_retries": "it belongs to a task, in tasks.yaml",
            "tool_failure_policy": "a tool's failure is always reported as a gap",
            "step_callback callbacks executor_class": _IN_PYTHON,
            "checkpoint": _CHECKPOINTS,
        }
    )

    role: Text = Field(description="Its job title, with which its prompt starts.")
    goal: Text = Field(description="What it works toward.")
    backstory: Text = Field(description="Who it is and how it works.")
    llm: Text | None = Field(None, description="Its own model, in place of MODEL.")
    temperature: float | None = Field(None, ge=0, le=2, description="Passed to the model if set.")
    max_tokens: int | None = Field(None, ge=1, description="The longest reply, in tokens.")
    tools: Names = Field([], description="What it may call. The manager takes none.")
    max_iter: int = Field(4, ge=1, le=50, description="How many rounds of tool calls it gets.")
    verbose: bool = Field(False, description="Whether progress shows what its tools answer.")
    max_rpm: int | None = Field(None, ge=1, description="Requests to its model in a minute.")
    max_execution_time: int | None = Field(None, ge=1, description="Seconds before its task fails.")
    # A failed request has been retried already.
    max_retry_limit: int = Field(0, ge=0, le=10, description="How often a failed task starts over.")
    cache: bool = Field(False, description="No effect: a repeated call is always answered once.")
    inject_date: bool = Field(False, description="Whether its prompt gives the date.")
    date_format: Text = Field("%Y-%m-%d", description="How that date is written.")
    respect_context_window: bool = Field(True, description="Whether a long history is summarized.")
    use_system_prompt: bool = Field(True, description="Whether its role is a system message.")
    system_template: Text | None = Field(None, description="As in CrewAI.")
    prompt_template: Text | None = Field(None, description="As in CrewAI.")
    response_template: Text | None = Field(None, description="As in CrewAI.")

    def for_crewai(self) -> dict[str, Any]:
        return self.model_dump(include=AGENT_PASS_THROUGH)


class ManagerSpec(AgentSpec):
    allow_delegation: bool = Field(True, description="No effect: `orchestration` decides.")


class TaskSpec(BaseModel):
    """A task. A specialist's runs only if the manager chooses it by its description."""

    UNSUPPORTED: ClassVar = _reasons(
        {
            "name": "a task's name is the key that it stands under",
            "tools": "tools belong to an agent, in agents.yaml",
            "output_file create_directory": "a draft is not yet a report. Save that with --out",
            "output_json output_pydantic response_model converter_cls": (
                "the checker reads prose. Use --json for the report and its figures"
            ),
            "guardrails": "a task has one `guardrail`",
            "max_retries": "it is now `guardrail_max_retries`",
            "input_files": _KNOWLEDGE,
            "tool_failure_policy": "a tool's failure is always reported as a gap",
            "callback": _IN_PYTHON,
        }
    )

    description: Text = Field(description="What to do. {question} and {today} are filled in.")
    expected_output: Text = Field(description="What the reply should look like.")
    agent: Text = Field(MANAGER, description="Who does it: a name in agents.yaml.")
    context: Names = Field([], description="Tasks that finish first, and whose words it sees.")
    async_execution: bool = Field(False, description="Whether it runs beside other specialists.")
    human_input: bool = Field(False, description="Whether it pauses for review.")
    guardrail: Text | None = Field(None, description="Sends a draft back with its faults.")
    guardrail_max_retries: int = Field(2, ge=0, le=10, description="How often it is sent back.")
    markdown: bool = Field(False, description="Whether its prompt asks for Markdown.")


@dataclass(frozen=True)
class CrewConfig:
    """The tasks in three stages, each in an order that respects `context`."""

    agents: dict[str, AgentSpec]
    tasks: dict[str, TaskSpec]
    plan: str
    #: The manager chooses among these.
    specialists: list[str]
    #: The summarizer's tasks and those that follow them. The last one's output is the answer.
    writing: list[str]
    #: What makes each tool that an agent names.
    tools: dict[str, Callable[..., Any]]
    #: The agent that audits drafts. It has no task.
    auditor: AgentSpec
    #: By task. Only a Python caller sets these.
    task_callbacks: dict[str, Any] = field(default_factory=dict)
    step_callbacks: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> "CrewConfig":
        """Read the YAML. A folder that holds only screens or options gets the packaged crew."""
        project = folder.parent
        present = {name for name in CONFIG_FILES if (folder / name).exists()}
        if present and present.isdisjoint(["agents.yaml", "tasks.yaml"]):
            folder = packaged_folder("config")
        file = YamlFile(folder / "agents.yaml")
        agents = _read_agents(file)
        tools = _find_tools(file, agents, project)
        file = YamlFile(folder / "tasks.yaml")
        tasks = file.entries(TaskSpec)
        for name, task in tasks.items():
            _check_task(file, name, task, agents, tasks)
        order = _in_order(file, tasks)
        plan = _planning_task(file, tasks)
        writing: list[str] = []
        for name in order:
            if tasks[name].agent == SUMMARIZER or set(tasks[name].context) & set(writing):
                writing.append(name)
        if not writing:
            raise file.error((), f'no task has "agent: {SUMMARIZER}". Add one to write the answer.')
        specialists = [name for name in order if name != plan and name not in writing]
        return cls(agents, tasks, plan, specialists, writing, tools, _auditor(agents, tasks))

    def for_report(self, report: Definition, folder: Path) -> "CrewConfig":
        """The crew of a standard report: the summarizer writes each section, then the summary."""
        tools = self.tools | report_tools(report, folder.parent)
        summary = self.writing[0]
        tasks = {self.plan: self.tasks[self.plan]}
        for section in report.spec.sections:
            name = "_".join(re.findall(r"[^\W_]+", _PLACEHOLDER.sub("", section.title.lower())))
            while not name or name in [*tasks, summary]:
                name = f"{name or 'section'}_{len(tasks)}"
            tasks[name] = self.tasks[summary].model_copy(update=SECTION_TASK)
        tasks[summary] = self.tasks[summary].model_copy(update=SUMMARY_TASK)
        return replace(self, tasks=tasks, specialists=[], writing=list(tasks)[1:], tools=tools)

    @property
    def order(self) -> list[str]:
        return [self.plan, *self.specialists, *self.writing]

    def agent_of(self, task: str) -> AgentSpec:
        return self.agents[self.tasks[task].agent]

    def auditor_of(self, task: str) -> AgentSpec:
        """The auditor of a task's drafts, which has that task's model unless it names its own."""
        return self.auditor.model_copy(update={"llm": self.auditor.llm or self.agent_of(task).llm})

    def context_of(self, task: str) -> list[str]:
        """Whose words a task is given. A writer gets every specialist's."""
        return [*self.tasks[task].context, *(self.specialists if task in self.writing else ())]


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a question stay text."""
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def _read_agents(file: YamlFile) -> dict[str, AgentSpec]:
    agents = file.entries(AgentSpec, {MANAGER: ManagerSpec})
    for required in (MANAGER, SUMMARIZER):
        if required not in agents:
            raise file.error((), f'the crew needs an agent named "{required}". Add one.')
    if agents[MANAGER].tools:
        raise file.error(
            [MANAGER, "tools"], "the manager takes no tools. Give them to a specialist."
        )
    for name, agent in agents.items():
        _check_placeholders(file, name, agent, "role", "goal", "backstory")
    return {name: _with_newer_tools(agent) for name, agent in agents.items()}


def _with_newer_tools(agent: AgentSpec) -> AgentSpec:
    """An agent with all of its release 1 tools, and none of the newer ones, gets those too."""
    tools = list(agent.tools)
    for older, newer in _NEWER_TOOLS.items():
        if set(older.split()) <= set(tools) and set(newer.split()).isdisjoint(tools):
            tools += newer.split()
    return agent.model_copy(update={"tools": tools})


def _auditor(agents: Mapping[str, AgentSpec], tasks: Mapping[str, TaskSpec]) -> AgentSpec:
    """The YAML's, or else the packaged one. An "auditor" with a task is the user's specialist."""
    if AUDITOR in agents and all(task.agent != AUDITOR for task in tasks.values()):
        return agents[AUDITOR]
    return _read_agents(YamlFile(packaged_folder("config") / "agents.yaml"))[AUDITOR]


def _find_tools(
    file: YamlFile, agents: Mapping[str, AgentSpec], project: Path
) -> dict[str, Callable[..., Any]]:
    from finance_crew.tools.custom import find_tool  # It imports CrewAI.

    tools: dict[str, Callable[..., Any]] = {}
    for name, agent in agents.items():
        for index, tool in enumerate(agent.tools):
            try:
                tools[tool] = tools.get(tool) or find_tool(tool, project)
            except UsageError as error:
                raise file.error([name, "tools", index], str(error)) from None
    return tools


def report_tools(report: Definition, project: Path) -> dict[str, Callable[..., Any]]:
    """The tools of a report's look-ups, whose names and arguments are checked here."""
    from finance_crew.tools.custom import find_tool

    tools: dict[str, Callable[..., Any]] = {}
    for number, section in enumerate(report.spec.sections):
        for index, lookup in enumerate(section.lookups):
            at: list[str | int] = ["sections", number, "lookups", index]
            try:
                tools[lookup.tool] = tools.get(lookup.tool) or find_tool(lookup.tool, project)
            except UsageError as error:
                raise report.error([*at, "tool"], str(error)) from None
            tool = tools[lookup.tool](tool_context=None)
            try:
                tool.read_arguments(lookup.sample_arguments)
            except UsageError as error:
                named = [name for name in lookup.arguments if f'"{name}"' in str(error)]
                raise report.error([*at, *named[:1]], f"{lookup.tool}: {error}") from None
    return tools


def _check_task(
    file: YamlFile, name: str, task: TaskSpec, agents: Collection[str], tasks: Collection[str]
) -> None:
    if task.agent not in agents:
        raise file.error([name, "agent"], unknown("agent", task.agent, agents))
    if task.guardrail and task.guardrail not in GUARDRAILS:
        raise file.error([name, "guardrail"], unknown("guardrail", task.guardrail, GUARDRAILS))
    for index, earlier in enumerate(task.context):
        if earlier not in tasks:
            raise file.error([name, "context", index], unknown("task", earlier, tasks))
    _check_placeholders(file, name, task, "description", "expected_output")


def _check_placeholders(file: YamlFile, name: str, entry: BaseModel, *keys: str) -> None:
    for key in keys:
        for match in _PLACEHOLDER.finditer(getattr(entry, key)):
            if match[1] not in PLACEHOLDERS:
                problem = unknown("placeholder", match[1], PLACEHOLDERS)
                raise file.error([name, key], problem, at=match[0])


def _in_order(file: YamlFile, tasks: Mapping[str, TaskSpec]) -> list[str]:
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(tasks, ()))
    for name, task in tasks.items():
        sorter.add(name, *task.context)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        cycle = error.args[1]
        problem = f"a cycle: {' -> '.join(cycle)}. Remove one of them from a context."
        raise file.error([cycle[0], "context"], problem) from None


def _planning_task(file: YamlFile, tasks: Mapping[str, TaskSpec]) -> str:
    managed = [name for name, task in tasks.items() if task.agent == MANAGER]
    if not managed:
        raise file.error((), f'no task has "agent: {MANAGER}". Add one to plan the work.')
    if len(managed) > 1:
        problem = f'only one task can be the manager\'s. Give "{managed[1]}" another agent.'
        raise file.error([managed[1], "agent"], problem)
    if tasks[managed[0]].context:
        raise file.error(
            [managed[0], "context"], "the plan comes first, so it can have no context."
        )
    return managed[0]


def _as_number(value: object) -> object:
    """People write `$0.50` and `200,000`. YAML reads `no` as false, which is not zero."""
    if not isinstance(value, bool | str):
        return value
    text = str(value).removeprefix("$")
    return text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text) else text


Count = Annotated[int, Field(ge=0, lt=10**9), BeforeValidator(_as_number)]
Amount = Annotated[float, Field(ge=0, lt=10**9), BeforeValidator(_as_number)]
Orchestration = Annotated[
    Literal["routed", "delegated", "sequential"], BeforeValidator(lambda name: str(name).lower())
]


class Price(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input: Amount = Field(description="Dollars for a million tokens sent.")
    output: Amount = Field(description="Dollars for a million tokens of reply.")


class CrewOptions(BaseModel):
    """How the work is shared out, and what a run may spend. The file is optional."""

    UNSUPPORTED: ClassVar = _reasons(
        {
            "process": "`orchestration` sets it",
            "manager_llm manager_agent": "the manager is an agent, in agents.yaml",
            "max_rpm cache function_calling_llm": "it belongs to an agent, in agents.yaml",
            "memory": _MEMORY,
            "knowledge knowledge_sources embedder": _KNOWLEDGE,
            "planning planning_llm": _PLANNING,
            "output_log_file": "every run is recorded. See `finance-crew runs show`",
            "stream": "nothing is shown until it has been checked",
            "share_crew tracing": "nothing is sent to CrewAI's servers",
            "step_callback task_callback": _IN_PYTHON,
            "before_kickoff_callbacks after_kickoff_callbacks": _IN_PYTHON,
            "checkpoint": _CHECKPOINTS,
        }
    )

    orchestration: Orchestration = Field("routed", description="How the work is shared out.")
    max_calls: Count | None = Field(None, description="Requests to a model, retries included.")
    max_tokens: Count | None = Field(None, description="Tokens, sent and received.")
    max_cost: Amount | None = Field(None, description="Dollars. Every model needs a known price.")
    max_seconds: Amount | None = Field(None, description="Seconds, without pauses for review.")
    verbose: bool = Field(False, description="Makes every agent verbose.")
    prices: dict[str, Price] = Field({}, description="Your own prices, by the model's name.")

    @classmethod
    def load(cls, folder: Path) -> "CrewOptions":
        path = folder / "crew.yaml"
        return YamlFile(path).whole(cls) if path.exists() else cls.model_validate({})

    @property
    def budget(self) -> Budget:
        return Budget(self.max_calls, self.max_tokens, self.max_cost, self.max_seconds)
