"""Telling people about a screen, through apprise. The addresses are secrets."""

import logging
from collections.abc import Sequence

from finance_crew.redaction import redact
from finance_crew.screens.history import Changes
from finance_crew.screens.results import Screening

MAX_NAMED = 40


def change_message(result: Screening, changes: Changes) -> tuple[str, str] | None:
    """A title and a body, or None where there is nothing to tell."""
    if not (changes.entered or changes.left) and result.status == "complete":
        return None
    title = f"{len(changes.entered)} entered, {len(changes.left)} left"
    lines = [
        _listed("Entered", [str(company) for company in changes.entered]),
        _listed("Left", changes.left),
        result.summary(),
        result.unjudged(),
        *result.notes,
        *(gap.reason for gap in result.problems[:MAX_NAMED] if not gap.incidental),
    ]
    status = "" if result.status == "complete" else f" ({result.status} run)"
    return title + status, "\n".join(filter(None, lines))


def send(addresses: Sequence[str], title: str, body: str) -> list[str]:
    """Says what went wrong, naming each address only by its place in the setting."""
    import apprise

    logging.getLogger("apprise").disabled = True  # Its messages quote addresses.
    problems = []
    for number, address in enumerate(addresses, start=1):
        which = f"Address {number} of FINANCE_CREW_NOTIFY"
        notifier = apprise.Apprise()
        if not notifier.add(address):
            problems.append(f"{which} is not an apprise URL. Write one like json://host/path.")
        elif not notifier.notify(redact(body), title, body_format=apprise.NotifyFormat.TEXT):
            problems.append(
                f"{which} did not take the message. Check it; the next run tries again."
            )
    return problems


def _listed(heading: str, names: Sequence[str]) -> str | None:
    more = f", and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return f"{heading}: {', '.join(names[:MAX_NAMED])}{more}" if names else None
