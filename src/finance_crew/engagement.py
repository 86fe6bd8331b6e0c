"""Running the crew on one question, and turning what it leaves into a report."""

from finance_crew.crew import FinanceCrew
from finance_crew.errors import FinanceCrewError
from finance_crew.evidence.checker import without
from finance_crew.evidence.ledger import Note
from finance_crew.finance.figures import Gap
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.containment import contained
from finance_crew.orchestration.review import Review
from finance_crew.orchestration.tasks import NEED
from finance_crew.reports.report import Heading, Report, compose
from finance_crew.runs.run import Usage
from finance_crew.settings import Settings


def engage(
    heading: Heading, settings: Settings, model: str | None, review: bool, thread: str | None
) -> tuple[Report, Usage]:
    """Answer `heading.question`. Progress goes to standard error."""
    assignment = Assignment.open(heading.question, settings, heading.as_of, model, review, thread)
    config, ledger, market = (
        assignment.config,
        assignment.workspace.ledger,
        assignment.workspace.market,
    )
    team = FinanceCrew(assignment)
    with contained(Review(assignment)):
        draft = _rounds(team) if assignment.question else ""

    # Whatever the YAML says about guardrails, nothing unchecked goes further than this.
    faults = assignment.faults(draft)
    draft = without(draft, faults)
    removed = len(faults) + sum(assignment.removed.get(name, 0) for name in config.writing)
    for gap in market.failures():
        ledger.add_gap(gap)
    for notice in market.notices():
        ledger.add_note(Note(notice))
    try:
        assignment.recollection.keep(draft, assignment.request)
    except FinanceCrewError as error:  # The report is worth more than the memory of it.
        assignment.workspace.progress(f"This run was not remembered. {error}")
    models = sorted({team.models.name(config.agents[task.agent]) for task in config.tasks.values()})
    return compose(heading, draft, ledger, removed, models), team.models.usage()


def _rounds(team: FinanceCrew) -> str:
    """The last draft. The summarizer may send for more evidence a bounded number of times."""
    assignment, ledger, draft = team.assignment, team.assignment.workspace.ledger, ""
    for left in range(assignment.workspace.settings.send_backs, -1, -1):
        assignment.send_backs_left, assignment.briefs = left, {}
        known = len(ledger.figures) + len(ledger.passages)
        crew = team.crew()
        crew.kickoff()
        if assignment.lacking and known == len(ledger.figures) + len(ledger.passages):
            reason = "The summarizer sent for more evidence, and none was found."
            ledger.add_gap(Gap(None, None, None, reason))
        output = crew.tasks[-1].output.raw if crew.tasks[-1].output else ""
        draft = NEED.sub("", output).strip() or draft
        if not (need := NEED.search(output)):
            break
        assignment.lacking = need[1]
    return draft
