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


Texts = Annotated[list[str], BeforeValidator(_as_texts, json_schema_input_type=list[str] | str)]


class ScreenSpec(BaseModel):
    """A screen. Within a filter any entry will do, and a company must pass every filter."""

    where: Texts = Field(min_length=1, description="Conditions that all hold: net_margin > 20%.")
    description: str | None = Field(None, description="What `screen --list` shows.")
    sector: Texts = Field([], description="Such as consumer, tech or healthcare.")
    industry: Texts = Field([], description="Words of its name, or a SIC code in quotes.")
    exchange: Texts = Field([], description="Such as NYSE or NASDAQ.")
    watchlist: Texts = Field([], min_length=1, description="Only these companies, or portfolio.")
    columns: Texts = Field([], description="More metrics or formulas to show.")
    sort: str | None = Field(None, description="A metric, highest first unless asc follows.")
    limit: int | None = Field(None, ge=1, description="How many matches to show.")
    max_calls: int = Field(MAX_CALLS, ge=1, description="The most FMP calls in one run.")
    schedule: str | None = Field(None, description="Five cron fields in quotes, or @daily.")
    research: int = Field(0, ge=0, description="How many new entrants the crew writes up.")


def load_screens(config: Path) -> dict[str, Screen]:
    """A config folder that has no screens.yaml gets the packaged one."""
    path = config / "screens.yaml"
    if config.is_dir() and not path.exists():
        path = packaged_folder("config") / path.name
    file = YamlFile(path)
    return {name: _screen(file, name, entry) for name, entry in file.entries(ScreenSpec).items()}


def load_screen(config: Path, name: str) -> Screen:
    screens = load_screens(config)
    if name not in screens:
        raise UsageError(f"{unknown('screen', name, screens)} `screen --list` names them all.")
    return screens[name]


def _screen(file: YamlFile, name: str, entry: ScreenSpec) -> Screen:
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
