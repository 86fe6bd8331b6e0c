"""Writing one cell, so that text stays text and a number looks like what it measures."""

from openpyxl.cell.cell import Cell
from openpyxl.styles import Font

from finance_crew.finance.display import MILLION
from finance_crew.finance.figures import Figure
from finance_crew.finance.units import currency_of
from finance_crew.reports.outside import cleaned, link

#: Beyond these Excel calls a file damaged. The last is of links on one sheet.
MAX_TEXT, MAX_ADDRESS, MAX_LINKS = 32_767, 2_000, 65_000


def font(colour: str = "16202C", size: int = 11, bold: bool = False) -> Font:
    return Font(name="Calibri", size=size, bold=bold, color=colour)


PLAIN, BOLD, MUTED, LINK = font(), font(bold=True), font("5A6676"), font("17558F")


def put_text(cell: Cell, text: str | None, style: Font = PLAIN, url: str | None = None) -> None:
    if not text:
        return
    cell.value = cleaned(text)[:MAX_TEXT]
    cell.data_type = "s"  # openpyxl takes `=...` for a formula, and `#N/A` for an error.
    if text.lstrip().startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True  # So that editing the cell does not make it one.
    cell.font = style
    if url and (address := link(url)) and len(address) <= MAX_ADDRESS and cell.row <= MAX_LINKS:
        cell.hyperlink, cell.font = address, LINK


def number_format(figure: Figure, *, short: bool = False) -> str:
    """Where space is `short`, large amounts are shown in millions. The value is always whole."""
    if figure.unit == "percent":
        return '0.0%" points"' if figure.in_points else "0.0%"
    if figure.unit in ("ratio", "days"):
        return '#,##0.0" days"' if figure.unit == "days" else "#,##0.00"
    digits = "#,##0.00##" if "/" in figure.unit else "#,##0"
    if short and "/" not in figure.unit and abs(figure.value) >= MILLION:
        digits = '#,##0.0,,"M"'
    currency = currency_of(figure.unit) or ""
    # A unit is a service's text, and a quotation mark in it would end the literal.
    prefix = '"$"' if currency == "USD" else f'"{currency} "' if currency.isalpha() else ""
    return f"{prefix}{digits};-{prefix}{digits}"
