"""The kinds of task: the manager's planning or delegating, a specialist's research, the writing."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from crewai import Agent, Task
from crewai.tasks.task_output import TaskOutput
from crewai.tools.agent_tools.agent_tools import AgentTools
from pydantic import Field, SkipValidation

from finance_crew.agents import builtin, plan, prompts
from finance_crew.agents.context import RunContext
from finance_crew.agents.task import Checked, CrewTask
from finance_crew.checker.audit import marked
from finance_crew.checker.drafts import loses_opening, without
from finance_crew.evidence import Entries, Ledger, Note
from finance_crew.finance.figures import Gap
from finance_crew.models.failures import LOOPING, ReplyCut
from finance_crew.planner.reading import note_shortfalls
from finance_crew.planner.writer import write_answer
from finance_crew.reports.content import UNCHECKED
from finance_crew.reports.footnotes import gap_lines
from finance_crew.runs.events import Notice
from finance_crew.runs.records import ReportRequest, Step
from finance_crew.runs.state import RunState, joined_ledger
from finance_crew.settings import BUILTIN
from finance_crew.tools.tool import MAX_USES, ResearchTool

NO_PLAN = "The manager gave no usable plan, so the built-in planner chose the specialists."
NO_REPORT = "No report answers this question. Brief the specialists."
NOTHING_FOUND = "Nothing was found that answers this."
#: How many characters of a specialist's findings the person sees, and a delegating manager.
MAX_SHOWN, MAX_REPORTED = 3000, 1000
MAX_GAPS_SHOWN = 8


class ManagerTask(CrewTask):
    def briefing(self) -> str:
        lines = [prompts.LATEST]
        if self.run.own_reports:
            lines.append(prompts.own_reports(self.run.own_reports))
        elif self.run.is_in_documents:
            lines.append("The user's own documents have passages on this.")
        if lacking := self.state.evidence_request:
            lines.append(f"The specialists have reported once. Brief them only for this: {lacking}")
        return "\n".join(lines)


class PlanTask(ManagerTask):
    """The manager's task in a routed crew: a plan that code then follows."""

    title: ClassVar = "the plan"

    #: What the latest plan leaves for the report. Feedback may replace the plan.
    remarks: Entries = Entries()

    @classmethod
    def reply_schema(cls, context: RunContext) -> dict[str, Any]:
        return plan.plan_schema(context.config, context.reports)

    def before_work(self) -> None:
        """Nothing: the plan itself asks which company is meant."""

    def briefing(self) -> str:
        unclear = builtin.clarifying_question(self.run)
        hint = unclear and f"Unless the question or the person has settled it, ask: {unclear}"
        offered = {n: r for n, r in self.run.reports.items() if self._can_choose(n)}
        menus = [plan.planning_instructions(self.run.config), plan.report_instructions(offered)]
        lines = [*menus, hint, super().briefing()]
        return "\n".join(filter(None, lines))

    def builtin_reply(self) -> str:
        chosen = builtin.plan(self.run)
        chosen.question = builtin.clarifying_question(self.run)
        return chosen.to_text()

    def check(self, output: str) -> Checked:
        """An unreadable plan goes back once. The built-in planner's is kept in its place."""
        run, self.remarks = self.run, Entries()
        try:
            chosen = plan.read_plan(output, run.config, run.question)
        except ValueError as error:
            return Checked(self._stand_in(), correction=None if self.corrections else str(error))
        if chosen.report and self._can_choose(chosen.report):
            return Checked(plan.Plan(report=chosen.report).to_text())
        if chosen.report:
            return Checked(self._stand_in(), correction=None if self.corrections else NO_REPORT)
        if not (chosen.briefs or chosen.question or self.state.round or run.feedback):
            return Checked(self._stand_in())
        if chosen.question and chosen.question != builtin.clarifying_question(run):
            faults = run.find_faults(chosen.question, self.ledger)
            chosen.question = prompts.without_need(without(chosen.question, faults))
            if not chosen.briefs:
                reason = f"The manager needs to know: {chosen.question}"
                self.remarks = Entries(gaps=(Gap.general(reason, "unknown"),))
        return Checked(chosen.to_text())

    def evidence(self) -> Entries:
        return Ledger(self.ledger.entries(), self.remarks).entries()

    def asks_question(self) -> bool:
        return bool(plan.stored_plan(self.step).question)

    def for_review(self, step: Step) -> str:
        chosen = plan.stored_plan(step)
        if chosen.report:
            return f"The {chosen.report} report will be written."
        lines = [f"- {n}: {self.checked_for_person(brief)}" for n, brief in chosen.briefs.items()]
        order = chosen.first and f"The others wait for {chosen.first}."
        return (
            "\n".join(filter(None, [*lines, order, chosen.question])) or "No specialist is needed."
        )

    def _can_choose(self, report: str) -> bool:
        return not self.state.round and bool(self.run.read_for_report(report))

    def _stand_in(self) -> str:
        chosen = builtin.plan(self.run)
        if chosen.briefs:
            self.remarks = Entries(notes=(self.stand_in_note(NO_PLAN),))
        return chosen.to_text()


