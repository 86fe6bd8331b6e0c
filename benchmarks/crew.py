"""What a question costs in each orchestration and in CrewAI's stock wiring, with memory or not.

All have the same agents, tasks and tools, and talk to one scripted server. The script does the
least that each wiring allows. Run: uv run python -m benchmarks.crew
"""

import io
import json
import os
import re
import shutil
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from finance_crew import demo
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.research import research
from finance_crew.settings import Settings, packaged_folder
from finance_crew.sources.cache import Cache
from tests.support.model import call, completion, plan
from tests.support.servers import Server

ANALYST, RESEARCHER = "Financial data analyst", "Web researcher"
TASKS = {ANALYST: "financial_research", RESEARCHER: "web_research"}
#: Seconds for each reply. With none, time would show only CrewAI's overhead.
LATENCY = 1
ROUNDS = 2


@dataclass
class Case:
    question: str
    #: The one tool call of each specialist that is needed.
    work: dict
    answer: str


CASES = {
    "Peers and news": Case(
        "How is Quillwing Airways doing against its competitors, and what is in the news?",
        {ANALYST: call("peers", companies=["QLWG"]), RESEARCHER: call("news", companies=["QLWG"])},
        "Quillwing Airways' revenue was {E1} in FY2025. The table has its competitors.",
    ),
    "Product line": Case(
        demo.QUESTIONS[1], {ANALYST: call("segments", companies=["MRWF"])}, "The table ranks them."
    ),
    "Screen": Case(
        demo.QUESTIONS[2],
        {
            ANALYST: call(
                "screener", where="market_cap < 5B and revenue_growth > 20%", sector="consumer"
            )
        },
        "The table lists them.",
    ),
}


def respond(case, request):
    """A well-behaved model: one tool call or delegation for each task, then the answer."""
    body = request.json
    if request.path.endswith("/embeddings"):
        count = len(body["input"]) if isinstance(body["input"], list) else 1
        return {"data": [{"index": n, "embedding": [1.0] * 3072} for n in range(count)]}
    time.sleep(LATENCY)
    messages, tools = body["messages"], {t["function"]["name"] for t in body.get("tools", ())}
    system, prompt = messages[0]["content"], str(messages[-1]["content"])
    reply = case.answer
    if "Reply with JSON alone" in prompt:
        reply = plan(**{TASKS[role]: "Look it up." for role in case.work})
    elif system.startswith("You are Claim auditor"):
        reply = json.dumps({"1": "opinion"})
    elif schema := body.get("response_format", {}).get("json_schema", {}).get("schema"):
        reply = json.dumps(_smallest(schema, schema))
    elif any(message["role"] == "tool" for message in messages):
        reply = "Done."
    elif "delegate_work_to_coworker" in tools:
        offered = " ".join(tool["function"]["description"] for tool in body["tools"])
        coworkers = re.search(r"coworkers: ([\w ,]+)", offered)[1].split(", ")
        # The stock manager is offered one coworker for each task.
        chosen = coworkers if len(coworkers) == 1 else case.work
        asked = {"task": case.question, "context": ""}
        reply = [call("delegate_work_to_coworker", coworker=role, **asked) for role in chosen]
    elif role := next((role for role in TASKS if role in system), None):
        reply = [case.work[role]] if role in case.work else "This needs nothing from me."
    return completion(request, reply)


def _smallest(schema, root):
    """The least that fits a JSON schema, for the calls that stock memory makes."""
    if "$ref" in schema:
        return _smallest(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return _smallest(schema["anyOf"][-1], root)
    if schema.get("type") == "object":
        fields = schema.get("properties", {})
        # One memory for each answer. A real model extracts several, and each costs more calls.
        return {
            k: ["A fact."] if k == "memories" else _smallest(v, root) for k, v in fields.items()
        }
    simple = {"array": [], "string": "x", "number": 0.5, "integer": 1, "boolean": False}
    return schema.get("default") or simple.get(schema.get("type"))


def stock(memory, case, settings):
    from crewai import LLM, Agent, Crew, Process, Task

    from finance_crew.agents.config import CrewConfig, fill
    from finance_crew.tools import TOOLS
    from finance_crew.tools.tool import ToolContext

    config = CrewConfig.load(settings.config)
    tool_context = ToolContext(settings, Market(settings))
    agents = {
        name: Agent(
            **spec.model_dump(include={"role", "goal", "backstory", "max_iter"}),
            tools=[TOOLS[tool](tool_context=tool_context) for tool in spec.tools],
            llm=LLM(model=settings.model),
        )
        for name, spec in config.agents.items()
        if spec is not config.auditor
    }
    values = {"question": case.question, "today": "today"}
    tasks = [
        Task(
            description=fill(spec.description, values),
            expected_output=spec.expected_output,
            agent=agents[spec.agent],
        )
        for name, spec in config.tasks.items()
        if name != config.plan  # The stock manager needs no task of its own.
    ]
    manager = agents.pop("manager")
    workers = list(agents.values())
    Crew(
        agents=workers,
        tasks=tasks,
        manager_agent=manager,
        process=Process.hierarchical,
        memory=memory,
    ).kickoff()


def ours(orchestration, case, settings):
    (settings.config / "crew.yaml").write_text(f"orchestration: {orchestration}")
    run = research(case.question, settings)
    assert run.report.figures and not run.resumable, run.report.markdown


def measure(wiring, case):
    """In a fresh home, so that no run remembers another."""
    with tempfile.TemporaryDirectory() as folder, Server(partial(respond, case)) as server:
        home, url = Path(folder), f"{server.url}/v1"
        Importer(Cache(home), CompanyIndex(home)).load(demo.MARKET)
        config = Path(shutil.copytree(packaged_folder("config"), home / "config"))
        settings = Settings(home, config, offline=True, model="gpt-4.1-mini")
        os.environ |= {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url, "OPENAI_API_KEY": "scripted"}
        os.environ["CREWAI_STORAGE_DIR"] = str(home / "crewai")
        started = time.perf_counter()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            wiring(case, replace(settings, openai_base_url=url, openai_api_key="scripted"))
        chats = [request for request in server.requests if "chat" in request.path]
        return time.perf_counter() - started, len(chats), sum(len(r.body) for r in chats) // 4


def main():
    wirings = {name: partial(ours, name) for name in ("routed", "delegated", "sequential")}
    wirings |= {"stock": partial(stock, False), "stock with memory": partial(stock, True)}
    print("| Question | Wiring | Calls | Tokens sent | Seconds | Tokens to stock | Time to stock |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for title, case in CASES.items():
        best = {
            name: min(measure(wiring, case) for _ in range(ROUNDS))
            for name, wiring in wirings.items()
        }
        for name, (seconds, calls, tokens) in best.items():
            shares = f"{tokens / best['stock'][2]:.0%} | {seconds / best['stock'][0]:.0%}"
            print(
                f"| {title} | {name} | {calls} | {tokens:,} | {seconds:.1f} | {shares} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
