"""What is said to the person beside a result, and what they type."""

import os
import sys
from contextlib import suppress

from finance_crew.redaction import printable, redact


def say(message: str) -> None:
    sys.stdout.flush()  # So that in one log, a result stands before what is said after it.
    print(printable(redact(message)), file=sys.stderr, flush=True)


def read_line(prompt: str) -> str | None:
    """None at the end of input. The prompt stays out of a report that is being piped."""
    if is_attended() and os.isatty(1):
        with suppress(ImportError):
            import readline  # noqa: F401  It gives `input` its arrow keys.
        try:
            return input(prompt)
        except EOFError:
            print(file=sys.stderr)
            return None
    print(prompt, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline() if sys.stdin else ""
    if not (line and sys.stdin.isatty()):
        print(file=sys.stderr)
    return line or None


def is_attended() -> bool:
    """Whether a person is there to see a prompt and answer it."""
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
