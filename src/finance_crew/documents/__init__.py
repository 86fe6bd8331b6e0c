"""Reading and searching filings, web pages and the user's own documents."""
