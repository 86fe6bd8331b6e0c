"""The crew of a standard report. Code does each section's look-ups, and the summarizer writes."""

from dataclasses import replace
from typing import ClassVar

from pydantic import Field, SkipValidation

from finance_crew.agents import prompts
from finance_crew.agents.context import RunContext
from finance_crew.agents.strategies import TaskFactory
from finance_crew.agents.task import Checked, CrewTask
from finance_crew.agents.tasks import WritingTask
from finance_crew.checker.drafts import without
from finance_crew.evidence import Entries, Ledger, Note
from finance_crew.planner.leads import write_lead
from finance_crew.reports.definition import LookupSpec, SectionSpec, fill_arguments
from finance_crew.reports.footnotes import gap_lines
from finance_crew.runs.events import Notice
from finance_crew.runs.records import Step
from finance_crew.runs.report_questions import amended_request
from finance_crew.runs.report_requests import argument_values
from finance_crew.tools.tool import ToolContext

SUMMARY = "Say what matters most in these sections."
NOT_UNDERSTOOD = (
    'The report cannot do that. It takes a change of its companies or period, such as "add Costco" '
    'or "use FY2023".'
)
#: A model that has failed so many sections is not asked for the rest, until the run is resumed.
MAX_FAILURES = 2


class ReportTask(WritingTask):
    """A part of a standard report. It cannot send for more evidence, and may need no model."""

    def needs_model(self) -> bool:
        return not self.run.is_builtin(self.name) and bool(
            self.ledger.figures or self.ledger.passages
        )

    def _begin(self) -> bool:
        if not super()._begin():
            return False
        steps = self.run.steps
        failures = sum(not steps.is_finished(step) for step in steps.so_far(self.state))
        if not self.needs_model():
            self._store(self._new_step(Checked(""), "accepted"))
            return False
        if failures >= MAX_FAILURES:
            steps.add(self._new_step(Checked(""), "accepted"), finished=False)
            return False
        return True

    def is_wanted(self) -> bool:
        return True

    def sources(self) -> list[str]:
        return []

    def check(self, output: str) -> Checked:
        return super().check(prompts.without_need(output))

    def pauses(self) -> bool:
        return self.human_input is True

    def evidence_prompt(self) -> str:
        rules = prompts.citing(bool(self.ledger.passages))
        return f"{rules}\n\nEvidence:\n{prompts.evidence(self.ledger, self.room)}"


class SectionTask(ReportTask):
    """One section. It sees no other's evidence."""

    title: ClassVar = "a checked section"

    section: SkipValidation[SectionSpec] = Field(exclude=True)

    def visible_steps(self) -> list[Step]:
        return []

    def before_work(self) -> None:
        run = self.run
        if all(step.task == run.config.plan for step in run.steps.so_far(self.state)):
            self._review_request()
        if run.report_request.is_void:
            return
        run.dispatcher.emit(Notice(self.name, run.in_words(self.section.title)))
        for lookup in filter(self._suits, self.section.lookups):
            self.tool_context.ledger = Ledger(self.ledger.entries(), self._look_up(lookup))

    def needs_model(self) -> bool:
        return bool(self.section.brief) and super().needs_model()

    def briefing(self) -> str:
        title, brief = map(self.run.in_words, (self.section.title, self.section.brief or ""))
        return f'The section "{title}": {brief}\n\n{self.evidence_prompt()}'

    def _review_request(self) -> None:
        """The plan's pause, at which the person may change the companies or the period."""
        run, stored = self.run, self.run.stored
        while run.config.tasks[run.config.plan].human_input and (
            feedback := run.review.ask(run.config.plan, self._plan())
        ):
            if asked := amended_request(run.report_request, run.definition, feedback, run.market):
                told = Note(f'The report was changed by your feedback: "{feedback}"')
                notes = (*stored.request.notes, told)
                stored.begin(replace(stored.request, report=asked, notes=notes))
            else:
                run.dispatcher.emit(Notice(self.name, NOT_UNDERSTOOD))

    def _plan(self) -> str:
        run, asked, spec = self.run, self.run.report_request, self.run.definition.spec
        lines = {
            "Companies": "; ".join(map(str, asked.companies)),
            "Period": spec.uses("period") and (asked.period or spec.period),
            "Since": asked.since,
            "Sections": "; ".join(run.in_words(each.title) for each in spec.sections),
            "Not found": " ".join(gap_lines(asked.gaps)),
        }
        listed = [f"{name}: {words}" for name, words in lines.items() if words]
        return prompts.listed(f"The {asked.name} report: the plan", listed)

    def _suits(self, lookup: LookupSpec) -> bool:
        companies = self.run.report_request.companies
        if not (lookup.only_for and companies):
            return True
        return (self.run.market.business(companies[0]) or "other") in lookup.only_for

    def _look_up(self, lookup: LookupSpec) -> Entries:
        """What one call finds. A refused argument is a gap, like any other failure."""
        run, own = self.run, self.tool_context
        context = ToolContext(
            run.settings, run.market, emit=own.emit, call_log=own.call_log, verbose=own.verbose
        )
        values = argument_values(run.definition, run.report_request, run.market)
        run.config.tools[lookup.tool](tool_context=context).run(**fill_arguments(lookup, values))
        found, gaps = context.ledger.entries(), context.standing_gaps(run.question)
        assumes = any(figure.assumed_by for figure in found.figures)
        if assumes and not any(figure.is_projected for figure in found.figures):
            # Assumptions that led to no value would only fill a page.
            found, gaps = Entries(), tuple(gap for gap in gaps if not gap.incidental)
        if lookup.optional or self.section.optional:
            gaps = tuple(replace(gap, incidental=True) for gap in gaps)
        return replace(found, gaps=gaps)


class SummaryTask(ReportTask):
    """What stands above the sections. Only a model writes it."""

    title: ClassVar = "the checked summary"

    def before_work(self) -> None:
        """Nothing: the sections have been shown."""

    def needs_model(self) -> bool:
        return len(self._written()) > 1 and super().needs_model()

    def briefing(self) -> str:
        brief = self.run.in_words(self.run.definition.spec.summary or SUMMARY)
        return (
            f"{brief}\n\n{prompts.notes(self._written(), self.ledger)}\n\n{self.evidence_prompt()}"
        )

    def _written(self) -> list[Step]:
        return [
            step
            for step in self.visible_steps()
            if step.output and step.task != self.run.config.plan
        ]


def report_tasks(context: RunContext, new_task: TaskFactory) -> list[CrewTask]:
    sections = [new_task(SectionTask, name, section=each) for name, each in sections_of(context)]
    return [*sections, new_task(SummaryTask, context.config.writing[-1])]


def sections_of(context: RunContext) -> list[tuple[str, SectionSpec]]:
    """Each section with the name of its task."""
    return list(zip(context.config.writing, context.definition.spec.sections, strict=False))


def lead(context: RunContext, section: SectionSpec, ledger: Ledger) -> str:
    """What a section says when no model writes it. It is checked like any other draft."""
    text = write_lead(section.lead, context.report_request.companies, ledger)
    return without(text, context.find_faults(text, ledger))
