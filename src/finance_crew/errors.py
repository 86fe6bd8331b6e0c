"""Every failure that a user can meet. Each message names the cause and the fix."""

from collections.abc import Iterable
from typing import ClassVar, Literal

GapKind = Literal["missing", "meaningless", "unknown", "failed"]


class FinanceCrewError(Exception):
    """Shown as its message alone, never as a traceback."""

    exit_code: ClassVar[int] = 1


class UsageError(FinanceCrewError):
    """Wrong usage, configuration or input."""

    exit_code = 2


class Unavailable(FinanceCrewError):
    """Something asked for cannot be had. It becomes a gap of this `kind`."""

    kind: ClassVar[GapKind]


class NoData(Unavailable):
    """The sources that can be asked do not have it."""

    kind = "missing"


class Unreadable(NoData):
    """A document that yields no text. The message says why, and what would help."""


class PlanRefusal(NoData):
    """The user's plan with a provider does not cover it. Another source may."""


class Meaningless(Unavailable):
    """It could be computed but would mislead, like a P/E on a loss."""

    kind = "meaningless"


class UnknownCompany(Unavailable):
    """A name that fits no company, or several."""

    kind = "unknown"
    exit_code = 2


class SourceFailure(Unavailable):
    """A service did not answer properly, so the data may well exist."""

    kind = "failed"


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Word an unknown name, with the nearest valid one."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), list(valid), n=1, cutoff=0)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    return f'unknown {what} "{name}".{hint}'
