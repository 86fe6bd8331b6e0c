"""The runner: kicks off the crew, round after round, and turns what it leaves into a report."""

import re
from collections.abc import Callable
from dataclasses import replace

from crewai import Crew

from finance_crew.agents import builtin, prompts
from finance_crew.agents.compat import isolate_crewai
from finance_crew.agents.context import RunContext
from finance_crew.agents.sections import lead, sections_of
from finance_crew.agents.tasks import chosen_report, next_round
from finance_crew.checker.drafts import without
from finance_crew.checker.quotations import with_whole_spans
from finance_crew.errors import FinanceCrewError
from finance_crew.evidence import CITATION, Entries, Ledger, Note
from finance_crew.finance.figures import Gap
from finance_crew.models.failures import explain
from finance_crew.planner.writer import write_answer
from finance_crew.reports.footnotes import gap_lines
from finance_crew.reports.labels import short_title
from finance_crew.reports.report import still_missing
from finance_crew.reports.sections import SectionDraft
from finance_crew.runs.events import INTERRUPTED, Notice, RunFinished, RunStarted
from finance_crew.runs.records import CheckedDraft, Run, Step
from finance_crew.runs.report_requests import describe_request
from finance_crew.runs.state import RunState, joined_ledger
from finance_crew.settings import BUILTIN

BuildCrew = Callable[[RunContext, RunState], Crew]
BUILTIN_WROTE = "With no draft from the summarizer to show, the built-in writer wrote the answer."
BUILTIN_OPENED = "The summarizer's opening was removed, so the built-in writer's answer is first."
NO_AUDIT = 'The audit could not be had, so what code cannot verify is marked "unchecked".'
NOTHING_MORE = "The summarizer sent for more evidence, and none was found."
NOT_REACHED = Gap.general("The run ended before it came to this section.")


def execute(context: RunContext, build_crew: BuildCrew) -> Run:
    """Do what is left of a run, and store its report. The caller holds the run's lock."""
    stored, tell = context.stored, context.dispatcher.listener
    state = RunState(context.settings.send_backs)
    draft: CheckedDraft | None = None

    def work() -> None:
        nonlocal context, state, draft
        first_crew.kickoff()
        if chosen := chosen_report(context):
            context = context.with_report(chosen)
            stored.begin(stored.request)
            build_crew(context, state).kickoff()
        while following := next_round(context, state):
            state = following
            build_crew(context, state).kickoff()
        draft = _final_draft(context, state)  # Here, Ctrl-C can cut its audit short.

    with isolate_crewai():
        # A model that cannot be used is refused here, before anything is stored.
        first_crew = build_crew(context, state)
        request = context.memory.annotate(stored.request)
        stored.begin(replace(request, orchestration=context.orchestration))
        tell(RunStarted(None, stored.id))
        if context.question:
            context.dispatcher.serve(work)

    final = draft or _final_draft(context, state)
    is_unchecked = bool(final.unchecked) or any(part.unchecked for part in final.sections)
    is_resumable = context.steps.has_unfinished or is_unchecked
    run = stored.end(final, is_resumable, context.meter.seconds)
    if context.meter.stopped == INTERRUPTED:
        tell(Notice(None, f"\n{INTERRUPTED} {run.closing()}"))
        raise KeyboardInterrupt
    try:
        context.memory.remember_answer(final.draft, Ledger(final.evidence), context.request)
    except FinanceCrewError as error:  # The report is worth more than the memory of it.
        tell(Notice(None, f"This run was not remembered. {error}"))
    tell(RunFinished(None, run.id, run.report.status))
    return run


def _final_draft(context: RunContext, state: RunState) -> CheckedDraft:
    """The last draft, checked and audited against all of the evidence, whatever the YAML says."""
    if context.report:
        return _final_sections(context, state)
    steps = context.steps.so_far(state)
    ledger = Ledger(
        Entries(notes=context.stored.request.notes),
        builtin.remarks(context),
        *(step.evidence for step in steps),
        _service_problems(steps),
        Entries(gaps=tuple(_shortfalls(context, state))),
    )
    writing = [step for step in steps if step.task in context.config.writing]
    drafts = [step for step in writing if prompts.without_need(step.output)]
    text, last_round = "", state.round
    if drafts:
        text = ledger.recite(prompts.without_need(drafts[-1].output), drafts[-1].evidence)
        last_round = drafts[-1].round
    is_builtin = not drafts or drafts[-1].model == BUILTIN
    text = text if is_builtin else with_whole_spans(text, ledger)
    final = context.verified(text, ledger, is_builtin)
    text, unchecked = final.draft, final.unchecked
    removed = final.removed + sum(step.removed for step in writing if step.round == last_round)
    # With its every figure cut, what is left of a draft is padding.
    is_usable = text and (not removed or CITATION.search(text) or re.search(r"\d", text))
    if not is_usable and not context.meter.stopped:
        text, unchecked = _builtin_draft(context, ledger, BUILTIN_WROTE), ()
    elif is_usable and not is_builtin:
        if drafts[-1].lost_opening:
            text = f"{_builtin_draft(context, ledger, BUILTIN_OPENED)}\n\n{text}".strip()
        if not prompts.read_need(drafts[-1].output):
            ledger = _with_dead_ends_as_notes(context, ledger, steps)
    if unchecked:
        _note_audit_failure(context, ledger)
    title = short_title(context.stored.request.heading.question, text, ledger)
    models = _models_used(context, steps)
    return CheckedDraft(text, ledger.entries(), removed, models, unchecked, title)


