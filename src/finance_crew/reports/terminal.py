"""A Markdown report on standard output."""

import sys


def print_markdown(markdown: str) -> None:
    """Formatted at a terminal, and as it is in a pipe or a file."""
    if not sys.stdout.isatty():
        print(markdown)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(markdown))
