"""Has the installed release write the sample in this folder. README.md says when."""

import gzip
import io
import json
import os
import re
import shlex
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, redirect_stdout, suppress
from importlib.metadata import entry_points
from pathlib import Path

import finance_crew
from tests.release_1 import frozen_sample as sample
from tests.release_1.frozen_sample import AS_OF, HERE
from tests.support import crew
from tests.support.model import ScriptedModel, call

MARKET = Path(finance_crew.__file__).parent / "demo" / "market"
CIKS = ("9900001", "9900005", "9900008")
DATED = shlex.join(AS_OF)
JSON_COMMANDS = [
    f"ask 'Compare the net margin of Fizzwick and Zzyzx' --model builtin {DATED}",
    f"ask {shlex.quote(sample.ABOUT_A_FILING)} --model builtin {DATED}",
    f"metrics FZWK Zzyzx -m net_margin revenue {DATED}",
    f"segments MRWF {DATED}",
    f"check draft.md {DATED}",
    f"screen --where 'net_margin > 1%' --watchlist FZWK,SNDL,Zzyzx {DATED}",
    f"screen consumer-growth {DATED}",
    f"screen consumer-growth --history {DATED}",
    "screen --list",
    "schedule show",
    "search supplier",
    "runs list",
    "runs show {reviewed}",
    "runs replay {reviewed}",
    "runs resume {stopped} --model builtin",
    "runs diff {reviewed} {threaded}",
    "memory list",
    "memory add 'I prefer short answers'",
    "portfolio show",
    "portfolio import positions.csv",
    "data status",
    "data import tickers",
    "doctor --offline",
    "init elsewhere",
]
FILES = {
    "knowledge/fizzwick.md": "Fizzwick buys all of its cans from one supplier in Ohio.\n",
    "knowledge/sandlewick.md": "Sandlewick's founder will retire, and has named no successor.\n",
    "draft.md": "Fizzwick's revenue was $701 million in FY2025. Its net income was $9 billion.\n",
    "positions.csv": "Symbol,Quantity\nFZWK,12.5\nSNDL,\n",
    "tickers/company_tickers_exchange.json": json.dumps(
        {
            "fields": ["cik", "name", "ticker", "exchange"],
            "data": [
                row
                for row in json.loads((MARKET / "company_tickers_exchange.json").read_text())[
                    "data"
                ]
                if str(row[0]) in CIKS
            ],
        }
    ),
}


def run(*arguments, typed="", script="finance-crew"):
    """What a command prints."""
    [entry] = entry_points(group="console_scripts", name=script)
    sys.argv = [script, *map(str, arguments)]
    sys.stdin = io.TextIOWrapper(io.BytesIO(typed.encode()))
    printed = io.BytesIO()
    with redirect_stdout(io.TextIOWrapper(printed, write_through=True)):
        with suppress(SystemExit):
            entry.load()()
        return printed.getvalue().decode()


def fill_stores():
    """Uses the product as a person would. Returns the ids of the runs that tests need."""
    run("init")
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    archives = {
        f"{kind}.zip": {
            f"CIK000{c}.json": (MARKET / kind / f"CIK000{c}.json").read_bytes() for c in CIKS
        }
        for kind in ("companyfacts", "submissions")
    }
    # The fictional market does not date its filing, and one with no date cannot be searched.
    profile = json.loads(archives["submissions.zip"]["CIK0009900001.json"])
    profile["filings"]["recent"] |= {"filingDate": ["2026-02-20"], "reportDate": ["2025-12-31"]}
    archives["submissions.zip"]["CIK0009900001.json"] = json.dumps(profile)
    archives["company_tickers_exchange.json"] = FILES["tickers/company_tickers_exchange.json"]
    run("data", "import", MARKET / "mrwf-20251231.htm")
    with sample.sec_archives(archives, "first"):
        run("data", "sync")
    run("portfolio", "import", "positions.csv")
    run("search", "supplier")
    with sample.webhook():
        run("screen", "consumer-growth", "--notify", *AS_OF)
    with sample.fmp_prices():
        run(*sample.PRICE_SCREEN, "--max-calls", 4)

    def ask(question, *flags, typed=""):
        return json.loads(run("ask", question, "--json", *flags, typed=typed))["run"]

    builtin = ("--model", "builtin")
    runs = {"filing": ask(sample.ABOUT_A_FILING, *builtin, *AS_OF)}
    runs["threaded"] = ask("Sandlewick's revenue in FY2024", "--thread", "kitchens", *builtin)
    with ScriptedModel() as model:
        os.environ |= {"MODEL": "scripted", "OPENAI_BASE_URL": f"{model.url}/v1"}
        margins = call("metrics", companies=["FZWK", "Zzyzx"], metrics=["net_margin"])
        analyst = crew.once(margins, call("profile", companies=["FZWK"]))
        writer = ["Fizzwick's net margin was {E1} in FY2025."]
        model.script(**crew.USUAL | {"analyst": analyst, "writer": writer})
        runs["reviewed"] = ask(
            "How profitable is Fizzwick?", "--review", *AS_OF, typed="Use margins.\n"
        )
        model.script(**crew.USUAL)
        runs["stopped"] = ask(crew.QUESTION, "--review", *AS_OF, typed="\n\nstop\n")
        # In another home, since only the file that it leaves in the project is wanted.
        shutil.copytree(os.environ["FINANCE_CREW_HOME"], "training")
        home, os.environ["FINANCE_CREW_HOME"] = os.environ["FINANCE_CREW_HOME"], "training"
        model.script(**crew.USUAL)
        typed = f"{crew.QUESTION}\nAlways name the fiscal year.\n"
        run(1, "trained_agents_data.pkl", typed=typed, script="train")
        os.environ["FINANCE_CREW_HOME"] = home
        del os.environ["MODEL"], os.environ["OPENAI_BASE_URL"]
    run("memory", "add", "I care about free cash flow")
    return runs


