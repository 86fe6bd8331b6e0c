"""JSON Schemas for the YAML files, with which editors complete and check them.

Run `python -m finance_crew.schemas` after changing a model below or adding a tool.
"""

import json
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from finance_crew.agents.config import GUARDRAILS, AgentSpec, CrewOptions, TaskSpec
from finance_crew.reports.definition import LookupSpec, ReportSpec
from finance_crew.screens.saved import ScreenSpec
from finance_crew.settings import packaged_folder
from finance_crew.tools import TOOLS
from finance_crew.watch import Watchlist

#: What each file in config/ holds.
FILES: dict[str, Any] = {
    "agents": dict[str, AgentSpec],
    "tasks": dict[str, TaskSpec],
    "crew": CrewOptions,
    "screens": dict[str, ScreenSpec],
    "reports": dict[str, ReportSpec],
    "watchlists": dict[str, Watchlist],
}
#: Keys whose values the loader checks against a list, so that it can suggest the nearest.
CHOICES: dict[tuple[type[BaseModel], str], Collection[str]] = {
    (AgentSpec, "tools"): TOOLS,
    (LookupSpec, "tool"): TOOLS,
    (TaskSpec, "guardrail"): GUARDRAILS,
}
#: A class of crewai-tools, or `module:Class`.
OTHER_TOOLS = "^[A-Z]|:"
#: Unsupported keys that people often write out, turned off.
SWITCHES = ("allow_delegation", "allow_code_execution", "memory", "reasoning", "planning")


def generate() -> dict[str, str]:
    """Each schema's text, by its file's name."""
    return {
        f"{name}.schema.json": json.dumps(_schema(name, kind), indent=2) + "\n"
        for name, kind in FILES.items()
    }


def _schema(name: str, kind: Any) -> JsonSchemaValue:
    schema = TypeAdapter(kind).json_schema(schema_generator=_ForEditors)
    # Draft 7 is the one that every editor knows.
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "title": f"{name}.yaml"}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for key, field in described["properties"].items():
            if choices := CHOICES.get((schema["cls"], key)):
                _limit(field, sorted(choices), OTHER_TOOLS if choices is TOOLS else None)
        for key, reason in getattr(schema["cls"], "UNSUPPORTED", {}).items():
            if key in SWITCHES:
                described["properties"][key] = {"type": "boolean", "description": f"Off: {reason}."}
        return described | {"additionalProperties": schema["cls"] is LookupSpec}


def _limit(field: JsonSchemaValue, choices: list[str], pattern: str | None) -> None:
    """Limit a list's items or, where it takes no list, its text, to choices or a pattern."""
    forms = {form["type"]: form for form in field.get("anyOf", [field])}
    text = forms["array"]["items"] if "array" in forms else forms["string"]
    text |= {"anyOf": [{"enum": choices}, {"pattern": pattern}]} if pattern else {"enum": choices}


if __name__ == "__main__":
    for file, text in generate().items():
        (packaged_folder("config") / "schemas" / file).write_text(text)