def _final_sections(context: RunContext, state: RunState) -> CheckedDraft:
    """A standard report: each section checked against its own evidence, and the summary."""
    steps, asked = context.steps.so_far(state), context.report_request
    sections, removed = [], sum(step.removed for step in steps)
    for name, section in sections_of(context):
        step = context.steps.get(state.round, name)
        ledger = Ledger(step.evidence if step else Entries(gaps=(NOT_REACHED,)))
        draft = _verified(context, step, ledger)
        removed += draft.removed
        text = draft.draft or lead(context, section, ledger)
        title = context.in_words(section.title)
        sections.append(SectionDraft(title, text, ledger.entries(), draft.unchecked))
    found, title = joined_ledger(steps).entries(), context.in_words(context.definition.spec.title)
    reading = Note(f"Read as {describe_request(asked)}.", is_reading=True)
    notes = (*context.stored.request.notes, *[reading] * (context.question != title))
    ledger = Ledger(
        Entries(found.figures, found.passages, asked.gaps, found.companies + asked.companies),
        Entries(gaps=tuple(_shortfalls(context, state)), notes=notes),
        _service_problems(steps),
    )
    summary = _verified(context, context.steps.get(state.round, context.config.writing[-1]), ledger)
    if summary.unchecked or any(section.unchecked for section in sections):
        _note_audit_failure(context, ledger)
    return replace(
        summary,
        evidence=ledger.entries(),
        removed=removed + summary.removed,
        models=_models_used(context, steps),
        title=title,
        sections=tuple(sections),
    )


def _verified(context: RunContext, step: Step | None, ledger: Ledger) -> CheckedDraft:
    """A model's part of a report, checked. It is empty if no cited claim is left in it."""
    if not (step and step.output):
        return CheckedDraft("", Entries(), 0, ())
    text = with_whole_spans(ledger.recite(step.output, step.evidence), ledger)
    final = context.verified(text, ledger)
    has_claims = re.search(r"\d", final.draft)  # A citation, or a typed number that was checked.
    return final if has_claims else replace(final, draft="", unchecked=())


def _note_audit_failure(context: RunContext, ledger: Ledger) -> None:
    if failure := context.auditor.failure:
        ledger.add_gap(Gap.general(f"{NO_AUDIT} {explain(failure)}"))


def _with_dead_ends_as_notes(context: RunContext, ledger: Ledger, steps: list[Step]) -> Ledger:
    """Turn the gaps of a model's needless look-ups into notes, which make no run partial."""
    tried = {gap for step in steps if step.model != BUILTIN for gap in step.evidence.gaps}
    dead = tried.intersection(builtin.dead_ends(context, ledger))
    lines = gap_lines(gap for gap in still_missing(ledger) if gap in dead)
    notes = tuple(Note(f"Also looked for, in vain: {line}") for line in lines)
    gaps = tuple(gap for gap in ledger.gaps if gap not in dead)
    return Ledger(replace(ledger.entries(), gaps=gaps), Entries(notes=notes))


def _builtin_draft(context: RunContext, ledger: Ledger, note: str) -> str:
    """What the built-in writer makes of the evidence, so that a model is never worse than none."""
    text = write_answer(context.request, ledger)
    text = without(text, context.find_faults(text, ledger))
    if text:
        ledger.add_note(Note(note))
    return text


def _models_used(context: RunContext, steps: list[Step]) -> tuple[str, ...]:
    called = {call.name for call in context.stored.calls() if call.kind == "model"}
    return tuple(sorted({step.model for step in steps} & {*called, BUILTIN})) or (BUILTIN,)


def _service_problems(steps: list[Step]) -> Entries:
    """Outages and stale data. They are sorted, since which task heard of one first is chance."""
    known = Ledger(*(step.services for step in steps))
    return Entries(
        gaps=tuple(sorted(known.gaps, key=str)), notes=tuple(sorted(known.notes, key=str))
    )


def _shortfalls(context: RunContext, state: RunState) -> list[Gap]:
    """Why the run as a whole did less than it set out to."""
    halt = context.meter.spent or context.meter.stopped
    if halt and context.steps.has_unfinished:
        return [Gap.general(halt)]
    if not state.evidence_request:
        return []
    before = joined_ledger(context.steps.so_far(state, tasks=()))
    after = joined_ledger(context.steps.so_far(state))
    found_more = (before.figures, before.fetched) != (after.figures, after.fetched)
    return [] if found_more else [Gap.general(NOTHING_MORE)]
