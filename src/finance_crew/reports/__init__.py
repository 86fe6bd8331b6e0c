"""Reports: what they say, and their forms as text, HTML, a workbook and CSV."""
