"""Figures, periods, formulas and metrics. Pure: no network and no store."""
