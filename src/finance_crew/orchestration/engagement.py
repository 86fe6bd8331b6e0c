"""Running the crew on one question, and turning what it leaves into a report."""

from collections.abc import Callable
from dataclasses import replace

from crewai import Crew

from finance_crew.errors import FinanceCrewError
from finance_crew.evidence.checker import without
from finance_crew.evidence.ledger import Entries, Ledger
from finance_crew.finance.figures import Gap
from finance_crew.orchestration import prompts
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin.remarks import remarks
from finance_crew.orchestration.containment import contained
from finance_crew.orchestration.docket import joined
from finance_crew.orchestration.human_input import HumanInput
from finance_crew.orchestration.tasks.writing import need
from finance_crew.orchestration.terminal import INTERRUPTED
from finance_crew.reports.dialogue import say
from finance_crew.runs.records import Manuscript, Step
from finance_crew.runs.run import Run
from finance_crew.settings import BUILTIN


def engage(assignment: Assignment, crew: Callable[[], Crew]) -> Run:
    """Do what is left of a run. Progress goes to standard error."""
    recording, recollection = assignment.recording, assignment.recollection
    with contained(HumanInput()):
        first = crew()  # A model that cannot be used is refused before anything is stored.
        recording.begin(replace(recollection.commission(), orchestration=assignment.orchestration))
        if assignment.question:
            assignment.terminal.attend(lambda: _rounds(assignment, first, crew))
    manuscript = _manuscript(assignment)
    run = recording.end(manuscript, bool(assignment.docket.unfinished), assignment.meter.seconds)
    if assignment.meter.stopped == INTERRUPTED:
        say(f"\n{INTERRUPTED} {run.closing()}")
        raise KeyboardInterrupt
    try:
        recollection.keep(manuscript.draft, Ledger(manuscript.evidence), assignment.request)
    except FinanceCrewError as error:  # The report is worth more than the memory of it.
        say(f"This run was not remembered. {error}")
    return run


def _rounds(assignment: Assignment, first: Crew, fresh: Callable[[], Crew]) -> None:
    """The summarizer may send for more evidence a bounded number of times."""
    docket, last = assignment.docket, assignment.config.writing[-1]
    first.kickoff()
    while (draft := docket.get(last)) and (lacking := need(draft, assignment)):
        is_redo = lacking == prompts.REDO
        assignment.lacking = None if is_redo else lacking
        assignment.is_redoing = is_redo or docket.had_feedback(draft)
        assignment.send_backs_left -= not assignment.is_redoing
        docket.round += 1
        docket.first_round = docket.round if is_redo else docket.first_round
        fresh().kickoff()


def _manuscript(assignment: Assignment) -> Manuscript:
    steps = assignment.docket.steps()
    opening = Entries(notes=assignment.recording.commission.notes)
    ledger = Ledger(
        opening,
        remarks(assignment),
        *(step.evidence for step in steps),
        _services(steps),
        Entries(gaps=tuple(_shortfalls(assignment, steps))),
    )
    drafts = [s for s in steps if s.task in assignment.config.writing and _words(s)]
    draft = ledger.recite(_words(drafts[-1]), drafts[-1].evidence) if drafts else ""
    last_round = drafts[-1].round if drafts else assignment.docket.round
    writing = [s for s in steps if s.task in assignment.config.writing and s.round == last_round]
    # Whatever the YAML says about guardrails, nothing unchecked goes further than this.
    faults = assignment.faults(draft, ledger)
    removed = len(faults) + sum(step.removed for step in writing)
    asked = {call.name for call in assignment.recording.calls() if call.kind == "model"}
    models = {step.model for step in steps} & {*asked, BUILTIN} or {BUILTIN}
    return Manuscript(without(draft, faults), ledger.entries(), removed, tuple(sorted(models)))


def _words(draft: Step) -> str:
    return prompts.NEED.sub("", draft.output).strip()


def _services(steps: list[Step]) -> Entries:
    """Sorted, since which task heard of an outage first is chance."""
    known = Ledger(*(step.services for step in steps)).entries()
    gaps, notes = sorted(known.gaps, key=str), sorted(known.notes, key=str)
    return replace(known, gaps=tuple(gaps), notes=tuple(notes))


def _shortfalls(assignment: Assignment, steps: list[Step]) -> list[Gap]:
    docket, meter = assignment.docket, assignment.meter
    if docket.unfinished and (halt := meter.spent or meter.stopped):
        return [Gap(None, None, None, halt)]
    before, after = joined(step for step in steps if step.round < docket.round), joined(steps)
    if assignment.lacking and (before.figures, before.passages) == (after.figures, after.passages):
        return [Gap(None, None, None, "The summarizer sent for more evidence, and none was found.")]
    return []
