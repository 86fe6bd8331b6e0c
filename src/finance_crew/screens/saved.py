"""The screens of screens.yaml."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import PydanticCustomError

from finance_crew.errors import UsageError, unknown
from finance_crew.screens.definition import MAX_CALLS, Screen, read_field
from finance_crew.screens.schedule import read_schedule
from finance_crew.settings import packaged_folder
from finance_crew.yaml_file import YamlFile

FILE = "screens.yaml"
#: What stands between a list's entries in one text, where that is not a comma.
_SEPARATORS = {"where": "\n", **dict.fromkeys(("industry", "exclude_industry"), "; ")}
#: A name goes into file names and the crontab.
NAME = re.compile(r"\w[\w .-]{0,63}")


def _as_texts(value: object) -> list[object]:
    """Insist on text: YAML reads the ticker ON as true, and the SIC code 0200 as 128."""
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
    exclude_sector: Texts = Field([], description="Sectors to leave out.")
    exclude_industry: Texts = Field([], description="Industries to leave out.")
    exclude_company: Texts = Field([], description="Companies to leave out, or portfolio.")
    period: str = Field("year", description="year, or ttm for trailing twelve months.")
    columns: Texts = Field([], description="More metrics or formulas to show.")
    sort: str | None = Field(None, description="A metric, highest first unless asc follows.")
    limit: int | None = Field(None, ge=1, description="How many matches to show.")
    max_calls: int = Field(MAX_CALLS, ge=1, description="The most FMP calls in one run.")
    schedule: str | None = Field(None, description="Five cron fields in quotes, or @daily.")
    research: int = Field(0, ge=0, description="How many new entrants the crew writes up.")


def load_screens(config: Path) -> dict[str, Screen]:
    """The screens by name. A config folder with no screens.yaml gets the packaged one."""
    return _screens(YamlFile(_path(config)))


def load_screen(config: Path, name: str) -> Screen:
    screens = load_screens(config)
    if name not in screens:
        raise UsageError(f"{unknown('screen', name, screens)} `screen --list` names them all.")
    return screens[name]


def as_typed(config: Path, name: str) -> dict[str, str]:
    """A screen's keys as they are written, each as one text."""
    load_screen(config, name)
    entry = YamlFile(_path(config)).entries(ScreenSpec)[name]
    return {
        key: _SEPARATORS.get(key, ", ").join(value) if isinstance(value, list) else str(value)
        for key, value in entry.model_dump(exclude_unset=True).items()
    }


def from_typed(typed: Mapping[str, str]) -> dict[str, Any]:
    """Keys that were typed into a form, as `choose_screen` takes them. A blank one is left out."""
    given: dict[str, Any] = {key: text for key, text in typed.items() if text}
    if "where" in given:
        lines = [line.strip() for line in given["where"].splitlines() if line.strip()]
        given["where"] = lines if len(lines) > 1 else lines[0]
    if "limit" in given:
        if not re.fullmatch(r"0*[1-9]\d{0,8}", given["limit"], re.ASCII):
            raise UsageError("The limit is how many matches to show, such as 50.")
        given["limit"] = int(given["limit"])
    return given


def store_screen(config: Path, name: str, typed: Mapping[str, str]) -> None:
    """Add a screen, or change these of its keys. The file's other lines stay as they are."""
    from finance_crew.yaml_editing import edit_block

    if not NAME.fullmatch(name):
        raise UsageError("Name the screen with 1 to 64 letters, digits and hyphens.")
    before = as_typed(config, name) if name in load_screens(config) else {}
    given = from_typed(typed)
    changes = {key: given.get(key) for key, text in typed.items() if text != before.get(key, "")}
    edit_block(config / FILE, [name], changes, lambda p: _screens(YamlFile(p)), _path(config))


def _path(config: Path) -> Path:
    is_packaged = config.is_dir() and not (config / FILE).exists()
    return (packaged_folder("config") if is_packaged else config) / FILE


def _screens(file: YamlFile) -> dict[str, Screen]:
    return {name: _screen(file, name, entry) for name, entry in file.entries(ScreenSpec).items()}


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
