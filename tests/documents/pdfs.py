"""Small PDFs, written by hand so that the tests need no PDF writer."""

IMAGE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q "


def pdf(*pages, scanned=False):
    """Each page is its lines of text. A scan has an image behind them."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        shown = " ".join(f"<{line.encode().hex()}> Tj T*" for line in page.splitlines())
        content = f"{IMAGE * scanned}BT /F1 8 Tf 12 TL 40 760 Td {shown} ET"
        objects.append(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>"
        )
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Size {len(objects) + 1} >>\n%%EOF".encode()


def annual_report(company, year):
    """A fictional 10-K: cover, risks, discussion, then the income statement and balance sheet."""
    rows = "\n".join(f"Other line {letter} 1,00{n} 2,00{n}" for n, letter in enumerate("ABCDEFGH"))
    years = f"{year} {year - 1}"
    return pdf(
        f"FORM 10-K\nFor the fiscal year ended December 31, {year}\n{company}\n"
        "(Exact name of registrant as specified in its charter)",
        "Item 1A. Risk Factors\nWe depend on one supplier of copper, which could harm us.",
        "Item 7. Management's Discussion and Analysis\n"
        f"Gross margin fell in {year}, driven by freight. We watch inventory turnover closely.",
        f"Item 8. Financial Statements\nConsolidated Statements of Operations\n{years}\n"
        f"Net sales 9,000 8,000\nCost of sales 6,000 5,000\nIncome taxes 300 200\n{rows}",
        f"Consolidated Balance Sheets\n{years}\nInventories 700 600\nTotal assets 9,900 9,100\n"
        + rows,
    )
