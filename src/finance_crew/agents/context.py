"""`RunContext`: everything that a run's tasks need and that stays the same from round to round."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from finance_crew.agents.auditor import AUDIT, Audit, Auditor
from finance_crew.agents.config import CrewConfig, CrewOptions, fill
from finance_crew.agents.llm import MeteredLLM, metered_llm
from finance_crew.agents.training import read_training
from finance_crew.checker.drafts import Fault, check_draft, without
from finance_crew.documents.knowledge import has_relevant, reports_named
from finance_crew.documents.table_figures import TableReader
from finance_crew.errors import FinanceCrewError
from finance_crew.evidence import Ledger
from finance_crew.market.market import Market
from finance_crew.memory.recall import RunMemory
from finance_crew.models.providers import model_name
from finance_crew.planner.calls import RequestHistory, ToolCall
from finance_crew.planner.table_calls import TOOL, table_calls
from finance_crew.reports.definition import Definition, find_report, load_reports
from finance_crew.runs.budget import Budget, Meter, report_budget
from finance_crew.runs.events import Dispatcher, Listener, Review, Reviewer, ignore
from finance_crew.runs.records import CheckedDraft, ReportRequest
from finance_crew.runs.report_questions import read_report_question, report_asked_for
from finance_crew.runs.report_requests import in_words
from finance_crew.runs.state import StepLog
from finance_crew.runs.store import CallLog, StoredRun
from finance_crew.settings import BUILTIN, Settings
from finance_crew.text.question import Request


@dataclass(frozen=True)
class RunContext:
    stored: StoredRun
    settings: Settings
    config: CrewConfig
    options: CrewOptions
    #: Standing instructions from `crewai train`, by agent's role.
    training: dict[str, list[str]]
    #: The limits that the user set, without the defaults.
    budget: Budget
    meter: Meter
    market: Market
    memory: RunMemory
    steps: StepLog
    dispatcher: Dispatcher
    review: Review
    requests: RequestHistory
    #: What memory has to tell the agents about the question.
    recalled: list[str]
    reports: Mapping[str, Definition]
    #: The standard report that is being written, if one is.
    report: Definition | None = None

    @classmethod
    def open(
        cls,
        stored: StoredRun,
        settings: Settings,
        *,
        budget: Budget | None = None,
        listener: Listener = ignore,
        reviewer: Reviewer | None = None,
        config: CrewConfig | None = None,
    ) -> "RunContext":
        """Read the YAML, unless `config` stands in for it, and open the stores."""
        # A crew that a program has edited does its own tasks, and no standard report's.
        reports = {} if config else load_reports(settings.config)
        config = config or CrewConfig.load(settings.config)
        options = CrewOptions.load(settings.config)
        training = read_training()
        budget = (budget or Budget()).over(options.budget)
        meter = Meter(budget)
        dispatcher = Dispatcher(listener, meter)
        market = Market(settings, stored.request.heading.as_of)
        memory = RunMemory(stored.request, settings)
        requests = RequestHistory(memory.question, market, memory.last_topic)
        context = cls(
            stored=stored,
            settings=settings,
            config=config,
            options=options,
            training=training,
            budget=budget,
            meter=meter,
            market=market,
            memory=memory,
            steps=StepLog(stored, config.order),
            dispatcher=dispatcher,
            review=Review(reviewer, dispatcher, meter),
            requests=requests,
            recalled=memory.recall(requests.after(())) if memory.question else [],
            reports=reports,
        )
        asked = stored.request.report or context._report_asked_for()
        return context.with_report(asked) if asked else context

    def with_report(self, asked: ReportRequest) -> "RunContext":
        """The same run, with the tasks and the default budget of a standard report."""
        report = find_report(self.reports, asked.name)
        config = self.config.for_report(report, self.settings.config)
        self.meter.set_limits(self.budget.over(report_budget(len(config.writing))))
        self.stored.request = replace(self.stored.request, report=asked)
        return replace(self, report=report, config=config, steps=StepLog(self.stored, config.order))

    def read_for_report(self, name: str | None) -> ReportRequest | None:
        """What the question gives the report that the manager chose, if that can answer it."""
        if self.feedback or not (report := self.reports.get((name or "").lower())):
            return None
        return read_report_question(self.question, report, self.market, self.memory.last_topic)

    def _report_asked_for(self) -> ReportRequest | None:
        """The report that a new question asks for, unless a planner can use more of its words."""
        if self.stored.request.turns is not None:
            return None
        asked = report_asked_for(self.question, self.reports, self.market, self.memory.last_topic)
        if not (asked and asked.gaps):
            return asked
        if self.orchestration == "routed" and not self.is_builtin(self.first_task):
            return None  # The manager may yet choose it.
        is_beyond = self.request.not_understood or self.request.unexplained
        return asked if is_beyond and not self.request.tools else None

    @property
    def definition(self) -> Definition:
        """`report`, for code that runs only in a standard report."""
        assert self.report
        return self.report

    @property
    def report_request(self) -> ReportRequest:
        assert self.stored.request.report
        return self.stored.request.report

    def in_words(self, template: str) -> str:
        """A title or a brief of the report, with its placeholders filled in."""
        return in_words(template, self.definition, self.report_request, self.market)

    @property
    def question(self) -> str:
        """What was asked, less any preference that was stated with it."""
        return self.memory.question

    @property
    def feedback(self) -> Sequence[str]:
        """All that the person has said at the pauses, in order."""
        return [said.text for said in self.steps.feedback]

    @property
    def asked(self) -> str:
        """The person's own words: the question and all feedback."""
        return " ".join([self.question, *self.feedback])

    @property
    def request(self) -> Request:
        """The question as the built-in planner reads it, changed as the person has asked."""
        if self.report:
            return Request(list(self.report_request.companies))
        request = self.requests.after(self.feedback)
        # Tables answer all of a question or none of it, so nothing else is left to look up.
        return Request(request.companies) if self.table_calls else request

    @property
    def table_calls(self) -> list[ToolCall]:
        """The built-in planner's look-ups in printed tables, unless the question has changed."""
        is_planned = self.question and self.is_builtin(self.first_task)
        return self._table_calls if is_planned and not self.request_changed(since=0) else []

    @cached_property
    def _table_calls(self) -> list[ToolCall]:
        held = (self.config.agent_of(task).tools for task in self.config.specialists)
        if not any(TOOL in tools for tools in held):
            return []
        reader = TableReader(self.settings, self.market)
        return table_calls(self.question, self.requests.after(()), reader)

    def request_changed(self, since: int, until: int | None = None) -> bool:
        """Whether the request differs between these counts of feedback."""
        feedback = self.feedback
        return self.requests.after(feedback[:since]) is not self.requests.after(feedback[:until])

    @property
    def names_period(self) -> bool:
        """Whether the person may have said which period they mean. Any year counts."""
        has_year = re.search(r"\d\d", self.asked)
        return bool(has_year) or any(timeframe.last for timeframe in self.request.timeframes)

    @property
    def first_task(self) -> str:
        """The task that first reads the question. A sequential crew has no manager."""
        return self.config.order[1 if self.orchestration == "sequential" else 0]

    @property
    def orchestration(self) -> str:
        """A resumed run keeps the one that it began with."""
        return self.stored.request.orchestration or self.options.orchestration

    @cached_property
    def is_in_documents(self) -> bool:
        """Whether the user's own documents have something to say about the question."""
        return has_relevant(self.settings, self.question)

    @cached_property
    def own_reports(self) -> list[str]:
        """The user's files that are reports of a company in the question."""
        try:
            return reports_named(self.settings, self.question)
        except FinanceCrewError:
            return []  # A tool that reads them will meet the same error, and report it.

    def model(self, task: str) -> str:
        return model_name(self.config.agent_of(task), self.settings, self.stored.request.model)

    def is_builtin(self, task: str) -> bool:
        return self.model(task) == BUILTIN

    def fill(self, template: str) -> str:
        """A text of the YAML with its placeholders filled in. With no question, they stay."""
        today = self.market.as_of or self.stored.request.heading.written
        values = {"question": self.question, "today": str(today)}
        return fill(template, values) if self.question else template

    def find_faults(self, draft: str, ledger: Ledger) -> list[Fault]:
        """The draft's unsupported claims. A threshold that the person named is no claim."""
        return check_draft(draft, ledger, self.asked)

    def audit(self, draft: str, ledger: Ledger) -> Audit:
        """Have a model's draft audited, once `find_faults` finds nothing more in it."""
        return self.auditor.audit(draft, ledger, self.question)

    def verified(self, draft: str, ledger: Ledger, is_builtin: bool = False) -> CheckedDraft:
        """What a person may read of a draft: all that neither code nor the audit strikes."""
        faults = self.find_faults(draft, ledger)
        draft = without(draft, faults)
        audit = Audit() if is_builtin else self.audit(draft, ledger)
        removed = len(faults) + len(audit.faults)
        draft = without(draft, audit.faults)
        return CheckedDraft(draft, ledger.entries(), removed, (), audit.unchecked)

    @cached_property
    def auditor(self) -> Auditor:
        writers = [task for task in self.config.writing if not self.is_builtin(task)]
        spec = self.config.auditor_of((writers or self.config.writing)[-1])
        name = model_name(spec, self.settings, self.stored.request.model)

        def new_llm() -> MeteredLLM:
            if name == BUILTIN:
                raise FinanceCrewError("The auditor has no model. Set its `llm` in agents.yaml.")
            call_log = CallLog(self.stored, self.meter, AUDIT)
            return metered_llm(name, spec, self.settings, self.options, self.budget, call_log)

        prompt = self.fill(f"You are {spec.role}. {spec.goal}\n{spec.backstory}")
        return Auditor(prompt, new_llm, self.stored)
