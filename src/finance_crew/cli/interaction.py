"""A run at the terminal: its progress, its pauses for review, and its report."""

import io
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

from finance_crew.cli.console import is_attended, print_report, read_line, say
from finance_crew.cli.options import print_json
from finance_crew.finance.figures import EXIT_CODES
from finance_crew.runs.events import (
    Decision,
    DraftChecked,
    Event,
    Notice,
    TaskStarted,
    ToolCalled,
    Waiting,
)
from finance_crew.runs.records import MAX_QUESTION, Run, tidied

PROMPT = 'Enter accepts, "all" accepts the rest, "stop" stops. Or type feedback: '
ANSWER_PROMPT = 'Enter goes on without an answer, "stop" stops. Or type your answer: '

_ACCEPTS = re.compile(
    r"((ok(ay)?|k|y(es|ep|eah)?|sure|fine|((looks|sounds|all) )?(good|great)|perfect|no changes?"
    r"|lgtm|accept(ed)?|approved?|go( on| ahead)?|continue|proceed|thanks|please) ?)*"
)
_ACCEPTS_ALL = re.compile(r"a|((accept|yes|ok) (to )?)?(all( the rest)?|the rest)")
_STOPS = re.compile(r"s|q|(please )?(stop|quit|exit|abort|cancel)( (here|now|please))?")
_REFUSES = re.compile(r"n|no|nope")


def at_terminal(
    start: Callable[..., Run], *arguments: Any, review: bool | None = None, **options: Any
) -> Run:
    """Start or resume a run. Unless `review` says, it pauses only when someone is watching."""
    pauses = is_attended() if review is None else review
    reviewer = review_at_terminal if pauses else None
    with redirect_stdout(_ToStderr()):
        return start(*arguments, listener=show_progress, reviewer=reviewer, **options)


def show_progress(event: Event) -> None:
    match event:
        case TaskStarted() | Notice():
            say(str(event))
        case ToolCalled() | DraftChecked(sent_back=True):
            say(f"  {event}")


def review_at_terminal(pause: Waiting) -> Decision:
    """Show a pause, and read what the person types. To a question, "yes" is an answer."""
    say(f"\n{pause.text}\n")
    while True:
        line = read_line(ANSWER_PROMPT if pause.is_question else PROMPT)
        said = tidied(line or "")
        words = " ".join(re.sub(r"[.,!'\"]", " ", said.lower()).split())
        may_be_ticker = pause.is_question and len(words) == 1
        if _STOPS.fullmatch(words) and not may_be_ticker:
            return Decision("stop")
        if len(said) > MAX_QUESTION:
            say(f"That is over {MAX_QUESTION:,} characters. Say it in fewer.")
        elif pause.is_question and said:
            return Decision("revise", said)
        elif line is None or _ACCEPTS_ALL.fullmatch(words):
            return Decision("accept_all")
        elif _REFUSES.fullmatch(words):
            say("What should change?")
        else:
            return Decision("accept") if _ACCEPTS.fullmatch(words) else Decision("revise", said)


def deliver(run: Run, json: bool = False, out: Path | None = None) -> NoReturn:
    """Print a run's report, save it if asked, and exit with its status."""
    if json:
        print_json(run.to_json())
    else:
        print_report(run.report)
    if out:
        save(run, out)
    say(run.closing())
    sys.exit(EXIT_CODES[run.report.status])


def save(run: Run, out: Path) -> None:
    from finance_crew.reports.export import save_report

    save_report(out, run.report, run.to_json())
    say(f"Saved {out}")


class _ToStderr(io.TextIOBase):
    """Keeps what a user's tool prints out of the report.

    It passes for standard output, without which `input` offers no line editing.
    """

    encoding, errors = "utf-8", "replace"

    def write(self, text: str) -> int:
        return sys.stderr.write(text)

    def fileno(self) -> int:
        return 1
