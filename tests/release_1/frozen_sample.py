"""Reads the frozen sample, and describes a release in the terms that the sample was recorded in."""

import dataclasses
import gzip
import hashlib
import inspect
import io
import json
import os
import re
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import anyio
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.support.servers import Server

HERE = Path(__file__).parent
AS_OF = ("--as-of", "2026-03-02")
OFFLINE = {"FINANCE_CREW_OFFLINE": "1", "SEC_BASE_URL": "https://fictional.invalid"}
ABOUT_A_FILING = "What does Marrowfield say about revenue in its 10-K?"
PRICE_SCREEN = ("screen", "--watchlist", "FZWK,MRWF,SNDL", "--where", "price > 10", "--json")


def recorded(name):
    return json.loads((HERE / name).read_text())


def thaw(home):
    """Puts the project in the current folder and the stores in `home`, as release 1 left them."""
    shutil.copytree(HERE / "project", ".", dirs_exist_ok=True)
    # A knowledge folder's index is named for the folder's path.
    key = hashlib.sha256(os.fsencode(Path("knowledge").resolve())).hexdigest()[:16]
    for frozen in (HERE / "home").rglob("*.*"):
        name = frozen.relative_to(HERE / "home").with_suffix("")
        target = home / str(name).replace("knowledge-KEY", f"knowledge-{key}")
        target.parent.mkdir(parents=True, exist_ok=True)
        if frozen.suffix == ".gz":
            target.write_bytes(gzip.decompress(frozen.read_bytes()))
        else:
            with closing(sqlite3.connect(target)) as database:
                database.execute("PRAGMA synchronous = OFF")
                database.executescript(frozen.read_text())


@contextmanager
def online(respond, **settings):
    """Points the product at a stand-in alone. `{url}` in a setting is the stand-in's address."""
    before = dict(os.environ)
    with Server(respond) as server:
        for name in OFFLINE:
            os.environ.pop(name, None)
        os.environ |= {name: value.format(url=server.url) for name, value in settings.items()}
        try:
            yield server
        finally:
            os.environ.clear()
            os.environ |= before


def sec_archives(files, version):
    """A stand-in for the SEC's bulk files, given the content of each or of its members."""

    def respond(request):
        content = files[request.path.rpartition("/")[2]]
        if isinstance(content, dict):
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
                for name, body in content.items():
                    archive.writestr(name, body)
            content = packed.getvalue()
        return 200, content, {"ETag": version}

    return online(respond, SEC_BASE_URL="{url}", SEC_USER_AGENT="Tests tests@example.com")


def fmp_prices():
    """A stand-in for FMP, at which every share costs $25."""
    row = {"price": 25, "marketCap": 10**9, "currency": "USD", "timestamp": 1772463600}
    return online(
        lambda request: [row | {"symbol": request.query.get("symbol")}],
        FMP_BASE_URL="{url}/stable",
        FMP_API_KEY="fmp-key-not-to-be-seen",
    )


@contextmanager
def webhook():
    with Server(lambda request: {}) as server:
        os.environ["FINANCE_CREW_NOTIFY"] = server.url.replace("http", "json")
        yield server
        del os.environ["FINANCE_CREW_NOTIFY"]


def leaves(value, path=""):
    """A JSON document's values by their paths, such as `.figures[0].unit`."""
    if path.endswith(".request"):
        return {path: hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]}
    if isinstance(value, dict):
        parts = {f"{path}.{key}": part for key, part in value.items()}
    elif isinstance(value, list):
        parts = {f"{path}[{number}]": part for number, part in enumerate(value)}
    else:
        return {path: value}
    found = {at: leaf for own, part in parts.items() for at, leaf in leaves(part, own).items()}
    return found or {path: value}


def keys(document):
    """The path of every key in a JSON document, with no positions: `.figures.unit`."""
    paths = {re.sub(r"\[\d+\]", "", path) for path in leaves(document)}
    return {path[: key.end()] for path in paths for key in re.finditer(r"\.[^.]+", path)}


def flags(help_text):
    """Each flag that `--help` lists, followed by `=` if it takes a value."""
    options = help_text.partition("\nOptions:\n")[2].partition("\nCommands:\n")[0]
    return {
        flag + "=" * bool(value)
        for names, value in re.findall(r"(?m)^  (-[\w-]+(?:(?:, | / )-[\w-]+)*)( \S)?", options)
        for flag in re.findall(r"-[\w-]+", names)
    }


def members(thing):
    """What a caller may rely on in a function, a result type or an error, one fact to a line."""
    if inspect.isfunction(thing):
        return {
            f"{p.name}{'' if p.kind is p.KEYWORD_ONLY else f' at {position}'}"
            + ("" if p.default is p.empty else f" = {p.default!r}")
            for position, p in enumerate(inspect.signature(thing).parameters.values())
        }
    if issubclass(thing, Exception):
        return {f"is a {base.__name__}" for base in thing.__mro__ if _is_public_error(base)}
    fields = {field.name for field in dataclasses.fields(thing)}
    return {name for name in (*fields, *dir(thing)) if not name.startswith("_")}


def _is_public_error(kind):
    return kind.__module__ == "builtins" or kind.__name__ in sys.modules["finance_crew"].__all__


def mcp_surface():
    """From a real server: each tool's argument schema, and the keys of two answers."""
    calls = {
        "metrics": {"companies": ["FZWK", "Zzyzx"], "metrics": ["net_margin"]},
        "check": {"text": "Fizzwick's revenue was $9 million in FY2025."},
    }

    async def converse():
        arguments = ["-m", "finance_crew", "mcp", "--offline", *AS_OF]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        with anyio.fail_after(240), Path("server.log").open("w") as log:
            async with stdio_client(server, log) as streams, ClientSession(*streams) as client:
                await client.initialize()
                tools = (await client.list_tools()).tools
                return tools, {name: await client.call_tool(name, calls[name]) for name in calls}

    tools, answers = anyio.run(converse)
    return {
        "arguments": {tool.name: _accepted(tool.inputSchema) for tool in tools},
        "required": {tool.name: set(tool.inputSchema.get("required", ())) for tool in tools},
        "answers": {name: keys(answer.structuredContent) for name, answer in answers.items()},
    }


def _accepted(schema):
    """Each argument, with each type or choice that it takes."""
    return {
        f"{name}: {kind}"
        for name, argument in schema.get("properties", {}).items()
        for option in argument.get("anyOf", [argument])
        for kind in option.get("enum") or [option.get("type")]
    }
