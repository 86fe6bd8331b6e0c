"""Saving a result in the format that the file's extension names."""

import json
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.market.lookup import Lookup
from finance_crew.redaction import redact
from finance_crew.reports.content import Content
from finance_crew.reports.delimited import as_rows
from finance_crew.reports.lookup import lookup_content
from finance_crew.reports.markdown import as_markdown

if TYPE_CHECKING:
    from finance_crew.reports.report import Report
    from finance_crew.screens.routine import Outcome

EXTENSIONS = (".html", ".md", ".json", ".csv", ".xlsx")
_ALIASES = {".htm": ".html", ".markdown": ".md"}


def check_destination(path: Path) -> None:
    """Raises `UsageError` if saving there is bound to fail, so call it before any work."""
    try:
        problem = _problem(path)
    except (OSError, ValueError) as error:
        problem = f"{getattr(error, 'strerror', error)}. Choose another path"
    if problem:
        raise UsageError(f"Cannot write {path}: {problem}.")


def save_report(path: Path, report: "Report", document: dict[str, Any]) -> None:
    """`document` is what `--json` prints."""
    # A past run's Markdown is the text that its reader got.
    _save(path, report.content, lambda: document, as_md=lambda _: redact(report.markdown))


def save_screen(path: Path, outcome: "Outcome") -> None:
    from finance_crew.reports.screen import as_csv_file, screen_content

    content = screen_content(outcome)
    _save(
        path,
        content,
        lambda: json.loads(outcome.to_json()) | {"notice": content.notice},
        lambda content: as_csv_file(outcome.result, content.notice),
    )


def save_figures(path: Path, found: Lookup) -> None:
    content = lookup_content(found)
    _save(path, content, lambda: found.to_json() | {"notice": content.notice})


def _problem(path: Path) -> str | None:
    if path.is_dir():
        return f"it is a folder. Name a file in it, such as {path / 'report.html'}"
    if _extension(path) not in EXTENSIONS:
        return f"its extension names no format. Use one of {', '.join(EXTENSIONS)}"
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        return f"there is no folder {folder}. Create it, or choose another"
    if not os.access(folder, os.W_OK | os.X_OK):
        return f"you may not write in {folder}. Choose another folder"
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        return "it cannot be replaced. Choose another name"
    return None


def _extension(path: Path) -> str:
    return _ALIASES.get(path.suffix.lower(), path.suffix.lower())


def _save(
    path: Path,
    content: Content,
    document: Callable[[], object],
    as_csv: Callable[[Content], str] = as_rows,
    as_md: Callable[[Content], str] = as_markdown,
) -> None:
    check_destination(path)
    match _extension(path):
        case ".xlsx":
            from finance_crew.reports.workbook.sheets import as_workbook

            return _write(path, as_workbook(content))
        case ".html":
            from finance_crew.reports.html.page import as_html

            text = as_html(content)
        case ".json":
            text = redact(json.dumps(document(), indent=2))
        case ".csv":
            text = as_csv(content)
        case _:
            text = as_md(content)
    return _write(path, f"{text.rstrip()}\n".encode())


def _write(path: Path, data: bytes) -> None:
    """The file is whole or as it was. A link is followed, and a private file stays private."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".writing-{secrets.token_hex(4)}")
    try:
        scratch.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666)
        scratch.write_bytes(data)
        scratch.replace(target)
    except OSError as error:
        raise FinanceCrewError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            scratch.unlink()
