"""Which charts a report's figures call for, and where their marks go. No drawing is done here."""
