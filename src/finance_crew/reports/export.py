"""Saving a result in the format that the file's extension names."""

import csv
import io
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from finance_crew.errors import FinanceCrewError, UsageError
from finance_crew.market.lookup import Lookup, StatementsLookup
from finance_crew.redaction import redact
from finance_crew.reports.content import (
    Content,
    lookup_content,
    safe_text,
    screen_columns,
    screen_content,
)
from finance_crew.reports.plain import as_markdown, screen_text

if TYPE_CHECKING:  # `metrics` needs none of these, and they are slow to import.
    from finance_crew.reports.report import Report
    from finance_crew.screens.job import Outcome
    from finance_crew.screens.results import Screening
    from finance_crew.valuation.result import Valuation

EXTENSIONS = (".html", ".md", ".json", ".csv", ".xlsx")
_ALIASES = {".htm": ".html", ".markdown": ".md"}
CSV_COLUMNS = "kind id company name metric segment period period_end value unit formula source text"
Field = str | Decimal | None


def check_destination(path: Path) -> None:
    """Raises `UsageError` if saving there is bound to fail, so call it before any work."""
    try:
        problem = _problem(path)
    except (OSError, ValueError) as error:
        problem = f"{getattr(error, 'strerror', error)}. Choose another path"
    if problem:
        raise UsageError(f"Cannot write {path}: {problem}.")


def save_report(path: Path, report: "Report", document: dict[str, Any]) -> None:
    """Save a run's report. `document` is what `--json` prints."""
    # A past run's Markdown is the text that its reader got.
    _save(path, report.content, lambda: document, as_md=lambda _: redact(report.markdown))


def save_screen(path: Path, outcome: "Outcome", banner: str | None = None) -> None:
    """Here and below, `banner` is a warning for every format to carry, as a run's heading has."""
    content = screen_content(outcome)
    _save_result(
        path,
        content,
        lambda: json.loads(outcome.to_json()),
        banner,
        lambda _: _screen_csv_file(outcome.result, _joined(banner, content.notice)),
    )


def save_check(
    path: Path, content: Content, document: dict[str, Any], banner: str | None = None
) -> None:
    """Save a fact-checked text. `document` is what `--json` prints."""
    _save_result(path, content, lambda: document, banner)


def save_figures(path: Path, found: Lookup, banner: str | None = None) -> None:
    as_csv = _statements_csv if isinstance(found, StatementsLookup) else _content_csv
    _save_result(path, lookup_content(found), found.to_json, banner, as_csv)


def save_valuation(path: Path, valuation: "Valuation", banner: str | None = None) -> None:
    from finance_crew.reports.valuation import valuation_content

    content = valuation_content(valuation)
    if _extension(path) == ".xlsx":
        from finance_crew.reports.valuation_workbook import valuation_workbook

        check_destination(path)
        _write(path, valuation_workbook(valuation, replace(content, banner=banner)))
    else:
        _save_result(path, content, valuation.to_json, banner)


def archive_screen(folder: Path, outcome: "Outcome") -> Path:
    """Save a scheduled screen's result under its date, as text and as the JSON file returned."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FinanceCrewError(f"Cannot write to {folder}: {error.strerror}.") from None
    path = folder / f"{datetime.now():%Y-%m-%d-%H%M%S}.json"
    _write(path.with_suffix(".txt"), f"{screen_text(outcome, list_gaps=True)}\n".encode())
    _write(path, outcome.to_json())
    return path


def screen_csv(result: "Screening") -> str:
    """A screen as CSV, with a row for each match."""
    return _csv(_screen_rows(result))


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


def _content_csv(content: Content) -> str:
    """A row for each figure, passage, note and gap. Values are exact, percentages fractions."""
    columns = CSV_COLUMNS.split() + ["label"] * any(f.label for f in content.figures.values())
    return _csv([columns, *([*map(row.get, columns)] for row in _csv_records(content))])


def _statements_csv(content: Content) -> str:
    """As any other CSV, with each statement's figures in printed order and under its title."""
    columns = [*CSV_COLUMNS.split(), "label", "statement"]
    records = list(_csv_records(content))
    by_figure = dict(zip(content.figures.values(), records, strict=False))
    rows = [
        by_figure[cell] | {"statement": table.caption}
        for table in content.tables
        for row in table.rows
        for cell in row
        if not isinstance(cell, str)
    ]
    return _csv([columns, *([*map(row.get, columns)] for row in rows + records[len(by_figure) :])])


