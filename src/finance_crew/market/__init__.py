"""One door to company data: `Market` picks the source and owns the local store."""
