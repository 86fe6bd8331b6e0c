"""Small Word, Excel and PowerPoint files."""

import io

import docx
import openpyxl
import pptx


def saved(file):
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def word(*blocks):
    """Each block is a paragraph, a heading (`# Title`) or a table's rows."""
    document = docx.Document()
    for block in blocks:
        if isinstance(block, list):
            _fill(document.add_table(len(block), len(block[0])), block)
        elif block.startswith("# "):
            document.add_heading(block[2:])
        else:
            document.add_paragraph(block)
    return document


def workbook(**sheets):
    """Each sheet is its rows. A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, cells in enumerate(rows, start=1):
            for column, cell in enumerate(cells, start=1):
                value, *style = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(row, column, value).number_format = style[0]
    return book


def slides(*pages):
    """Each slide is its title, its table's rows and its notes. Any may be empty."""
    deck = pptx.Presentation()
    for title, rows, notes in pages:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        if rows:
            _fill(slide.shapes.add_table(len(rows), len(rows[0]), 0, 0, 900, 900).table, rows)
        slide.notes_slide.notes_text_frame.text = notes
    return deck


def _fill(table, rows):
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells):
            table.cell(row, column).text = text
