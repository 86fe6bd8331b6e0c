"""Which screen a caller means: one from screens.yaml, one of their own, or a mix."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from finance_crew.errors import UsageError
from finance_crew.screens.definition import Screen, read_field

#: Fields that change which companies match. With one, a named screen's history is left alone.
SELECTING = {"where", "sector", "industry", "exchange", "watchlist"}


def choose_screen(config: Path, name: str | None, given: Mapping[str, object]) -> Screen:
    """Each `given` field that has a value replaces the named screen's."""
    fields = {k: read_field(k, value) for k, value in given.items() if value not in (None, [])}
    if name:
        from finance_crew.screens.config import load_screen  # It loads pydantic.

        named = load_screen(config, name)
        return replace(named, name=None if SELECTING & fields.keys() else name, **fields)
    if "where" not in fields:
        raise UsageError('Name a screen (--list shows them), or give --where "net_margin > 20%".')
    return Screen(**fields)
