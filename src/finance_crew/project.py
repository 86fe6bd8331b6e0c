"""A folder of settings, YAML and notes for someone to edit."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from finance_crew.errors import UsageError
from finance_crew.settings import Settings, packaged_folder

ENV, GITIGNORE = ".env", ".gitignore"
MAX_CONTACT = 100
#: Lines of a .gitignore that cover .env.
IGNORING_ENV = {".env", "/.env", "**/.env", ".env*", "*.env", "*"}


@dataclass
class Project:
    """The files that `init` wrote or kept, by their paths within `folder`."""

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


def save_contact(name: str, email: str) -> None:
    """Put the contact that the SEC asks for into ./.env, and leave its other lines as they are."""
    from dotenv import set_key

    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_CONTACT or not name.isprintable() or "\\" in name:
        raise UsageError(f"Give your name or your firm's, in at most {MAX_CONTACT} characters.")
    if len(email) > MAX_CONTACT or not re.fullmatch(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", email):
        raise UsageError("Give an email address at which the SEC could reach you.")
    path = Path(ENV).resolve()
    _write_new(path, b"", 0o600)
    try:
        set_key(path, "SEC_USER_AGENT", f"{name} {email}")
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot write {path}: {error}. Set SEC_USER_AGENT yourself.") from None


def with_own_folder(settings: Settings, name: Literal["config", "knowledge"]) -> Settings:
    """Settings whose folder may be written to: ./config or ./knowledge, for a packaged one."""
    if getattr(settings, name) != packaged_folder(name):
        return settings
    for file, content in _files():
        # With no agents.yaml of its own, the folder goes on using the packaged crew.
        if file.startswith(f"{name}/") and (name == "knowledge" or "screens" in file):
            _write_new(Path(file), content, 0o666)
    own = Path(name)
    return replace(settings, config=own) if name == "config" else replace(settings, knowledge=own)


def _files() -> Iterator[tuple[str, bytes]]:
    config = packaged_folder("config")
    root = config.parent
    note = root / "knowledge" / "preferences.md"
    for path in [*sorted(config.glob("*.yaml")), *sorted(config.glob("schemas/*.json")), note]:
        yield path.relative_to(root).as_posix(), path.read_bytes()
    yield ENV, (root / ".env.example").read_bytes()
    yield GITIGNORE, f"{ENV}\n".encode()


def _write_new(path: Path, content: bytes, mode: int) -> bool:
    """Write a file unless it exists, even as a link, and return whether it was written."""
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