def _save_result(
    path: Path,
    content: Content,
    document: Callable[[], dict[str, Any]],
    banner: str | None,
    as_csv: Callable[[Content], str] = _content_csv,
) -> None:
    """Save what is not a run. Its JSON holds no report, so it gains the banner and the notice."""
    notice = _joined(banner, content.notice)
    content = replace(content, banner=_joined(banner, content.banner) or None)
    _save(path, content, lambda: document() | {"notice": notice}, as_csv)


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def _save(
    path: Path,
    content: Content,
    document: Callable[[], object],
    as_csv: Callable[[Content], str] = _content_csv,
    as_md: Callable[[Content], str] = as_markdown,
) -> None:
    check_destination(path)
    match _extension(path):
        case ".xlsx":
            from finance_crew.reports.workbook import as_workbook

            return _write(path, as_workbook(content))
        case ".html":
            from finance_crew.reports.html import as_html

            text = as_html(content)
        case ".json":
            text = redact(json.dumps(document(), indent=2))
        case ".csv":
            text = as_csv(content)
        case _:
            text = as_md(content)
    return _write(path, f"{text.rstrip()}\n".encode())


def _write(path: Path, data: bytes) -> None:
    """Write a file whole or not at all. A link is followed, and a private file stays private."""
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


def _screen_csv_file(result: "Screening", notice: str) -> str:
    """A screen as CSV, with the notice in a last column, where sorting cannot lose it."""
    header, *rows = _screen_rows(result)
    return _csv([[*header, "notice"], *([*row, notice] for row in rows)])


def _screen_rows(result: "Screening") -> Iterator[list[Field]]:
    terms = [f"{t}_prior_{back}" if back else t for t, back in result.screen.table_columns]
    parts = ("", "_unit", "_period", "_source")
    yield ["company", "name", *(term + part for term in terms for part in parts)]
    for verdict in result.shown:
        row: list[Field] = [verdict.company.id, verdict.company.name]
        for f in screen_columns(verdict, result.screen):
            row += [f.value, f.unit, f.period, f.source.url] if f else [None] * len(parts)
        yield row


def _csv(rows: Iterable[Sequence[Field]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_field, row) for row in rows)
    return text.getvalue()


def _csv_records(content: Content) -> Iterator[dict[str, Field]]:
    for id, figure in content.figures.items():
        yield {
            "kind": "subtotal" if figure.role == "subtotal" else figure.kind or "figure",
            "id": id,
            "company": figure.company,
            "name": content.names.get(figure.company, "").rpartition(" (")[0],
            "metric": figure.metric,
            "segment": figure.segment,
            "label": figure.label,
            "period": figure.period,
            "period_end": str(figure.period_end),
            "value": figure.value,
            "unit": figure.unit,
            "formula": figure.formula,
            "source": " ".join(dict.fromkeys(source.url for source in figure.sources())),
            "text": "; ".join([*["in percentage points"] * figure.in_points, *figure.notes]),
        }
    for id, passage in content.passages.items():
        yield {"kind": "passage", "id": id, "source": passage.url, "text": passage.text}
        if passage.span:
            yield {"kind": "span", "id": id, "source": passage.url, "text": passage.span}
    for sentence in content.unchecked:
        yield {"kind": "unchecked", "text": sentence}
    notes = (note for part in [content, *content.sections] for note in part.notes)
    for note in filter(None, [content.banner, *notes]):
        yield {"kind": "note", "text": note}
    for gap in content.gaps:
        yield {"kind": "gap", "text": gap.reason, **gap.to_json()}
    yield {"kind": "notice", "text": content.notice}


def _csv_field(field: Field) -> str:
    """A field as text. A quote goes before text that a spreadsheet would run as a formula."""
    if isinstance(field, Decimal):
        return f"{field:f}"
    text = " ".join(safe_text(field or "").split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
