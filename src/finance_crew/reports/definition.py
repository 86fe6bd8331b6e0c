"""reports.yaml: the standard reports, each a list of sections with their look-ups and briefs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from finance_crew.errors import UsageError, unknown
from finance_crew.finance.catalogue import read_metric
from finance_crew.settings import packaged_folder
from finance_crew.yaml_file import Location, YamlFile

FILE = "reports.yaml"
#: Each placeholder, with a value of its kind with which to check a look-up's arguments.
PLACEHOLDERS = {
    "company": "ACME",
    "companies": ["ACME"],
    "excluded": ["ACME"],
    "period": "FY2024",
    "since": "2024-06-30",
    "today": "2024-12-31",
    "watchlist": "portfolio",
}
MAX_SECTIONS, MAX_LOOKUPS = 30, 20
_PLACEHOLDER = re.compile(r"\{\s*([A-Za-z_][\w-]*)\s*\}")

Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    Field(coerce_numbers_to_str=True),
]
Texts = Annotated[
    list[Text],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value,
        json_schema_input_type=list[str] | str,
    ),
]


class LookupSpec(BaseModel):
    """One call of a tool. Every other key is one of the tool's arguments."""

    model_config = ConfigDict(extra="allow")

    tool: Text = Field(description="A tool, named as in agents.yaml.")
    optional: bool = Field(False, description="Whether the report is complete without it.")
    only_for: list[Literal["bank", "insurer", "reit", "other"]] = Field(
        [], description="The kinds of company that it suits, if not all. The first company counts."
    )

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: _requoted(value) for name, value in (self.model_extra or {}).items()}

    @property
    def sample_arguments(self) -> dict[str, Any]:
        return fill_arguments(self, PLACEHOLDERS)


class SectionSpec(BaseModel):
    """A section. It is written from what its own look-ups find, and from nothing else."""

    title: Text = Field(description="Its heading.")
    brief: Text | None = Field(None, description="What a model is to say. Without it, none writes.")
    lookups: list[LookupSpec] = Field(
        min_length=1, max_length=MAX_LOOKUPS, description="The tool calls that find its evidence."
    )
    lead: Texts = Field([], description="The metrics that it leads with when no model writes it.")
    optional: bool = Field(False, description="Whether the report is complete without it.")


class ReportSpec(BaseModel):
    """A report. `finance-crew report NAME` runs it."""

    title: Text = Field(description="Its heading, such as '{company}: overview'.")
    description: Text | None = Field(None, description="What it is for. The manager reads this.")
    companies: Literal["one", "several", "any"] = Field(
        "one", description="How many it takes: exactly one, one or more, or any number, even none."
    )
    period: Text | None = Field(None, description="What {period} is when none is given.")
    asked_by: Texts = Field([], description="Phrases with which a question asks for it.")
    summary: Text | None = Field(None, description="What a model's summary is to say.")
    sections: list[SectionSpec] = Field(
        min_length=1, max_length=MAX_SECTIONS, description="In reading order."
    )

    def uses(self, placeholder: str) -> bool:
        """Whether any look-up is given it."""
        arguments = [lookup.arguments for section in self.sections for lookup in section.lookups]
        return any(placeholder in _PLACEHOLDER.findall(text) for _, text in _texts(arguments, ()))


@dataclass(frozen=True)
class Definition:
    """A report, with the file that declares it."""

    name: str
    spec: ReportSpec
    file: YamlFile

    def error(self, location: Location, message: str, at: str = "") -> UsageError:
        return self.file.error([self.name, *location], message, at)


def load_reports(config: Path) -> dict[str, Definition]:
    """The shipped reports, and those of the folder, which replace any of the same name."""
    reports: dict[str, Definition] = {}
    for path in dict.fromkeys([packaged_folder("config") / FILE, config / FILE]):
        if path.exists() and not (file := YamlFile(path)).is_empty:
            for name, spec in file.entries(ReportSpec).items():
                reports[name.lower()] = definition = Definition(name, spec, file)
                _check_placeholders(definition)
                _check_leads(definition)
    return reports


def find_report(reports: Mapping[str, Definition], name: str) -> Definition:
    if found := reports.get(name.strip().lower()):
        return found
    raise UsageError(f"{unknown('report', name[:40], reports)} There are: {', '.join(reports)}.")


def fill_text(template: str, words: Mapping[str, str]) -> str:
    """A title or a brief with its placeholders filled in."""
    return " ".join(_PLACEHOLDER.sub(lambda match: words[match[1]], template).split())


def fill_arguments(lookup: LookupSpec, values: Mapping[str, Any]) -> dict[str, Any]:
    """A look-up's arguments. One whose placeholder has no value is left to the tool's default."""

    def filled(value: Any) -> Any:
        if isinstance(value, list):
            items = (item if isinstance(item, list) else [item] for item in map(filled, value))
            return [each for item in items for each in item if each is not None]
        if not isinstance(value, str):
            return value
        if whole := _PLACEHOLDER.fullmatch(value):
            return values[whole[1]] or None
        return _PLACEHOLDER.sub(lambda match: _as_words(values[match[1]]), value)

    arguments = {name: filled(value) for name, value in lookup.arguments.items()}
    return {name: value for name, value in arguments.items() if value is not None}


def _as_words(value: str | list[str] | None) -> str:
    return ", ".join(value) if isinstance(value, list) else value or ""


def _requoted(value: Any) -> Any:
    """An argument as it was meant. YAML reads a bare {company} as a mapping."""
    if isinstance(value, dict) and list(value.values()) == [None]:
        return f"{{{next(iter(value))}}}"
    return list(map(_requoted, value)) if isinstance(value, list) else value


def _texts(value: Any, at: Location) -> Iterator[tuple[Location, str]]:
    """Every text within a value, with its place."""
    if isinstance(value := _requoted(value), str):
        yield at, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, [*at, key])


def _check_placeholders(report: Definition) -> None:
    for location, text in _texts(report.spec.model_dump(), ()):
        for match in _PLACEHOLDER.finditer(text):
            if match[1] not in PLACEHOLDERS:
                problem = unknown("placeholder", match[1], PLACEHOLDERS)
                raise report.error(location, problem, at=match[0])


def _check_leads(report: Definition) -> None:
    for number, section in enumerate(report.spec.sections):
        for index, metric in enumerate(section.lead):
            try:
                read_metric(metric)
            except UsageError as error:
                raise report.error(["sections", number, "lead", index], str(error)) from None
