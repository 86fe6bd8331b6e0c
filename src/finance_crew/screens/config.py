"""The screens of screens.yaml."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import PydanticCustomError

from finance_crew.errors import UsageError, unknown
from finance_crew.screens.definition import MAX_CALLS, Screen, read_field
from finance_crew.screens.schedule import read_schedule
from finance_crew.settings import packaged_folder
from finance_crew.yaml_file import YamlFile

#: A name goes into file names and the crontab.
NAME = re.compile(r"\w[\w .-]{0,63}")


def _as_texts(value: object) -> list[object]:
    """YAML reads the ticker ON as true, and the SIC code 0200 as 128."""
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise PydanticCustomError("text", "should be text. Put each code or ticker in quotes")
    return values


Texts = Annotated[list[str], BeforeValidator(_as_texts)]


class _Entry(BaseModel):
    where: Texts = Field(min_length=1)
    description: str | None = None
    sector: Texts = []
    industry: Texts = []
    exchange: Texts = []
    watchlist: Texts = Field([], min_length=1)
    columns: Texts = []
    sort: str | None = None
    limit: int | None = Field(None, ge=1)
    max_calls: int = Field(MAX_CALLS, ge=1)
    schedule: str | None = None
    research: int = Field(0, ge=0)


def load_screens(config: Path) -> dict[str, Screen]:
    """A config folder that has no screens.yaml gets the packaged one."""
    path = config / "screens.yaml"
    if config.is_dir() and not path.exists():
        path = packaged_folder("config") / path.name
    file = YamlFile(path)
    return {name: _screen(file, name, entry) for name, entry in file.entries(_Entry).items()}


def load_screen(config: Path, name: str) -> Screen:
    screens = load_screens(config)
    if name not in screens:
        raise UsageError(f"{unknown('screen', name, screens)} `screen --list` names them all.")
    return screens[name]


def _screen(file: YamlFile, name: str, entry: _Entry) -> Screen:
    if not NAME.fullmatch(name):
        raise file.error([name], "name a screen with at most 64 letters, digits and hyphens.")
    fields: dict[str, Any] = {}
    key = "where"
    try:
        for key, value in entry.model_dump(exclude_unset=True).items():
            fields[key] = read_schedule(value) if key == "schedule" else read_field(key, value)
        key = "columns"
        return Screen(name=name, **fields)
    except UsageError as error:
        raise file.error([name, key], str(error)) from None
