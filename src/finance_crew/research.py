"""From a question to a stored run, and from a stored run to its end."""

from dataclasses import replace
from datetime import date

from finance_crew.errors import UsageError, unknown
from finance_crew.reports.dialogue import is_attended
from finance_crew.reports.report import Heading
from finance_crew.runs.budget import Budget
from finance_crew.runs.question import read_question
from finance_crew.runs.recording import Recording, Recordings
from finance_crew.runs.records import Commission
from finance_crew.runs.run import Run
from finance_crew.settings import Settings


def research(
    question: str,
    settings: Settings,
    *,
    model: str | None = None,
    as_of: date | None = None,
    review: bool | None = None,
    thread: str | None = None,
    budget: Budget | None = None,
    banner: str | None = None,
) -> Run:
    """Have the crew answer. Unless told, it pauses for review only when someone is watching."""
    heading = Heading(read_question(question), date.today(), as_of, banner)
    recording = Recordings(settings.home).new(Commission(heading, model, thread, settings.offline))
    return _work_on(recording, settings, budget, review)


def resume(
    recording: Recording,
    settings: Settings,
    *,
    model: str | None = None,
    review: bool | None = None,
    budget: Budget | None = None,
) -> Run:
    """Do the tasks that a run did not finish, on a fresh budget."""
    if recording.is_done():
        return recording.as_delivered()
    commission = recording.commission
    recording.commission = replace(commission, model=model or commission.model)
    settings = replace(settings, offline=settings.offline or commission.offline)
    return _work_on(recording, settings, budget, review)


def redo(recording: Recording, task: str, settings: Settings) -> Run:
    """A new run that takes over another's steps before `task`, and does the rest again."""
    from finance_crew.orchestration.config import CrewConfig
    from finance_crew.tools import TOOLS

    config = CrewConfig.load(settings.config, TOOLS)
    if task not in (order := config.order):
        raise UsageError(f"{unknown('task', task, order)} Name one of tasks.yaml, or RUN:TASK.")
    heading = replace(recording.commission.heading, written=date.today())
    again = Recordings(settings.home).new(replace(recording.commission, heading=heading))
    # A specialist who was delegated to works only when the manager asks again.
    is_delegated = again.commission.orchestration == "delegated" and task in config.specialists
    kept = order[is_delegated : order.index(task)]
    for step in recording.steps():
        if not step.round and step.task in kept:
            again.add_step(step)
    for said in recording.feedback():
        if not said.round and said.task in kept:
            again.add_feedback(said)
    return resume(again, settings)


def _work_on(
    recording: Recording, settings: Settings, budget: Budget | None, review: bool | None
) -> Run:
    from finance_crew.crew import work_on  # CrewAI takes seconds to import.

    return work_on(recording, settings, budget, is_attended() if review is None else review)
