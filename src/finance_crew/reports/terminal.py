"""A report on standard output: laid out at a terminal, and as Markdown in a pipe or a file."""

import io
import sys

from finance_crew.reports.report import Report


def print_report(report: Report) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A report is worth more than one character.
    if not sys.stdout.isatty():
        print(report.markdown)
        return
    from rich.console import Console

    from finance_crew.reports.console import draw

    draw(report.content, Console())