class SpecialistTask(CrewTask):
    """Research with tools, which write what they find to the task's ledger."""

    title: ClassVar = "findings"

    #: Gives its brief once the task's turn has come, or None if it is not needed.
    get_brief: SkipValidation[Callable[[], str | None] | None] = Field(None, exclude=True)
    #: Gives the task that the plan puts before all others, if any.
    get_first: SkipValidation[Callable[[], CrewTask | None] | None] = Field(None, exclude=True)
    lock: SkipValidation[Any] = Field(default_factory=threading.Lock, exclude=True)

    @property
    def first(self) -> CrewTask | None:
        return self.get_first() if self.get_first else None

    def execute_sync(self, *args: Any, **kwargs: Any) -> TaskOutput:
        """It works once, for whoever asks first: the crew, or a task that needs its findings."""
        with self.lock:
            return self.output or super().execute_sync(*args, **kwargs)

    def sources(self) -> list[str]:
        first = self.first
        return [*super().sources(), *([first.name] if first and first is not self else [])]

    def wait_for_sources(self) -> None:
        if self.first is self:
            self.earlier = []  # Those wait for it, so it must not hold its pause for theirs.
        elif first := self.first:
            first.execute_sync(first.agent)  # The crew may not have come to it yet.
        super().wait_for_sources()

    def visible_steps(self) -> list[Step]:
        """Earlier rounds, the tasks that it waits for, and its own earlier turns."""
        steps = self.run.steps.so_far(self.state, [*self.sources(), self.name])
        own_key = self.state.round, self.name
        return [s for s in steps if (s.round, s.task) != own_key or s.turn < self.turn]

    def is_wanted(self) -> bool:
        if self.get_brief:
            self.brief = self.get_brief()
        return self.brief is not None

    def before_work(self) -> None:
        super().before_work()
        is_model = not self.run.is_builtin(self.name)
        self.tool_context.adds_latest = is_model and not self.run.names_period

    def briefing(self) -> str:
        lines = [f"The manager's brief: {self.brief}" if self.brief else ""]
        if self._tools():
            lines += [prompts.LATEST, prompts.own_reports(self.run.own_reports)]
        is_sent_back = bool(self.state.evidence_request)
        has_waited = self.first is not None and self.first is not self
        if self.spec.guardrail or not self._tools() or is_sent_back or has_waited:
            room = self.room // 2 if self._tools() else self.room
            so_far = prompts.evidence(self.ledger, room, newest_first=is_sent_back)
            lines += [prompts.citing(), f"Evidence so far:\n{so_far}"]
        return "\n\n".join(filter(None, lines))

    def builtin_reply(self) -> list[builtin.ToolCall]:
        # After feedback, it starts afresh.
        self.tool_context.ledger = joined_ledger(self.visible_steps())
        return builtin.tool_calls(self.run, self._tools(), self.ledger)

    def check(self, output: str) -> Checked:
        """Small models skip their tools, or pick the wrong ones. Then code does the look-ups."""
        if not (self.state.evidence_request or self.step):
            if self.tool_context.has_answered:
                self._add_missed_lookups()
            else:
                self._look_up_in_its_place()
        return super().check(output)

    def handle_failure(self, error: Exception) -> None:
        """A model that goes on calling tools, or writing, has not failed if tools can answer."""
        if isinstance(error, ReplyCut):
            self.run.dispatcher.emit(Notice(self.name, str(error)))
            self.guard("")
        elif str(error) == LOOPING and self.tool_context.has_answered:
            self.guard("")
        else:
            super().handle_failure(error)

    def evidence(self) -> Entries:
        entries = self.ledger.entries()
        return replace(entries, gaps=self.tool_context.standing_gaps(self.run.asked))

    def for_review(self, step: Step) -> str:
        words = "" if self.run.is_builtin(self.name) else super().for_review(step)
        return f"{words}\n{self.findings(MAX_SHOWN)}".strip()

    def findings(self, limit: int) -> str:
        """What it added to the evidence that it was given, in at most `limit` characters."""
        own = self.step.evidence if self.step else Entries()
        given = joined_ledger(self.visible_steps()).entries()
        found = Entries(
            own.figures[len(given.figures) :],
            own.passages[len(given.passages) :],
            own.gaps[len(given.gaps) :],
            own.companies,
            own.notes[len(given.notes) :],
            own.tables[len(given.tables) :],
        )
        return prompts.findings(found, limit)

    def _look_up_in_its_place(self) -> None:
        tools = self._tools()
        for name, arguments in builtin.tool_calls(self.run, tools, self.ledger):
            note = f"{self.name} called no tool, so the built-in planner's look-ups were used."
            self.ledger.add_note(self.stand_in_note(note))
            self.tool_context.forget_mistakes()
            tools[name].run(**arguments)

    def _add_missed_lookups(self) -> None:
        """Do the look-ups that the model missed. Their gaps are dropped: it may have been right."""
        tools, before = self._tools(), self.ledger.entries()
        for name, arguments in builtin.missed_calls(self.run, self.name, self.ledger):
            tools[name].run(**arguments)
        after = self.ledger.entries()
        if (after.figures, after.passages) == (before.figures, before.passages):
            self.tool_context.ledger = Ledger(before)
            return
        note = Note(f"The built-in planner added look-ups that {self.name} had missed.")
        self.tool_context.ledger = Ledger(replace(after, gaps=before.gaps), Entries(notes=(note,)))

    def _tools(self) -> dict[str, ResearchTool]:
        assert self.agent
        return {t.name: t for t in self.agent.tools or () if isinstance(t, ResearchTool)}


