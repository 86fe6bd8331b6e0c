"""A result on standard output: laid out at a terminal, and plain in a pipe or a file."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from finance_crew.reports.content import Content

if TYPE_CHECKING:
    from finance_crew.reports.report import Report


def print_report(report: "Report") -> None:
    print_content(lambda: report.content, lambda: report.markdown)


def print_content(content: Callable[[], Content], plain: Callable[[], str]) -> None:
    """Only the one that is printed is made."""
    if not sys.stdout.isatty():
        print(plain())
        return
    from rich.console import Console

    from finance_crew.reports.console import draw

    draw(content(), Console())
