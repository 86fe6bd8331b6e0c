"""What one question costs through our crew and through CrewAI's stock wiring.

Both have the same agents, tasks and tools, and talk to one scripted server. The script does the
least that each wiring allows. Run: uv run python -m benchmarks.crew
"""

import io
import json
import os
import re
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path

from finance_crew import demo
from finance_crew.market.directory import Directory
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.research import research
from finance_crew.settings import Settings, packaged_folder
from finance_crew.sources.cache import Cache
from tests.support.model import call, completion, plan
from tests.support.servers import Server

QUESTION = "How is Quillwing Airways doing against its competitors, and what is in the news?"
WORK = {
    "Financial data analyst": call("peers", companies=["QLWG"]),
    "Web researcher": call("news", companies=["QLWG"]),
}
ANSWER = "Quillwing Airways' revenue was {E1} in FY2025."


def respond(request):
    """A well-behaved model: one tool call or delegation for each task, then the answer."""
    body = request.json
    if request.path.endswith("/embeddings"):
        count = len(body["input"]) if isinstance(body["input"], list) else 1
        return {"data": [{"index": n, "embedding": [1.0] * 3072} for n in range(count)]}
    messages, tools = body["messages"], {t["function"]["name"] for t in body.get("tools", ())}
    system, prompt = messages[0]["content"], str(messages[-1]["content"])
    reply = ANSWER
    if schema := body.get("response_format", {}).get("json_schema", {}).get("schema"):
        reply = json.dumps(_smallest(schema, schema))
    elif any(message["role"] == "tool" for message in messages):
        reply = "Done."
    elif "delegate_work_to_coworker" in tools:
        offered = (t["function"]["description"] for t in body["tools"])
        coworker = re.search(r"coworkers: ([\w ]+)", " ".join(offered))[1]
        reply = [call("delegate_work_to_coworker", task=QUESTION, context="", coworker=coworker)]
    elif own := next((work for role, work in WORK.items() if role in system), None):
        reply = [own]
    elif "Reply with JSON alone" in prompt:
        reply = plan(financial_research="Peers of Quillwing.", web_research="News of Quillwing.")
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


def stock(settings):
    from crewai import LLM, Agent, Crew, Process, Task

    from finance_crew.orchestration.config import CrewConfig, fill
    from finance_crew.tools import TOOLS
    from finance_crew.tools.workspace import Workspace

    config = CrewConfig.load(settings.config, TOOLS)
    workspace = Workspace(settings, Market(settings))
    agents = {
        name: Agent(
            **spec.model_dump(include={"role", "goal", "backstory", "max_iter"}),
            tools=[TOOLS[tool](workspace=workspace) for tool in spec.tools],
            llm=LLM(model=settings.model),
        )
        for name, spec in config.agents.items()
    }
    values = {"question": QUESTION, "today": "today"}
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
        memory=True,
    ).kickoff()


def ours(settings):
    assert "$7,118 million" in research(QUESTION, settings, review=False).report.markdown


def measure(wiring, settings):
    with Server(respond) as server:
        url = f"{server.url}/v1"
        os.environ |= {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url, "OPENAI_API_KEY": "scripted"}
        os.environ["CREWAI_STORAGE_DIR"] = str(settings.home / "crewai")
        started = time.perf_counter()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            wiring(replace(settings, openai_base_url=url, openai_api_key="scripted"))
        chats = [request for request in server.requests if "chat" in request.path]
        return len(chats), sum(len(r.body) for r in chats) // 4, time.perf_counter() - started


def main():
    import finance_crew.engagement  # noqa: F401  Neither wiring should pay for the import.

    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        Importer(Cache(home), Directory(home)).load(demo.MARKET, lambda name: None)
        settings = Settings(home, packaged_folder("config"), offline=True, model="gpt-4.1-mini")
        results = {wiring.__name__: measure(wiring, settings) for wiring in (ours, stock)}
    for name, (calls, tokens, seconds) in results.items():
        print(f"{name}: {calls} calls, {tokens:,} tokens sent, {seconds:.1f} s")
    print(f"ours sends {results['ours'][1] / results['stock'][1]:.0%} of the stock wiring's tokens")


if __name__ == "__main__":
    main()
