"""Tools for searching filings and the user's own documents."""
