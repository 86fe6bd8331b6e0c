"""What `crewai run` calls. It passes no arguments, and loses the exit code."""

import os
import sys

from finance_crew.finance.figures import EXIT_CODES
from finance_crew.process import command
from finance_crew.reports.terminal import print_markdown
from finance_crew.research import MAX_QUESTION, research
from finance_crew.settings import Settings


def run() -> None:
    """Answer the question in `QUERY`, on standard input, or typed at a prompt."""
    with command():
        settings = Settings.load()
        report = research(os.environ.get("QUERY", "").strip() or _ask(), settings).report
        print_markdown(report.markdown)
    sys.exit(EXIT_CODES[report.status])


def _ask() -> str:
    if sys.stdin.isatty():
        print("What would you like to know? ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline()
    return sys.stdin.buffer.read(MAX_QUESTION * 10).decode("utf-8-sig", errors="replace")
