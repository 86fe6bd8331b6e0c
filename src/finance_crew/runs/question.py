"""A question as it was typed, made fit to be stored and sent."""

from datetime import datetime

from finance_crew.errors import UsageError
from finance_crew.redaction import one_line

MAX_QUESTION = 2000


def tidied(text: str) -> str:
    """Text that is piped in from a file may start with its byte order mark."""
    return one_line(text.replace("\ufeff", ""))


def read_question(text: str) -> str:
    if not (question := tidied(text)):
        raise UsageError('The question is empty. Try: finance-crew ask "What is Apple\'s revenue?"')
    if len(question) > MAX_QUESTION:
        raise UsageError(
            f"The question has {len(question):,} characters. Shorten it to {MAX_QUESTION:,}."
        )
    return question


def new_thread() -> str:
    """A name for a conversation that was given none."""
    return f"chat-{datetime.now():%Y%m%d-%H%M%S}"
