"""What the command line's parser does for flags, done for callers with no type checker."""

from collections.abc import Iterable
from datetime import date, datetime
from types import UnionType

from finance_crew.errors import UsageError
from finance_crew.finance.periods import read_day


def require(kind: type | UnionType, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, kind):
            wanted = getattr(kind, "__name__", kind)
            raise UsageError(f"{name} must be {wanted}, not {type(value).__name__}.")


def require_counts(**arguments: int | None) -> None:
    require(int | None, **arguments)
    for name, value in arguments.items():
        if value is not None and value < 1:
            raise UsageError(f"{name} must be 1 or more, not {value}.")


def texts(name: str, value: str | Iterable[str]) -> list[str]:
    """An empty list is refused: as a watchlist, it would come to mean the whole market."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    items: list[object] = list(value) if several else [value]
    if not items:
        raise UsageError(f"{name} is empty. Give at least one.")
    require(str, **{f"{name}[{n}]" if several else name: item for n, item in enumerate(items)})
    return [str(item) for item in items]


def day(as_of: date | str | None) -> date | None:
    require(date | str | None, as_of=as_of)
    if isinstance(as_of, datetime):  # It passes for a date, but cannot be compared with one.
        return as_of.date()
    return read_day(as_of, "as_of") if isinstance(as_of, str) else as_of
