"""The manual's examples, run on the real filings. tests/api/ runs those in Python."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer.main

from finance_crew.cli import app
from tests.documents.pdfs import pdf

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
#: These need the SEC, change the crontab or never end. tests/screens/ and tests/web/ run them.
NOT_HERE = ("data sync", "schedule install", "schedule remove", "serve")


def blocks(page, languages):
    return re.findall(rf"```(?:{languages})\n(.*?)```", page.read_text(), re.DOTALL)


def examples(page):
    """Each command, with what is piped into it and the lines shown as its output."""
    for block in blocks(page, "sh|console"):
        for example in re.split(r"(?m)^\$ " if block.startswith("$") else r"\n", block):
            line, *shown = example.splitlines() or [""]
            piped, found, command = line.partition("finance-crew ")
            if found and not command.startswith(NOT_HERE):
                feeder = piped.rpartition("|")[0]
                yield shlex.split(command, comments=True), feeder, shown


@pytest.fixture
def desk(sec_home):
    """The files that the examples name."""
    os.environ["FINANCE_CREW_OFFLINE"] = "1"
    Path("newsletter.md").write_text("Apple's revenue was $391 billion in fiscal 2024.")
    Path("positions.csv").write_text("Symbol,Quantity\nAAPL,10\nNKE,5\n")
    Path("knowledge").mkdir()
    Path("knowledge/10k.pdf").write_bytes(pdf("Gross margin fell as inventory was marked down."))


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_commands_run_as_written(page, desk, cli, typing):
    for arguments, feeder, shown in examples(page):
        typing(subprocess.check_output(feeder or ":", shell=True, text=True))
        outcome = cli(*arguments)
        assert outcome.code in (0, 3), (arguments, outcome.err)
        assert "not understand" not in outcome.out, arguments
        assert [line for line in shown if line.partition("https:")[0] not in outcome.out] == []


def test_the_readmes_report_is_what_its_command_prints(desk, cli):
    question = next(words for words, _, _ in examples(PAGES[0]) if words[0] == "ask")
    quoted = [line[2:] for line in PAGES[0].read_text().splitlines() if line.startswith("> ")]
    report = cli(*question).out
    assert [line for line in quoted if line not in report] == ["| ... | | | |"]


def test_the_yaml_is_valid(cli, config):
    options, task = blocks(ROOT / "docs/configuration.md", "yaml")
    [screen] = blocks(ROOT / "docs/screens.md", "yaml")
    (config / "crew.yaml").write_text(options)
    (config / "screens.yaml").write_text(screen)
    (config / "tasks.yaml").write_text((config / "tasks.yaml").read_text() + task)
    outcome = cli("doctor", "--offline")
    assert (outcome.code, "5 tasks" in outcome.out, "sequential" in outcome.out) == (0, True, True)


def test_every_command_and_flag_is_in_the_manual():
    def names(command):
        yield from (p.opts[0] for p in command.params if p.opts[0].startswith("--"))
        for name, below in getattr(command, "commands", {}).items():
            yield name
            yield from names(below)

    manual = " ".join(page.read_text() for page in PAGES)
    named = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`[^`]+`", manual.replace("```", "`")))))
    assert set(names(typer.main.get_command(app))) - named == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([\w./]*)#?([\w-]*)\)", page.read_text()):
        target = (page.parent / file if file else page).read_text(errors="replace")
        headings = re.findall(r"(?m)^#+ (.*)", target)
        anchors = [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]
        assert not anchor or anchor in anchors, (file, anchor)
