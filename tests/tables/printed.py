"""Synthetic tables, printed as a PDF or as HTML from one description."""

from datetime import date

import pypdfium2

from finance_crew.finance.periods import Period
from finance_crew.tables.cells import Setting, read_tables
from finance_crew.tables.headings import FiscalCalendar
from finance_crew.tables.layout import html_lines, pdf_lines

CALENDAR = FiscalCalendar({Period(2024, 4, "quarter"): date(2024, 12, 31)})
#: The width of a letter of 8-point Courier, where the numbers' columns end, and their pitch.
LETTER, FIRST_EDGE, PITCH = 4.8, 340, 85

INCOME = """
Consolidated Statements of Operations
(In millions, except per share amounts)
| Three Months Ended ~| Twelve Months Ended ~
| Dec 31, 2024 | Dec 31, 2023 | Dec 31, 2024 | Dec 31, 2023
Net sales | $ 3,000 | $ 2,500 | $ 11,000 | $ 9,000
Cost of sales | (1,800) | (1,600) | (6,500) | (5,800)
Gross profit | 1,200 | 900 | 4,500 | 3,200
Restructuring | - | (950) | - | (950)
Operating expenses | (700) | (250) | (2,500) | (1,250)
Operating income (loss) | 500 | (300) | 2,000 | 1,000
Income tax (expense) benefit | (100) | 60 | (400) | (200)
Net income (loss) | $ 400 | $ (240) | $ 1,600 | $ 800
Earnings per share:
Basic | $ 2.00 | $ (1.20) | $ 8.00 | $ 4.00
Diluted | $ 1.95 | $ (1.20) | $ 7.80 | $ 3.90
Weighted average shares:
Basic | 200 | 200 | 200 | 200
Diluted | 205 | 200 | 205 | 205
"""


def _rows(table):
    """Each cell's text and how many columns it spans, one more for each `~` after it."""
    for line in table.strip("\n").splitlines():
        yield [(cell.strip(" ~"), 1 + cell.count("~")) for cell in line.split("|")]


def as_html(table):
    parts = []
    for row in _rows(table):
        cells = "".join(f'<td colspan="{span}">{text}</td>' for text, span in row)
        is_text = len(row) == 1 and not (parts and parts[-1].startswith("<tr"))
        parts.append(f"<p>{row[0][0]}</p>" if is_text else f"<tr>{cells}</tr>")
    first = next(n for n, part in enumerate(parts) if part.startswith("<tr"))
    return f"{''.join(parts[:first])}<table>{''.join(parts[first:])}</table>"


def as_pdf(table):
    """Numbers are set to the right, and a heading of several columns is centred."""
    shown = []
    for number, ((label, _), *cells) in enumerate(_rows(table)):
        placed, column = [(30, label)], 0
        for text, span in cells:
            right, width = FIRST_EDGE + (column + span - 1) * PITCH, len(text) * LETTER
            placed.append((right - (width if span == 1 else (span * PITCH + width) / 2), text))
            column += span
        y = 760 - 12 * number
        shown += [f"BT /F1 8 Tf {x} {y} Td <{t.encode().hex()}> Tj ET" for x, t in placed if t]
    content = "\n".join(shown)
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 792 792] /Contents 4 0 R /Resources "
        "<< /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Courier >> >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Size 5 >>\n%%EOF".encode()


def tables(table, form="html", is_yearly=True):
    if form == "pdf":
        with pypdfium2.PdfDocument(as_pdf(table)) as document:
            lines = pdf_lines(1, document[0])
    else:
        lines = html_lines(as_html(table))
    return list(read_tables(lines, Setting(CALENDAR, is_yearly)))
