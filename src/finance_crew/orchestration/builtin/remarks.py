"""What the built-in planner owes the reader: the parts of a question that it left."""

from finance_crew.evidence.ledger import Entries, Note
from finance_crew.finance.figures import Gap
from finance_crew.orchestration import prompts
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin import steps

ADVICE = "Name a company and a metric, or set MODEL for open questions"


def remarks(assignment: Assignment) -> Entries:
    notes = [
        f'The question was changed by your feedback: "{said.text}"'
        if assignment.has_changed(count, count + 1)
        else prompts.not_understood(said.text)
        for count, said in enumerate(assignment.docket.feedback)
        if assignment.is_builtin(said.task)
    ]
    is_planner = assignment.question and assignment.is_builtin(assignment.tasks[0])
    return Entries(
        gaps=tuple(_left(assignment) if is_planner else ()), notes=tuple(map(Note, notes))
    )


def _left(assignment: Assignment) -> list[Gap]:
    request = assignment.request
    reasons = [
        *(
            f'The built-in planner did not understand "{p}". {ADVICE}.'
            for p in request.not_understood
        ),
        *(
            f'No task\'s agent has the "{tool}" tool. Add it in agents.yaml.'
            for tool in steps.unserved(assignment)
        ),
    ]
    return [*map(Gap.of, request.unresolved), *map(unanswered, reasons)]


def unanswered(reason: str) -> Gap:
    return Gap(None, None, None, reason, "unknown")
