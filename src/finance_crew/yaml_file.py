"""A YAML file that people edit, read so that every mistake is reported with its line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from finance_crew.errors import UsageError, unknown

MAX_BYTES = 200_000
MAX_NODES = 20_000
MAX_DEPTH = 20

Entry = TypeVar("Entry", bound=BaseModel)
Location = Sequence[str | int]


class YamlFile:
    """A mapping of names to entries, or one entry."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[tuple[str | int, ...], int] = {}
        try:
            if path.stat().st_size > MAX_BYTES:
                raise UsageError(f"{path}: it is larger than the limit of {MAX_BYTES:,} bytes.")
            text = path.read_bytes()
            self._index(yaml.compose(text, yaml.SafeLoader), ())
            self._data: Any = yaml.safe_load(text)
        except OSError as error:
            fix = "Restore it, or set FINANCE_CREW_CONFIG to the folder that has it."
            raise UsageError(f"{path}: {error.strerror}. {fix}") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            fix = (
                "Indent with spaces, and put quotes around text that has a colon or starts with {."
            )
            raise UsageError(f"{path}:{line}: {error.problem}. {fix}") from None
        except yaml.YAMLError:
            raise UsageError(f"{path}: it is not plain UTF-8 text. Save it as UTF-8.") from None
        except RecursionError:
            raise self.error((), f"it is nested more than {MAX_DEPTH} deep.") from None
        except ValueError as error:
            raise self.error((), f"a value cannot be read ({error}). Put it in quotes.") from None

    def entries(self, schema: type[Entry]) -> dict[str, Entry]:
        if not isinstance(self._data, dict) or not self._data:
            raise self.error((), "expected entries, each a name with its keys indented below it.")
        return {str(name): self._entry(schema, [str(name)], v) for name, v in self._data.items()}

    def whole(self, schema: type[Entry]) -> Entry:
        return self._entry(schema, [], self._data or {})

    def error(self, location: Location, message: str, at: str = "") -> UsageError:
        """An error at the line of a key or an item, or at the next line that has the text `at`."""
        paths = (tuple(location[:length]) for length in range(len(location), 0, -1))
        line = next((self._lines[path] for path in paths if path in self._lines), 1)
        if at:
            below = self.path.read_bytes().splitlines()[line - 1 :]
            line += next((n for n, text in enumerate(below) if at.encode() in text), 0)
        return UsageError(f"{self.path}:{line}: {message}")

    def _entry(self, schema: type[Entry], at: Location, values: object) -> Entry:
        if not isinstance(values, dict):
            problem = f'"{at[0]}" needs its keys indented below it.' if at else "expected keys."
            raise self.error(at, problem)
        for key in values:
            if key not in schema.model_fields:
                raise self.error([*at, str(key)], unknown("key", str(key), schema.model_fields))
        try:
            return schema.model_validate({k: v for k, v in values.items() if v is not None})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            key = error["loc"][0]
            if error["type"] == "missing":
                *owner, lacking = *at, *error["loc"]
                raise self.error(owner, f'"{owner[-1]}" needs a "{lacking}". Add one.') from None
            problem = (
                error["msg"].replace("Input should", "should").replace("String should", "should")
            )
            raise self.error([*at, *error["loc"]], f'"{key}" {problem}.') from None

    def _index(self, node: yaml.Node | None, path: tuple[str | int, ...]) -> None:
        """Record every line, and refuse what YAML would silently accept."""
        if len(path) > MAX_DEPTH or len(self._lines) > MAX_NODES:
            raise self.error(path, "it is nested too deep, or its aliases repeat too much.")
        children: list[tuple[str | int, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            children = [(str(key.value), key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            children = [(index, item, item) for index, item in enumerate(node.value)]
        for name, marked, child in children:
            first = self._lines.get((*path, name))
            self._lines[(*path, name)] = marked.start_mark.line + 1
            if first:
                problem = f'duplicate key "{name}", first on line {first}. Remove or rename one.'
                raise self.error((*path, name), problem)
            self._index(child, (*path, name))
