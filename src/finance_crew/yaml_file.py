"""A YAML file that people edit, read so that every mistake is reported with its line."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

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
            node = yaml.compose(text, yaml.SafeLoader)
            self._index(node, ())
            self._data: Any = yaml.SafeLoader("").construct_document(node) if node else None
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

    @property
    def is_empty(self) -> bool:
        return self._data is None

    def entries(
        self, schema: type[Entry], own_schemas: Mapping[str, type[Entry]] | None = None
    ) -> dict[str, Entry]:
        """Every entry by its name, read with `schema` unless it has one of its own."""
        if not isinstance(self._data, dict) or not self._data:
            raise self.error((), "expected entries, each a name with its keys indented below it.")
        schemas = own_schemas or {}
        return {
            str(name): self._entry(schemas.get(name, schema), [str(name)], values)
            for name, values in self._data.items()
        }

    def mapping(self) -> dict[Any, Any]:
        """Its keys and values as YAML reads them, for a file with no fixed keys."""
        if not isinstance(self._data, dict | None):
            raise self.error((), 'expected keys, each written as "name: value".')
        return self._data or {}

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
            problem = f"{_named(at)} needs its keys indented below it." if at else "expected keys."
            raise self.error(at, problem)
        unsupported: Mapping[str, str] = getattr(schema, "UNSUPPORTED", {})
        for key, value in values.items():
            if key in schema.model_fields or schema.model_config.get("extra") == "allow":
                continue
            if key not in unsupported:
                raise self.error([*at, str(key)], unknown("key", str(key), schema.model_fields))
            if value:  # Turning it off changes nothing.
                raise self.error([*at, key], f'"{key}" is not supported: {unsupported[key]}.')
        given = {key: value for key, value in values.items() if value is not None}
        for key, field in schema.model_fields.items():
            # The items of a list of entries are read as entries, so that each error has its line.
            item = next(iter(get_args(field.annotation)), None)
            is_entry = isinstance(item, type) and issubclass(item, BaseModel)
            if item and is_entry and isinstance(items := given.get(key), list):
                given[key] = [self._entry(item, [*at, key, n], v) for n, v in enumerate(items)]
        try:
            return schema.model_validate(given)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            key = error["loc"][0]
            if error["type"] == "missing":
                *owner, lacking = *at, *error["loc"]
                problem = f'{_named(owner)} needs a "{lacking}". Add one.'
                raise self.error(owner, problem) from None
            problem = re.sub(r"(Input|String|List) should", "should", error["msg"])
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


def _named(location: Location) -> str:
    """An entry as an error names it: by its key, or by its place in a list."""
    *above, last = location
    return f'item {last + 1} of "{above[-1]}"' if isinstance(last, int) else f'"{last}"'
