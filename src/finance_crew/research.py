"""From a question to a stored run."""

import sys
from datetime import date

from finance_crew.errors import UsageError
from finance_crew.reports.report import Heading
from finance_crew.runs.run import Run, RunStore
from finance_crew.settings import Settings, redact

MAX_QUESTION = 2000


def research(
    question: str,
    settings: Settings,
    *,
    model: str | None = None,
    as_of: date | None = None,
    review: bool | None = None,
    thread: str | None = None,
    banner: str | None = None,
) -> Run:
    """Have the crew answer. Unless told, it pauses for review only when someone is watching."""
    question = redact(" ".join(question.encode(errors="replace").decode().split()))
    if not question:
        raise UsageError('The question is empty. Try: finance-crew ask "What is Apple\'s revenue?"')
    if len(question) > MAX_QUESTION:
        raise UsageError(
            f"The question has {len(question):,} characters. Shorten it to {MAX_QUESTION:,}."
        )
    if review is None:
        review = sys.stdin.isatty() and sys.stderr.isatty()
    store = RunStore(settings.home)

    from finance_crew.engagement import engage  # CrewAI takes seconds to import.

    heading = Heading(question, date.today(), as_of, banner)
    report, usage = engage(heading, settings, model, review, thread)
    run = Run(report, usage)
    store.add(question, run)
    return run