class Coworker(Agent):
    """Stands for a specialist, so that delegated work is checked and stored like any other."""

    work: SkipValidation[Callable[[str], str]] = Field(exclude=True, repr=False)

    def execute_task(self, task: Task, context: str | None = None, tools: Any = None) -> str:
        return self.work(f"{task.description} {context or ''}".strip())


class DelegatingTask(ManagerTask):
    """The manager's task in a delegated crew: it hands out work with CrewAI's own tools."""

    title: ClassVar = "the work handed out"

    new_specialist: SkipValidation[Callable[[str], SpecialistTask]] = Field(exclude=True)
    turns: SkipValidation[Counter[str]] = Field(default_factory=Counter, exclude=True)
    lock: SkipValidation[Any] = Field(default_factory=threading.Lock, exclude=True)

    def hire_coworkers(self) -> list[Coworker]:
        """Give the manager its coworkers, and its tools to reach them."""
        coworkers = []
        for name, role in self._roles().items():
            self.new_specialist(name)  # A model that cannot be used is refused before any is paid.
            coworker = Coworker(
                role=role,
                goal=role,
                backstory=role,
                llm=builtin.BuiltinLLM(model=BUILTIN),  # Required, and never called.
                work=lambda brief, name=name: self._delegate(name, brief),
            )
            coworkers.append(coworker)
        self.tools = AgentTools(agents=coworkers).tools()
        if self.run.review.is_on:
            for tool in self.tools:
                tool.max_usage_count = MAX_USES  # They then run in turn, so pauses have an order.
        self.expected_output = "One line on who did what. Their findings are saved for the writer."
        if self.step:  # Whatever it delegates now comes on top of what is stored.
            self.turns.update(step.task for step in self._delegated_steps())
        return coworkers

    def briefing(self) -> str:
        menu = plan.delegating_instructions(self.run.config, self._roles())
        return f"{menu}\n{super().briefing()}".strip()

    def builtin_reply(self) -> list[builtin.ToolCall]:
        roles = self._roles()
        return [
            ("delegate_work_to_coworker", {"coworker": roles[name], "task": brief, "context": ""})
            for name, brief in builtin.plan(self.run).briefs.items()
        ]

    def dependencies(self) -> list[Step]:
        return self.run.steps.so_far(self.state, self.run.config.specialists)

    def check(self, output: str) -> Checked:
        """A manager may answer from memory without asking anyone. Then code delegates."""
        if not (self.turns or self.state.evidence_request):
            for name, brief in builtin.plan(self.run).briefs.items():
                self.ledger.add_note(self.stand_in_note(NO_PLAN))
                self._delegate(name, brief)
        return Checked(output)

    def for_review(self, step: Step) -> str:
        steps = self._delegated_steps()
        lines = [f"- {s.task}: {self.checked_for_person(s.brief or '')}" for s in steps]
        return "\n".join(lines) or "No specialist was needed."

    def _roles(self) -> dict[str, str]:
        """By task, the name under which it is delegated: its agent's role, made unique."""
        config = self.run.config
        roles = {name: self.run.fill(config.agent_of(name).role) for name in config.specialists}
        counts = Counter(roles.values())
        return {n: f"{role} for {n}" if counts[role] > 1 else role for n, role in roles.items()}

    def _delegated_steps(self) -> list[Step]:
        return [step for step in self.dependencies() if step.round == self.state.round]

    def _delegate(self, name: str, brief: str) -> str:
        call_log = self.tool_context.call_log
        assert call_log
        with self.lock:
            task = self.new_specialist(name)
            task.brief, task.turn = brief, self.turns[name]
            self.turns[name] += 1
        with call_log.call("tool", "delegate", {"task": name, "brief": brief}) as call:
            words = task.execute_sync(task.agent).raw
            call.reply = reply = f"{words}\n{task.findings(MAX_REPORTED)}"
            call.status = "ok" if task.step and self.run.steps.is_finished(task.step) else "failed"
        return reply