def dump(path):
    """SQL that makes the database again. `iterdump` cannot do that for a full-text index."""
    with closing(sqlite3.connect(path)) as database:
        lines = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("user_version", "journal_mode")
        ]
        lines.append("BEGIN;")
        kinds = {row[1]: row[2] for row in database.execute("PRAGMA main.table_list")}
        schema = database.execute("SELECT name, sql FROM sqlite_master WHERE sql != ''").fetchall()
        for name, sql in (entry for entry in schema if entry[0] in kinds):
            exists = kinds[name] == "shadow" or name == "sqlite_sequence"
            lines.append(f'DELETE FROM "{name}";' if exists else f"{sql};")
            if kinds[name] != "virtual":
                columns = [row[1] for row in database.execute(f'PRAGMA table_info("{name}")')]
                values = " || ',' || ".join(f'quote("{column}")' for column in columns)
                rows = database.execute(f'SELECT {values} FROM "{name}"')
                lines += [f'INSERT INTO "{name}" VALUES({row});' for (row,) in rows]
        lines += [f"{sql};" for name, sql in schema if name not in kinds]
    return "\n".join([*lines, "COMMIT;\n"])


def freeze(home):
    for folder in ("home", "project"):
        shutil.rmtree(HERE / folder, ignore_errors=True)
    for path in home.rglob("*"):
        if path.suffix in (".db", ".sqlite3", ".bin"):
            name = re.sub(r"knowledge-\w+", "knowledge-KEY", str(path.relative_to(home)))
            (HERE / "home" / name).parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".bin":
                (HERE / "home" / f"{name}.gz").write_bytes(
                    gzip.compress(path.read_bytes(), mtime=0)
                )
            else:
                sql = dump(path).replace(str(Path.cwd()), "/project")
                (HERE / "home" / f"{name}.sql").write_text(sql)
    notes = Path("knowledge").iterdir()
    for path in {*Path("config").glob("*.yaml"), *notes, *FILES, "trained_agents_data.pkl"}:
        (HERE / "project" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, HERE / "project" / path)


def shown(runs):
    commands = [f"runs show {run_id}" for run_id in runs.values()]
    commands += [f"metrics FZWK MRWF SNDL -m revenue {DATED}"]
    commands += [
        "runs list",
        "memory list",
        "portfolio show",
        f"screen consumer-growth --history {DATED}",
    ]
    printed = {c: run(*shlex.split(c), "--json") for c in commands}
    here = str(Path.cwd())
    return {c: sample.leaves(json.loads(t.replace(here, "/project"))) for c, t in printed.items()}


def commands(*path):
    """The flags of a command, and of every one below it."""
    text = run(*path, "--help")
    found = {" ".join(path): sample.flags(text)}
    for name in re.findall(r"(?m)^  (\w+)", text.partition("\nCommands:\n")[2]):
        found |= commands(*path, name)
    return found


def json_keys(command, scratch):
    """Each command has a copy of the sample to itself, as in its test."""
    os.chdir(tempfile.mkdtemp(dir=scratch))
    os.environ["FINANCE_CREW_HOME"] = str(Path("home").absolute())
    sample.thaw(Path("home"))
    return sample.keys(json.loads(run(*shlex.split(command), "--json")))


def save(name, document):
    (HERE / name).write_text(json.dumps(document, indent=1, default=sorted) + "\n")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        kept = {name: os.environ[name] for name in ("HOME", "PATH")}
        os.environ.clear()
        os.environ |= kept | sample.OFFLINE | {"FINANCE_CREW_HOME": f"{scratch}/home"}
        os.environ |= {"HF_HUB_OFFLINE": "1", "PYTHON_DOTENV_DISABLED": "1"}
        os.environ |= {"CREWAI_DISABLE_TELEMETRY": "true", "CREWAI_TRACING_ENABLED": "false"}
        os.environ |= {"CREWAI_DISABLE_VERSION_CHECK": "true", "ANONYMIZED_TELEMETRY": "False"}
        runs = fill_stores()
        freeze(Path("home"))
        save("shown.json", {"runs": runs, "commands": shown(runs)})
        asked = [command.format(**runs) for command in JSON_COMMANDS]
        surface = {
            "flags": commands(),
            "python": {n: sample.members(getattr(finance_crew, n)) for n in finance_crew.__all__},
            "mcp": sample.mcp_surface(),
            "json": {command: json_keys(command, scratch) for command in asked},
        }
        save("surface.json", surface)


if __name__ == "__main__":
    main()
