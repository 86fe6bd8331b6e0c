"""Which companies a screen's sectors, industries and exchanges let in."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from finance_crew.errors import UsageError, unknown
from finance_crew.screens.condition import Unknown
from finance_crew.screens.definition import Screen


class Profile(NamedTuple):
    """What is known of a company. Exchanges are in capitals."""

    sector: str | None
    industry: str | None
    sic: str | None
    exchanges: Collection[str]


def admits(screen: Screen, profile: Profile) -> bool | Unknown:
    """A company is left out for what is known of it, and never for what is not."""
    missing = None
    if screen.exchange and not profile.exchanges:
        missing = "exchange"
    elif screen.exchange and not any(name in profile.exchanges for name in screen.exchange):
        return False
    if screen.industry and not (profile.industry or profile.sic):
        missing = "industry"
    elif screen.industry and not any(_in_industry(words, profile) for words in screen.industry):
        return False
    if screen.sector and not profile.sector:
        missing = "sector"
    elif screen.sector and profile.sector not in screen.sector:
        return False
    return Unknown(f"unknown {missing}", f"its {missing} is not known") if missing else True


def check_names(screen: Screen, profiles: Collection[Profile]) -> None:
    """A misspelt industry or exchange would otherwise look like a screen with no matches."""
    for words in screen.industry:
        if not any(_in_industry(words, profile) for profile in profiles):
            known = {profile.industry.lower() for profile in profiles if profile.industry}
            raise UsageError(f"{unknown('industry', words, known)} A SIC code also works.")
    for name in screen.exchange:
        if name not in (known := {each for profile in profiles for each in profile.exchanges}):
            listed = ", ".join(sorted(known)) or "none yet: run `finance-crew data sync`"
            raise UsageError(f'No stored company is on "{name}". The exchanges are: {listed}.')


def industries_named(entries: Sequence[str], known: Iterable[str]) -> list[str]:
    """Of a source's industries, those that have the words of an entry."""
    known = list(known)
    found: list[str] = []
    for words in entries:
        if not (fitting := [name for name in known if _has(words, name)]):
            raise UsageError(unknown("industry", words, map(str.lower, known)))
        found += fitting
    return list(dict.fromkeys(found))


def _in_industry(words: str, profile: Profile) -> bool:
    if words.isdigit():
        return words.lstrip("0") == (profile.sic or "").lstrip("0")
    return _has(words, profile.industry or "")


def _has(words: str, name: str) -> bool:
    """From the start of a word, so that `air` is no part of `Dairy Products`."""
    return f" {_spaced(words)}" in f" {_spaced(name)}"


def _spaced(text: str) -> str:
    return " ".join("".join(c if c.isalnum() else " " for c in text.lower()).split())
