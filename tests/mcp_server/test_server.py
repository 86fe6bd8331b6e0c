"""A real client and a real server. Each test starts one, which takes seconds."""

import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from finance_crew.tools import TOOLS

MANUAL = (Path(__file__).parents[2] / "docs" / "integration.md").read_text()


@asynccontextmanager
async def connected():
    """As the manual's entry starts it."""
    entry = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1])
    arguments = ["-m", "finance_crew", *entry["mcpServers"]["finance-crew"]["args"]]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with anyio.fail_after(120), Path("server.log").open("w") as log:
        async with stdio_client(server, log) as streams, ClientSession(*streams) as client:
            await client.initialize()
            yield client


def test_a_client_lists_and_calls_the_tools(sec_home):
    async def conversation():
        async with connected() as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            asked = {"companies": "Apple", "metrics": ["revenue"], "period": "FY2024"}
            calls = [
                ("metrics", asked),
                ("check", {"text": "Apple's net income was $99 billion in fiscal 2024."}),
                ("calculator", {"formula": "E2 / E1"}),
                ("screener", {"where": "net_margin > 20%", "watchlist": "AAPL, NKE"}),
                ("search_documents", {"query": "anything"}),
                ("metrics", {**asked, "periods": "FY2020"}),
                ("metrics", {**asked, "companies": ["Nobodyx"]}),
            ]
            return tools, [await client.call_tool(*call) for call in calls]

    tools, (found, checked, computed, screened, searched, wrong, nobody) = anyio.run(conversation)
    assert set(tools) == {*TOOLS, "check", "report"} - {"read_on"}
    assert tools["metrics"].description == TOOLS["metrics"].model_fields["description"].default
    assert tools["metrics"].inputSchema["required"] == ["companies", "metrics"]

    [revenue] = found.structuredContent["figures"]
    assert (revenue["id"], revenue["value"]) == ("E1", 391_035_000_000)
    assert "E1 AAPL revenue FY2024 (to 2024-09-28): 391035000000 USD [1]" in found.content[0].text
    assert revenue["source"]["url"] in found.content[0].text
    assert checked.structuredContent["claims"][0]["verdict"] == "contradicted"
    assert computed.structuredContent["figures"][0]["value"] == 93_736 / 391_035
    assert "1 of 2 companies meets" in screened.content[0].text
    assert "say nothing about this" in searched.content[0].text
    assert not any(result.isError for result in (found, checked, computed, screened, searched))
    assert wrong.isError
    assert wrong.content[0].text == 'unknown argument "periods". Did you mean "period"?'
    assert (nobody.isError, "Nobodyx" in nobody.content[0].text) == (True, True)


def test_only_the_protocol_reaches_standard_output():
    script = """
import os, subprocess, sys
from finance_crew.cli.console import reserve_stdout
protocol = reserve_stdout()
print("a library", flush=True)
os.write(1, b"an extension")
subprocess.run([sys.executable, "-c", "print('a worker')"])
print("{}", file=protocol, flush=True)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("{}\n", "a library\nan extensiona worker\n")
