"""How a verdict words a figure."""

from finance_crew.evidence.judging.records import Records
from finance_crew.finance.display import show, title
from finance_crew.finance.figures import Figure


def named(figure: Figure, records: Records) -> str:
    """`Apple's revenue for FY2024`."""
    return f"{records.name(figure.company)}'s {title(figure)} for {figure.period}"


def said(figure: Figure, records: Records) -> str:
    """`Apple's revenue for FY2024 was $391,035 million`."""
    return f"{named(figure, records)} was {show(figure)}"
