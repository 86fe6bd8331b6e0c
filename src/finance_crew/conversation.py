"""`chat`: questions one after another, on one thread."""

import gc
from collections.abc import Callable

from finance_crew.errors import UsageError
from finance_crew.memory.store import MemoryStore
from finance_crew.reports.dialogue import read_line, say
from finance_crew.reports.terminal import print_report
from finance_crew.runs.question import new_thread, read_question, tidied
from finance_crew.runs.run import Run
from finance_crew.settings import Settings

ENDINGS = ("exit", "quit", "q", "bye", "stop")
TURNS_SHOWN = 5


def converse(answer: Callable[..., Run], settings: Settings, thread: str | None) -> None:
    """Ctrl-C gives up the question being worked on, and at the prompt ends the conversation."""
    thread = tidied(thread or "") or new_thread()
    say(f'Thread "{thread}". `chat --thread` with that name reopens it. "exit" or Ctrl-D ends.')
    for question, _ in MemoryStore(settings.home).turns(thread)[-TURNS_SHOWN:]:
        say(f"  Earlier: {question}")
    while (line := read_line("> ")) is not None:
        if tidied(line).lower().strip("/.!") in ENDINGS:
            break
        if not tidied(line):
            continue
        try:
            question = read_question(line)
        except UsageError as error:
            say(str(error))
            continue
        try:
            run = answer(question, thread=thread)
        except KeyboardInterrupt:
            continue
        print_report(run.report)
        say(f"{run.closing()}\n")
        gc.collect()  # A run's stores stay open until then, and a command collects rarely.
