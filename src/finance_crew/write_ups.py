"""The crew's reports on the companies that have entered a screen."""

from datetime import date

from finance_crew.errors import FinanceCrewError
from finance_crew.screens.routine import Outcome
from finance_crew.settings import Settings


def write_up(outcome: Outcome, settings: Settings, as_of: date | None) -> None:
    """Add as many to `outcome` as its screen asks for. One that fails is a mishap."""
    for company in outcome.changes.entered[: outcome.result.screen.research]:
        from finance_crew.research import research  # Most screens ask for none.

        question = f"How is {company} doing financially?"
        try:
            run = research(question, settings, as_of=as_of, review=False)
            outcome.research.append({"company": company.id, **run.to_json()})
            if run.report.status == "failed":
                outcome.mishaps.append(f"The write-up of {company.id} found nothing.")
        except FinanceCrewError as error:
            outcome.mishaps.append(f"The write-up of {company.id} failed. {error}")
