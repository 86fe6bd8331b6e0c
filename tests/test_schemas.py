import json

import pytest
import yaml
from jsonschema import Draft7Validator

from finance_crew import schemas
from finance_crew.settings import packaged_folder

CONFIG = packaged_folder("config")
FILES = sorted(path.stem for path in CONFIG.glob("*.yaml"))
AGENT = {"role": "r", "goal": "g", "backstory": "b"}


def validator(name):
    schema = json.loads((CONFIG / "schemas" / f"{name}.schema.json").read_text())
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_a_file_that_is_one_entry_is_judged_whole():
    assert validator("crew").is_valid({"orchestration": "sequential", "max_cost": 0.5})
    assert not validator("crew").is_valid({"orchestration": "random"})
    assert not validator("crew").is_valid({"max_cots": 1})


def test_the_shipped_schemas_are_current():
    shipped = {path.name: path.read_text() for path in (CONFIG / "schemas").iterdir()}
    assert shipped == schemas.generate(), "Run `python -m finance_crew.schemas`."


@pytest.mark.parametrize("name", FILES)
def test_each_file_names_its_schema_and_meets_it(name):
    text = (CONFIG / f"{name}.yaml").read_text()
    assert text.startswith(f"# yaml-language-server: $schema=schemas/{name}.schema.json\n")
    assert list(validator(name).iter_errors(yaml.safe_load(text))) == []


@pytest.mark.parametrize("name", FILES)
def test_every_key_is_described(name):
    schema = validator(name).schema
    models = [schema, *schema.get("$defs", {}).values()]
    keys = [item for model in models for item in model.get("properties", {}).items()]
    assert keys
    assert [key for key, field in keys if not field.keys() & {"description", "$ref"}] == []


@pytest.mark.parametrize(
    ("name", "entry", "is_valid"),
    [
        ("agents", AGENT | {"tools": ["quote"]}, True),
        ("agents", AGENT | {"tools": "quote, news"}, True),
        ("agents", AGENT | {"tools": ["qoute"]}, False),
        ("agents", AGENT | {"max_iters": 3}, False),
        ("agents", {"role": "r"}, False),
        ("tasks", {"description": "d", "expected_output": "e", "guardrail": "be nice"}, False),
        ("screens", {"where": "cash > 0"}, True),
        ("screens", {"where": "cash > 0", "limit": 0}, False),
    ],
)
def test_an_editor_judges_entries_as_the_loader_does(name, entry, is_valid):
    assert validator(name).is_valid({"entry": entry}) == is_valid
