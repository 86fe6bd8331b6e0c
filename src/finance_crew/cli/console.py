"""The terminal: how a command starts and ends, what it prints, and what the person types."""

import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar, TextIO, cast

from finance_crew.environment import as_command
from finance_crew.errors import FinanceCrewError
from finance_crew.redaction import printable, redact

if TYPE_CHECKING:
    from finance_crew.reports.content import Content
    from finance_crew.reports.report import Report


@contextmanager
def command() -> Iterator[None]:
    """Run a command, and turn its errors into a message and an exit code."""
    _guard_output()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Under cron, the locale may be ASCII.
    if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
        sys.stdin.reconfigure(errors="replace")
    # Imports and filings make many objects and little garbage, so look for it less often.
    gc.set_threshold(100_000)
    try:
        if sys.stdout is None:
            raise FinanceCrewError("Standard output is closed. Send it to a file or to /dev/null.")
        try:
            with as_command():
                yield
        finally:
            sys.stdout.flush()
            if _Output.failure:  # A library may have swallowed it, or wrapped it in another.
                raise _Output.failure
    except FinanceCrewError as error:
        print(printable(redact(f"error: {error}")), file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)


def say(message: str) -> None:
    sys.stdout.flush()  # So that in one log, a result stands before what is said after it.
    print(printable(redact(message)), file=sys.stderr, flush=True)


def print_report(report: "Report") -> None:
    print_content(lambda: report.content, lambda: report.markdown)


def print_content(content: Callable[[], "Content"], plain: Callable[[], str]) -> None:
    """Print a result: laid out at a terminal, and plain elsewhere. Only that form is made."""
    if not sys.stdout.isatty():
        print(plain())
        return
    from rich.console import Console

    from finance_crew.reports.terminal import draw

    draw(content(), Console())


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


def reserve_stdout() -> TextIO:
    """Take standard output for the caller alone. Whatever else prints gets standard error."""
    sys.stdout.flush()
    reserved = io.TextIOWrapper(io.BufferedWriter(_Output(os.dup(1), "w")), encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return reserved


def _guard_output() -> None:
    """Replace the process's own streams, where they lead to a file or a pipe that can fail."""

    def guarded(stream: TextIO, kind: type[io.FileIO]) -> TextIO:
        stream.flush()
        file = io.BufferedWriter(kind(stream.fileno(), "w", closefd=False))
        return io.TextIOWrapper(file, stream.encoding, stream.errors, line_buffering=True)

    if sys.stdout and not sys.stdout.isatty() and sys.stdout is sys.__stdout__:
        sys.stdout = guarded(cast(TextIO, sys.stdout), _Output)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115  It lasts as long as the process.
    elif not sys.stderr.isatty() and sys.stderr is sys.__stderr__:
        sys.stderr = guarded(cast(TextIO, sys.stderr), _Log)


class _Output(io.FileIO):
    """Standard output. The first write that fails stops the command, and later ones are dropped."""

    failure: ClassVar[FinanceCrewError | None] = None

    def write(self, data: Any, /) -> int:
        if _Output.failure:
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            problem = (
                "what was reading it has closed it"
                if isinstance(error, BrokenPipeError)
                else f"{error.strerror}. Free some space, or send it elsewhere"
            )
            _Output.failure = FinanceCrewError(f"Cannot write to standard output: {problem}.")
            raise _Output.failure from None


class _Log(io.FileIO):
    """Standard error. A message that cannot be written is no reason to stop."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)
