"""Synthetic inline XBRL filings, for layouts that the real ones at hand do not have."""

from dataclasses import dataclass, field
from html import escape
from itertools import count
from pathlib import Path

NAMESPACES = (
    'xmlns="http://www.w3.org/1999/xhtml" xmlns:ix="http://www.xbrl.org/2013/inlineXBRL" '
    'xmlns:xbrli="http://www.xbrl.org/2003/instance" xmlns:xbrldi="http://xbrl.org/2006/xbrldi"'
)


@dataclass
class Amount:
    """A cell whose tag says more than its row and column do."""

    printed: int | float
    dimensions: dict = field(default_factory=dict)
    unit: str | None = None
    #: The year at whose end it stands, for opening and closing cash.
    at: int | None = None
    #: Whether the tag's sign is the opposite of the page's, as for a payment.
    is_flipped: bool = False


class Filing:
    """An annual report of Example Corp (EXMP), whose years are the calendar's."""

    def __init__(self, year, form="10-K", currency="USD", signed=None):
        self.year, self.form, self.currency, self.signed = year, form, currency, signed
        self._blocks, self._contexts, self._units, self._ids = [], {}, set(), count(1)

    def table(self, title, years, rows, balance=False, note=None):
        """Each row is a heading, or a label, a tag and an amount in millions for each year."""
        head = "".join(f'<td colspan="3">{year}</td>' for year in years)
        body = "".join(self._row(row, years, balance) for row in rows)
        table = f"<p>{title}</p><p>(in millions)</p><table><tr><td/>{head}</tr>{body}</table>"
        self._blocks.append(self._text(note, table) if note else table)
        return self

    def html(self):
        cover = {
            "DocumentType": self.form,
            "DocumentFiscalYearFocus": self.year,
            "DocumentFiscalPeriodFocus": "FY",
            "EntityRegistrantName": "Example Corp",
            "TradingSymbol": "EXMP",
        }
        texts = "".join(self._text(f"dei:{name}", value) for name, value in cover.items())
        contexts = "".join(
            f'<xbrli:context id="{id}">{xml}</xbrli:context>' for xml, id in self._contexts.items()
        )
        units = "".join(
            f'<xbrli:unit id="{unit}">'
            + "".join(f"<xbrli:measure>x:{part}</xbrli:measure>" for part in unit.split("/"))
            + "</xbrli:unit>"
            for unit in self._units
        )
        signature = f"<p>It has duly caused this to be signed.</p><p>{self.signed or ''}</p>"
        header = f"<div><ix:header>{texts}{contexts}{units}</ix:header></div>"
        body = f"{header}{''.join(self._blocks)}{signature}"
        return f"<html {NAMESPACES}><body>{body}</body></html>".encode()

    def saved(self):
        path = Path(f"example-{self.year}-{self.form.replace('/', '')}.htm")
        path.write_bytes(self.html())
        return path

    def _row(self, row, years, balance):
        if isinstance(row, str):
            return f"<tr><td>{escape(row)}</td></tr>"
        label, tag, *amounts = row
        cells = (self._cell(tag, a, year, balance) for a, year in zip(amounts, years, strict=True))
        return f"<tr><td>{escape(label)}</td>{''.join(cells)}</tr>"

    def _cell(self, tag, amount, year, balance):
        if amount is None:
            return '<td colspan="3"/>'
        amount = amount if isinstance(amount, Amount) else Amount(amount)
        context = self._context(amount.at or year, balance or amount.at, amount.dimensions)
        self._units.add(unit := amount.unit or self.currency)
        is_negative = amount.printed < 0
        sign = ' sign="-"' if is_negative != amount.is_flipped else ""
        number = (
            f'<ix:nonFraction name="x:{tag}" contextRef="{context}" unitRef="{unit}"{sign} '
            f'scale="{0 if "/" in unit else 6}" id="f{next(self._ids)}">'
            f"{abs(amount.printed):,}</ix:nonFraction>"
        )
        return f"<td>$</td><td>{'(' * is_negative}{number}</td><td>{')' * is_negative}</td>"

    def _context(self, year, is_instant=False, dimensions=()):
        members = "".join(
            f'<xbrldi:explicitMember dimension="x:{axis}">x:{member}</xbrldi:explicitMember>'
            for axis, member in dict(dimensions).items()
        )
        days = (
            f"<xbrli:instant>{year}-12-31</xbrli:instant>"
            if is_instant
            else f"<xbrli:startDate>{year}-01-01</xbrli:startDate>"
            f"<xbrli:endDate>{year}-12-31</xbrli:endDate>"
        )
        xml = f"<xbrli:identifier>0009000001</xbrli:identifier>{members}{days}"
        return self._contexts.setdefault(xml, f"c{len(self._contexts)}")

    def _text(self, name, text):
        context = self._context(self.year)
        return f'<ix:nonNumeric name="{name}" contextRef="{context}">{text}</ix:nonNumeric>'
