"""JSON Schemas for the YAML files, with which editors complete and check them.

Run `python -m finance_crew.schemas` after changing a model below or adding a tool.
"""

import json
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from finance_crew.orchestration.config import GUARDRAILS, AgentSpec, TaskSpec
from finance_crew.orchestration.options import CrewOptions
from finance_crew.screens.config import ScreenSpec
from finance_crew.settings import packaged_folder
from finance_crew.tools import TOOLS

#: What each file in config/ holds.
FILES: dict[str, Any] = {
    "agents": dict[str, AgentSpec],
    "tasks": dict[str, TaskSpec],
    "crew": CrewOptions,
    "screens": dict[str, ScreenSpec],
}
#: Keys whose values the loader checks against a list, so that it can suggest the nearest.
CHOICES: dict[tuple[type[BaseModel], str], Collection[str]] = {
    (AgentSpec, "tools"): TOOLS,
    (TaskSpec, "guardrail"): GUARDRAILS,
}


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
                _limit(field, sorted(choices))
        return described | {"additionalProperties": False}


def _limit(field: JsonSchemaValue, choices: list[str]) -> None:
    """A list's items or, where it takes no list, its text."""
    forms = {form["type"]: form for form in field.get("anyOf", [field])}
    (forms["array"]["items"] if "array" in forms else forms["string"])["enum"] = choices


if __name__ == "__main__":
    for file, text in generate().items():
        (packaged_folder("config") / "schemas" / file).write_text(text)
