"""Tools that are not ours: crewai-tools' classes, and the user's own.

Each is wrapped, so that it is budgeted and recorded, and its output enters the ledger as passages.
"""

import importlib
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from crewai.tools import BaseTool
from crewai.utilities.string_utils import sanitize_tool_name
from pydantic import Field, SkipValidation

from finance_crew.documents.structure import split_passages
from finance_crew.environment import export_dotenv
from finance_crew.errors import NoData, SourceFailure, UsageError, unknown
from finance_crew.evidence import Note, Passage
from finance_crew.redaction import one_line
from finance_crew.tools import TOOLS
from finance_crew.tools.tool import Finding, ResearchTool

ToolFactory = Callable[..., ResearchTool]
#: How much of one output is kept: about 5,000 characters.
MAX_PASSAGES = 12
MAX_READ = 20_000


class CustomTool(ResearchTool):
    """Someone else's tool. A number in its output can be quoted, and is never a figure."""

    inner: SkipValidation[BaseTool] = Field(exclude=True, repr=False)
    key: str

    @property
    def configured_as(self) -> str:
        return self.key

    def read_arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Checked here, and then passed as they were given, for the tool's own `run` to read."""
        super().read_arguments(given)
        return dict(given)

    def find(self, /, **arguments: Any) -> Iterator[Finding]:
        try:
            output = self.inner.run(**arguments)
        except Exception as error:
            raise SourceFailure(f"the tool failed: {_describe(error)}") from None
        text = "" if output is None else str(output).strip()
        if not (passages := split_passages(text[:MAX_READ])):
            raise NoData("the tool returned nothing")
        addresses = (v for v in arguments.values() if str(v).startswith(("http://", "https://")))
        title = ", ".join(f"{name}={value}" for name, value in arguments.items()) or "its output"
        url = next(addresses, f"tool:{self.name}/{zlib.crc32(title.encode()):x}")
        for passage in passages[:MAX_PASSAGES]:
            yield Passage.of(passage, title, str(url), self.inner.name)
        if len(passages) > MAX_PASSAGES:
            yield Note(f"Only the start of what {self.inner.name} returned was read.")


def find_tool(name: str, project: Path) -> ToolFactory:
    """The tool that a name in agents.yaml means: ours, crewai-tools', or `module:Class`."""
    if name in TOOLS:
        return TOOLS[name]
    if ":" in name:
        export_dotenv()
        return wrap_tool(name, _users_tool(name, project))
    if name[:1].isupper() and name.lower() not in TOOLS:
        export_dotenv()
        return wrap_tool(name, _stock_tool(name))
    raise UsageError(unknown("tool", name, TOOLS))


def wrap_tool(key: str, tool: object) -> ToolFactory:
    """`tool` is a CrewAI tool or its class, and `key` is what the configuration calls it."""
    if isinstance(tool, type) and issubclass(tool, BaseTool):
        tool = _instantiate(key, tool)
    if not isinstance(tool, BaseTool):
        raise UsageError(f'"{key}" is not a tool. Subclass crewai.tools.BaseTool, or use @tool.')
    name = sanitize_tool_name(tool.name)
    if name in TOOLS:
        raise UsageError(f'"{key}" is named "{name}", as one of ours is. Give it another name.')
    return partial(
        CustomTool,
        name=name,
        description=tool.description,
        args_schema=tool.args_schema,
        inner=tool,
        key=key,
    )


def _stock_tool(name: str) -> object:
    import crewai_tools  # It takes seconds.

    if name not in crewai_tools.__all__:
        raise UsageError(unknown("tool", name, [*TOOLS, *crewai_tools.__all__]))
    return getattr(crewai_tools, name)


def _users_tool(name: str, project: Path) -> object:
    module_name, _, attribute = name.partition(":")
    parts = module_name.removesuffix(".py").split(".")
    if not all(part.isidentifier() for part in [*parts, attribute]):
        raise UsageError(f'"{name}" is not a tool\'s name. Write my_tools:MyTool for my_tools.py.')
    path = project.joinpath(*parts)
    if not (path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()):
        raise UsageError(f'"{name}" needs the file {path}.py, which does not exist.')
    try:
        module = _import_from(project, ".".join(parts))
    except (Exception, SystemExit) as error:
        raise UsageError(f"{path}.py cannot be imported: {_describe(error)}") from None
    if not hasattr(module, attribute):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise UsageError(f"{path}.py has an {unknown('tool', attribute, public)}")
    return getattr(module, attribute)


def _import_from(project: Path, module: str) -> ModuleType:
    """Import it below a package that stands for the folder, so no module of its name hides it."""
    folder = str(project.resolve())
    package = f"finance_crew_project_{zlib.crc32(folder.encode()):x}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [folder]
    if folder not in sys.path:
        sys.path.append(folder)  # For its imports of the files beside it.
    importlib.invalidate_caches()
    return importlib.import_module(f"{package}.{module}")


def _instantiate(key: str, kind: type[BaseTool]) -> BaseTool:
    """What a class declares that it needs is checked first: some would stop to ask for it."""
    for package in _declared(kind, "package_dependencies"):
        try:
            metadata.distribution(package)
        except metadata.PackageNotFoundError:
            raise UsageError(f'"{key}" needs the package {package}. Install it.') from None
    for variable in _declared(kind, "env_vars"):
        if variable.required and not (os.environ.get(variable.name) or variable.default):
            raise UsageError(f'"{key}" needs {variable.name}. Set it in the environment.')
    try:
        return kind()  # type: ignore[call-arg]
    except Exception as error:
        raise UsageError(
            f'"{key}" cannot be made without arguments ({_describe(error)}). Make one in a module '
            "of yours, and name it as module:variable."
        ) from None


def _declared(kind: type[BaseTool], name: str) -> list[Any]:
    field = kind.model_fields.get(name)
    return list(field.get_default(call_default_factory=True) or ()) if field else []


def _describe(error: BaseException) -> str:
    return one_line(f"{type(error).__name__}: {error}")[:200]
