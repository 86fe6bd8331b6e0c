"""Mistakes in `.env` and in the environment. No value is ever shown, as any may be a key."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

from dotenv.parser import Binding, parse_stream
from rapidfuzz.distance import OSA

from finance_crew.doctor.checks import Remark
from finance_crew.errors import UsageError, unknown
from finance_crew.redaction import SECRET_NAME
from finance_crew.settings import Settings

ENV = Path(".env")
OURS = "FINANCE_CREW_"
SERVICES = ("OPENAI_", "FMP_", "SEC_", "SERPER_", "TAVILY_")
#: A setting is named after its field.
NAMES = {
    name if name == "MODEL" or name.startswith(SERVICES) else OURS + name
    for name in (field.name.upper() for field in fields(Settings))
} | {"QUERY", "OPENAI_API_BASE", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"}


@dataclass(frozen=True)
class Loaded:
    """The settings, with defaults in place of those that are `invalid`."""

    settings: Settings
    invalid: dict[str, UsageError]

    def asking(self, prefix: str) -> Settings:
        """Offline, if it is in doubt where or whether this service may be asked."""
        doubts = (prefix, str(ENV), f"{OURS}OFFLINE")
        in_doubt = any(name.startswith(doubts) for name in self.invalid)
        return replace(self.settings, offline=True) if in_doubt else self.settings


def load_settings(offline: bool) -> Loaded:
    """Loading stops at the first invalid setting, so each in turn is blanked."""
    invalid: dict[str, UsageError] = {}
    while True:
        try:
            return Loaded(Settings.load(offline=offline, dotenv=str(ENV) not in invalid), invalid)
        except UsageError as error:
            name = str(error).split()[0]  # Each message starts with what it is about.
            if name in invalid:
                raise
            invalid[name] = error
            if name in os.environ:
                os.environ[name] = ""


def check_settings(loaded: Loaded) -> Iterator[Remark]:
    yield from loaded.invalid.values()
    in_file = {(binding.key or "").upper() for binding in _bindings() or ()}
    for name in sorted(os.environ.keys() - in_file):
        if name.startswith((OURS, *SERVICES)) and (meant := _meant(name)):
            yield "warning", f"In the environment, {unknown('setting', name, [meant])}"
    if not loaded.invalid:
        yield "ok", "Every value is valid."


def check_file() -> Iterator[Remark]:
    if not ENV.is_file():
        yield "skipped", f"{Path.cwd()} has none. `finance-crew init` writes one."
    elif (bindings := _bindings()) is not None:
        remarks = [*_mistakes(bindings), *_exposure(bindings)]
        count = sum(bool(binding.value) for binding in bindings)
        yield from remarks or [("ok", f"Settings in it: {count}.")]


def _bindings() -> list[Binding] | None:
    """None if it cannot be read, which loading the settings reports."""
    try:
        return list(parse_stream(io.StringIO(ENV.read_text("utf-8-sig"))))
    except (ValueError, OSError):
        return None


def _mistakes(bindings: list[Binding]) -> Iterator[Remark]:
    seen: dict[str, int] = {}
    for binding in bindings:
        text, name = binding.original.string, (binding.key or "").upper()
        line = binding.original.line + text[: -len(text.lstrip())].count("\n")
        at = f"{ENV}:{line}:"
        if binding.error or (name and binding.value is None):
            yield UsageError(f'{at} the line is ignored. Write NAME="value", with both quotes.')
        elif name in seen:
            yield "warning", f"{at} it replaces the value on line {seen[name]}. Remove one."
        elif binding.value and (meant := _meant(name)):
            yield UsageError(f"{at} {unknown('setting', name, [meant])}")
        elif name in NAMES and binding.value not in ("", os.environ.get(name, binding.value)):
            yield "warning", f"{at} the environment's {name} wins. Unset it to use this one."
        if binding.value:
            seen[name] = line


def _exposure(bindings: list[Binding]) -> Iterator[Remark]:
    has_keys = any(b.value and SECRET_NAME.search((b.key or "").upper()) for b in bindings)
    if has_keys and os.name == "posix" and ENV.stat().st_mode & 0o044:
        yield "warning", f"Other users can read its keys. Run `chmod 600 {ENV}`."


def _meant(name: str) -> str | None:
    """The setting that a name misspells. Other programs' names are left alone."""
    if name in NAMES:
        return None
    distances = {known: OSA.distance(_essence(name), _essence(known)) for known in sorted(NAMES)}
    nearest = min(distances, key=lambda known: distances[known])
    is_near = distances[nearest] <= 1 + len(_essence(nearest)) // 10
    return nearest if is_near or name.startswith((OURS, "FMP_")) else None


def _essence(name: str) -> str:
    return name.replace("_API_", "_").replace("_", "")
