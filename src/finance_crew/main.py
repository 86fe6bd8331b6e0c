"""What `crewai run`, `train`, `test` and `replay` call. They lose the exit code."""

import os
import sys
from collections.abc import Iterator

from finance_crew.cli.console import command, print_report, read_line, say
from finance_crew.cli.interaction import at_terminal, deliver
from finance_crew.errors import UsageError
from finance_crew.finance.figures import EXIT_CODES
from finance_crew.research import copy_until, research, resume
from finance_crew.runs.records import MAX_QUESTION, Run
from finance_crew.runs.store import LAST, RunStore
from finance_crew.settings import Settings

MAX_ITERATIONS = 100


def run() -> None:
    """Answer the question in `QUERY`, on standard input, or typed at a prompt."""
    with command():
        settings = Settings.load()
        deliver(at_terminal(research, _question(), settings))


def train() -> None:
    """Answer it several times under review. Each agent keeps the feedback that it gets."""
    with command():
        count, file = _iterations("crewai train -n 3 -f trained_agents_data.pkl")
        settings = Settings.load()
        from finance_crew.agents.config import CrewConfig
        from finance_crew.agents.training import learn, train_into

        config = CrewConfig.load(settings.config)
        train_into(file)
        for run in _repeated(count, _question(one_line=True), settings, review=True):
            print_report(run.report)
            say(learn(RunStore(settings.home).find(run.id), config))


def test() -> None:
    """Answer it several times, and tabulate how it went."""
    with command():
        count, judge = _iterations("crewai test -n 3 -m MODEL")
        settings = Settings.load()
        from finance_crew.agents.scoring import scorecard

        runs = list(_repeated(count, _question(), settings, review=False))
        print(scorecard(runs, judge, settings))
        sys.exit(max(EXIT_CODES[run.report.status] for run in runs))


def replay() -> None:
    """Do a run again from one of its tasks: `TASK` in the last run, or `RUN:TASK`."""
    with command():
        if len(sys.argv) != 2:
            raise UsageError("Name a task: crewai replay -t write_report")
        settings = Settings.load()
        which, _, task = sys.argv[1].rpartition(":")
        copy = copy_until(RunStore(settings.home).find(which or LAST), task, settings)
        deliver(at_terminal(resume, copy, settings))


def _question(one_line: bool = False) -> str:
    if question := os.environ.get("QUERY", "").strip():
        return question
    if one_line or sys.stdin.isatty():
        return read_line("What would you like to know? ") or ""
    return sys.stdin.read(MAX_QUESTION * 10)


def _iterations(usage: str) -> tuple[int, str]:
    """The count that CrewAI passes, and the argument after it."""
    if len(sys.argv) != 3 or sys.argv[1] not in map(str, range(1, MAX_ITERATIONS + 1)):
        raise UsageError(f"Give a count from 1 to {MAX_ITERATIONS}, as in: {usage}")
    return int(sys.argv[1]), sys.argv[2]


def _repeated(count: int, question: str, settings: Settings, review: bool) -> Iterator[Run]:
    """It ends early at a run that was stopped or cut short."""
    for _ in range(count):
        run = at_terminal(research, question, settings, review=review)
        yield run
        say(run.closing())
        if run.resumable:
            return