class WritingTask(CrewTask):
    """The summarizer's task, or one that follows it."""

    title: ClassVar = "the checked draft"

    #: Says what of the evidence did not fit its prompt.
    left_out: SkipValidation[Note | None] = None

    def visible_steps(self) -> list[Step]:
        order = self.run.config.order
        return self.run.steps.so_far(self.state, order[: order.index(self.name)])

    def is_wanted(self) -> bool:
        """A model that has failed the manager would only fail again, with nothing to write on."""
        if chosen_report(self.run):
            return False
        has_evidence = bool(self.ledger.figures or self.ledger.passages)
        return has_evidence or all(gap.kind != "failed" for gap in self.ledger.gaps)

    def before_work(self) -> None:
        """The person's last chance to steer or to stop, before the writing is paid for."""
        is_first = self.name == self.run.config.writing[0] and self.state.round == 0
        if not (self.human_input and is_first) or self.run.meter.spent:
            return
        while feedback := self.run.review.ask(self.name, self._evidence_summary()):
            if self.record_feedback(feedback):
                return

    def briefing(self) -> str:
        rules = [prompts.citing(bool(self.ledger.passages)), prompts.LATEST]
        if self.state.send_backs_left or self.run.feedback:
            rules.append(prompts.SENDING_BACK)
        evidence = prompts.evidence(self.ledger, self.room, bool(self.state.evidence_request))
        if not self.run.is_builtin(self.name):
            self.left_out = prompts.left_out(self.ledger, evidence)
        own = (step for step in self.visible_steps() if step.task == self.name)
        # CrewAI itself shows the latest correction.
        corrections = [*(text for step in own for text in step.corrections), *self.sent_back[:-1]]
        parts = [
            prompts.last_answer(self.run.stored.last_answer()),
            prompts.earlier_faults(corrections),
            " ".join(rules),
            f"Evidence:\n{evidence or 'None.'}",
        ]
        return "\n\n".join(filter(None, parts))

    def evidence(self) -> Entries:
        entries = self.ledger.entries()
        return replace(entries, notes=(*entries.notes, *filter(None, [self.left_out])))

    def builtin_reply(self) -> str:
        run, steps = self.run, self.run.steps.so_far(self.state)
        research = [step for step in steps if step.task in run.config.specialists]
        worked = research or [step for step in steps if step.task == run.config.plan]
        if any(run.request_changed(since=step.heard) for step in worked):
            return prompts.with_need("", prompts.START_OVER)
        note_shortfalls(run.question, run.request, self.ledger)
        return write_answer(run.request, self.ledger) or NOTHING_FOUND

    def audit(self, checked: Checked) -> Checked:
        """Audit a model's draft, unless the next round will replace it."""
        need = prompts.read_need(checked.text)
        is_replaced = need and self.state.send_backs_left
        if self.run.is_builtin(self.name) or not self.spec.guardrail or is_replaced:
            return checked
        draft = prompts.without_need(checked.text)
        if not (faults := self.run.audit(draft, self.ledger).faults):
            return checked
        text = prompts.with_need(without(draft, faults), need)
        correction = prompts.corrections(draft, faults, self.ledger)
        lost_opening = checked.lost_opening or loses_opening(draft, faults)
        return Checked(text, checked.removed + len(faults), correction, lost_opening)

    def for_review(self, step: Step) -> str:
        if self.run.is_builtin(self.name):
            return super().for_review(step)
        draft = self.run.verified(prompts.without_need(step.output), self.ledger)
        text = marked(draft.draft, draft.unchecked, UNCHECKED)
        return prompts.for_person(text, self.ledger, step.removed + draft.removed)

    def pauses(self) -> bool:
        """It pauses, unless the next round is about to replace its draft."""
        is_last = self.name == self.run.config.writing[-1]
        return self.human_input is True and not (is_last and next_round(self.run, self.state))

    def _evidence_summary(self) -> str:
        assert self.agent
        ledger = self.ledger
        gaps = gap_lines([*builtin.remarks(self.run).gaps, *ledger.gaps])
        lines = [
            f"{self.agent.role}: about to write",
            f"Companies: {len(ledger.companies)}. Figures: {len(ledger.figures)}. "
            f"Passages: {len(ledger.passages)}. Gaps: {len(gaps)}.",
        ]
        return "\n".join([*lines, *(f"- {gap}" for gap in gaps[:MAX_GAPS_SHOWN])])


def chosen_report(context: RunContext) -> ReportRequest | None:
    """The standard report that the manager's plan has chosen, if it is yet to be begun."""
    chosen = plan.stored_plan(context.steps.get(0, context.config.plan)).report
    return None if context.report else context.read_for_report(chosen)


def next_round(context: RunContext, state: RunState) -> RunState | None:
    """The round that the last draft asks for, if it may. Feedback on the draft always lets it."""
    draft = context.steps.get(state.round, context.config.writing[-1])
    if not draft or not context.steps.is_finished(draft):
        return None
    need = prompts.read_need(draft.output)
    if need == prompts.START_OVER and context.is_builtin(draft.task):
        return state.started_over()
    had_feedback = context.steps.had_feedback(draft)
    if need and (state.send_backs_left or had_feedback):
        return state.sent_back(need, follows_feedback=had_feedback)
    return None
