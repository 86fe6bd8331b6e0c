"""A folder of settings, YAML and notes for someone to edit."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from finance_crew.errors import UsageError
from finance_crew.settings import packaged_folder

ENV, GITIGNORE = ".env", ".gitignore"
#: Lines of a .gitignore that cover .env.
IGNORING_ENV = {".env", "/.env", "**/.env", ".env*", "*.env", "*"}


@dataclass
class Project:
    """Files are named as from `folder`."""

    folder: Path
    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)

    @classmethod
    def create(cls, folder: Path) -> "Project":
        """Write each file that is absent."""
        project = cls(folder)
        for name, content in _files():
            is_new = _write_new(folder / name, content, 0o600 if name == ENV else 0o666)
            (project.written if is_new else project.kept).append(name)
        return project

    def warnings(self) -> list[str]:
        path = self.folder / GITIGNORE
        try:
            lines = path.read_text(errors="replace").split()
        except OSError:
            lines = []
        if IGNORING_ENV.isdisjoint(lines):
            return [f"{path} does not list {ENV}. Add that line, so that no key is committed."]
        return []


def _files() -> Iterator[tuple[str, bytes]]:
    config = packaged_folder("config")
    root = config.parent
    note = root / "knowledge" / "preferences.md"
    for path in [*sorted(config.glob("*.yaml")), *sorted(config.glob("schemas/*.json")), note]:
        yield path.relative_to(root).as_posix(), path.read_bytes()
    yield ENV, (root / ".env.example").read_bytes()
    yield GITIGNORE, f"{ENV}\n".encode()


def _write_new(path: Path, content: bytes, mode: int) -> bool:
    """The system decides whether it exists, so not even a link to elsewhere is written through."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        except FileExistsError:
            return False
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
    except (FileExistsError, NotADirectoryError):
        raise UsageError(
            f"{path.parent} must be a folder, but a file is in the way. Choose another folder."
        ) from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from None
    return True
