"""How a verdict words a figure."""

from finance_crew.evidence.judging.records import Records
from finance_crew.evidence.measures import wording
from finance_crew.finance.display import show
from finance_crew.finance.figures import Figure


def named(figure: Figure, records: Records) -> str:
    """`Apple's revenue for FY2024`."""
    what = " ".join(filter(None, (figure.segment, wording(figure.metric))))
    return f"{records.name(figure.company)}'s {what} for {figure.period}"


def said(figure: Figure, records: Records) -> str:
    """`Apple's revenue for FY2024 was $391,035 million`."""
    return f"{named(figure, records)} was {show(figure)}"
