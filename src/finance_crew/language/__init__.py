"""Reading companies, metrics, periods and whole questions out of English, with no model."""
