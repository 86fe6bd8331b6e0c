"""Running the crew on one question, and turning what it leaves into a report."""

import sys
import threading
from datetime import date

from finance_crew.crew import FinanceCrew
from finance_crew.errors import FinanceCrewError
from finance_crew.evidence.checker import without
from finance_crew.evidence.ledger import Note
from finance_crew.market.market import Market
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.config import CrewConfig
from finance_crew.orchestration.containment import contained
from finance_crew.orchestration.memory import CrewMemory
from finance_crew.orchestration.review import Review
from finance_crew.orchestration.tasks import NEED
from finance_crew.reports.plain import printable
from finance_crew.reports.report import Heading, Report, compose
from finance_crew.runs.run import Usage
from finance_crew.settings import Settings, redact
from finance_crew.tools import TOOLS
from finance_crew.tools.workspace import Workspace


def engage(
    heading: Heading, settings: Settings, model: str | None, review: bool
) -> tuple[Report, Usage]:
    """Answer `heading.question`. Progress goes to standard error."""
    terminal = threading.Lock()

    def progress(message: str) -> None:
        with terminal:
            print(printable(redact(message)), file=sys.stderr, flush=True)

    config = CrewConfig.load(settings.config, TOOLS)
    workspace = Workspace(settings, Market(settings, heading.as_of), progress=progress)
    assignment = Assignment(heading.question, config, workspace, model, review)
    memory = _memory(assignment)
    team = FinanceCrew(assignment, memory)
    with contained(Review(assignment, terminal)):
        draft = _rounds(team)

    # Whatever the YAML says about guardrails, nothing unchecked goes further than this.
    faults = assignment.faults(draft)
    removed = len(faults) + sum(assignment.removed.get(name, 0) for name in config.writing)
    for gap in workspace.market.failures():
        workspace.ledger.add_gap(gap)
    for notice in workspace.market.notices():
        workspace.ledger.add_note(Note(notice))
    models = sorted({team.models.name(config.agents[task.agent]) for task in config.tasks.values()})
    report = compose(heading, without(draft, faults), workspace.ledger, removed, models)
    if memory and report.figures:
        # No figures: they would be stale by the next question, and are fetched again.
        companies = ", ".join(map(str, workspace.ledger.companies.values()))
        memory.keep(
            f'On {date.today()} the user asked "{heading.question}". It covered {companies}.'
        )
    return report, team.models.usage()


def _rounds(team: FinanceCrew) -> str:
    """The last draft. The summarizer may send for more evidence a bounded number of times."""
    assignment, draft = team.assignment, ""
    for left in range(assignment.workspace.settings.send_backs, -1, -1):
        assignment.send_backs_left, assignment.briefs = left, {}
        output = team.crew().kickoff().tasks_output[-1].raw  # type: ignore[union-attr]
        draft = NEED.sub("", output).strip() or draft
        if not (need := NEED.search(output)):
            break
        assignment.lacking = need[1]
    return draft


def _memory(assignment: Assignment) -> CrewMemory | None:
    workspace = assignment.workspace
    try:
        return CrewMemory.open(workspace.settings, assignment.question)
    except FinanceCrewError as error:
        note = Note(f"{error}, so the crew ran without recall of earlier questions.")
        workspace.ledger.add_note(note)
        workspace.progress(note.text)
        return None
