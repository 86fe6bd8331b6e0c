"""Stores each formula's result beside it, which openpyxl cannot.

A mail preview, a phone or Protected View does not calculate, and would show those cells empty.
"""

import io
from collections.abc import Mapping, Sequence
from decimal import Decimal
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


def with_results(workbook: bytes, sheets: Sequence[Mapping[str, Decimal]]) -> bytes:
    """`sheets` has, for each sheet in order, the result of each formula by its cell."""
    results = {f"xl/worksheets/sheet{n}.xml": own for n, own in enumerate(sheets, start=1)}
    output = io.BytesIO()
    with ZipFile(io.BytesIO(workbook)) as old, ZipFile(output, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, _filled(part, results[name]) if name in results else part)
    return output.getvalue()


def _filled(sheet: bytes, results: Mapping[str, Decimal]) -> bytes:
    root = etree.fromstring(sheet)
    for cell in root.iter(f"{_MAIN}c"):
        if (result := results.get(cell.get("r", ""))) is not None:
            for value in cell.iter(f"{_MAIN}v"):
                value.text = repr(float(result))
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
