"""Crontab lines for scheduled jobs, and this project's own block of the user's crontab."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from cronsim import CronSim, CronSimError
from dotenv import dotenv_values

from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.settings import Settings

SHORTHANDS = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually")
#: Debian's cron takes no longer command.
MAX_COMMAND = 990
#: What every cron understands. cronsim also reads `L`, `#` and a step from a single value.
_VALUE = r"(?:\d{1,2}|[a-z]{3})"
_ITEM = rf"(?:(?:\*|{_VALUE}-{_VALUE})(?:/\d{{1,2}})?|{_VALUE})"
_FIELDS = re.compile(rf"{_ITEM}(?:,{_ITEM})*(?: {_ITEM}(?:,{_ITEM})*){{4}}", re.ASCII)
#: Settings that the line itself carries, so that they need not be in .env.
_CARRIED = ("FINANCE_CREW_HOME", "FINANCE_CREW_CONFIG")


def read_schedule(text: str) -> str:
    schedule = " ".join(text.lower().split())
    example = 'Write minute, hour, day, month and weekday, as in "0 7 * * 1-5", or "@daily".'
    if schedule in SHORTHANDS:
        return schedule
    try:
        if _FIELDS.fullmatch(schedule) and next(CronSim(schedule, datetime.now()), None):
            return schedule
    except CronSimError as error:
        raise UsageError(
            f'the schedule "{schedule}" has a {str(error).lower()}. {example}'
        ) from None
    raise UsageError(f'"{schedule[:60]}" is not a schedule. {example}')


class Crontab:
    """This project's block of the user's crontab. Every other byte is left as it is."""

    def __init__(self, settings: Settings, project: Path) -> None:
        self._settings = settings
        self._project = project
        self._log = settings.home.absolute() / "cron.log"
        self._begin, self._end = (f"# {word} finance-crew {project}" for word in ("BEGIN", "END"))

    def block(self, jobs: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
        """The crontab lines for some schedules, each with its command's words. None for none."""
        lines = [f"{schedule} {self._command(words)}" for schedule, words in jobs]
        if lines:
            self._log.parent.mkdir(parents=True, exist_ok=True)
        return [self._begin, *lines, self._end] if lines else []

    def replace(self, block: list[str]) -> bool:
        """Put `block` in the place of this project's. Says whether that changed anything."""
        old = _crontab("-l")
        lines = old.removesuffix("\n").split("\n") if old else []
        marks = [n for n, line in enumerate(lines) if line in (self._begin, self._end)]
        if [lines[n] for n in marks] not in ([], [self._begin, self._end]):
            raise UsageError(
                f'The crontab needs one "{self._begin}" line and one END line after it. Nothing '
                "was changed. Repair them with `crontab -e`."
            )
        start, stop = (marks[0], marks[1] + 1) if marks else (len(lines), len(lines))
        if lines[start:stop] == block:
            return False
        lines[start:stop] = block
        _crontab("-", "".join(f"{line}\n" for line in lines))
        return True

    def unseen_settings(self) -> list[str]:
        """Settings of this shell that are not in .env, and so will not reach cron."""
        saved = dotenv_values(self._project / ".env", encoding="utf-8-sig", interpolate=False)
        return sorted(
            name
            for name in os.environ.keys()
            - {*(key.upper() for key in saved if saved[key]), *_CARRIED}
            if name.startswith(("FINANCE_CREW_", "FMP_", "SEC_", "OPENAI_"))
            or name == "MODEL"
            or name.endswith("_API_KEY")
        )

    def _command(self, words: Sequence[str]) -> str:
        folders = (self._settings.home.absolute(), self._settings.config.absolute())
        carried = " ".join(f"{key}={_quoted(p)}" for key, p in zip(_CARRIED, folders, strict=True))
        # -P keeps a module in the project folder from standing in for one of Python's.
        command = (
            f"cd {_quoted(self._project)} && {carried} {_quoted(sys.executable)} -P -m "
            f"finance_crew {' '.join(map(_quoted, words))} --scheduled >> {_quoted(self._log)} 2>&1"
        )
        if len(os.fsencode(command)) > MAX_COMMAND:
            raise UsageError(
                f"The command for {words[-1]} is too long for cron. Use shorter paths."
            )
        return command


def _quoted(word: Path | str) -> str:
    """Quote a word for the shell, and for cron, which ends a command at a bare %."""
    if re.search(r"[\x00-\x1f\\]", text := str(word)):
        raise UsageError(f"Cron cannot take {text!r}: it has a backslash or a line break. Move it.")
    return shlex.quote(text).replace("%", r"\%")


def _crontab(argument: str, text: str = "") -> str:
    try:
        done = subprocess.run(
            ["crontab", argument], input=os.fsencode(text), capture_output=True, check=False
        )
    except OSError:
        raise FinanceCrewError(
            "There is no `crontab` command. Install cron, or give the lines of `finance-crew "
            "schedule show` to another scheduler."
        ) from None
    error = os.fsdecode(done.stderr).strip()
    # To take any other failure for an empty crontab would wipe the user's.
    is_empty = argument == "-l" and re.search("no crontab|can't open .*No such file", error)
    if done.returncode and not is_empty:
        raise FinanceCrewError(f"`crontab {argument}` failed, and nothing was changed: {error}")
    return os.fsdecode(done.stdout)
