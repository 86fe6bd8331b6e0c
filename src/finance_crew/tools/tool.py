"""What every tool has in common, and what one task's tools share."""

import json
import re
import textwrap
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Annotated, Any

from crewai.tools import BaseTool
from pydantic import BaseModel, BeforeValidator, Field, SkipValidation, ValidationError

from finance_crew.documents.knowledge import reports_named
from finance_crew.errors import FinanceCrewError, Unavailable, UnknownCompany, UsageError, unknown
from finance_crew.evidence import Excerpt, Ledger, Note, Passage, RecordTable, parts_of
from finance_crew.finance.figures import Figure, Gap
from finance_crew.finance.periods import Timeframe
from finance_crew.market.company_index import Company
from finance_crew.market.market import Market
from finance_crew.redaction import redact, scrubbed
from finance_crew.reports.content import Content
from finance_crew.reports.evidence_prompt import digest
from finance_crew.reports.footnotes import Sources, caveats
from finance_crew.reports.report import Heading, lay_out
from finance_crew.runs.events import Listener, Notice, ToolCalled, ignore
from finance_crew.runs.store import CallLog
from finance_crew.settings import BUILTIN, Settings
from finance_crew.text.arguments import read_period

#: About 800 tokens, so that several answers and every tool's schema fit a window of 8,000.
#: A model with more room gets more.
MAX_ANSWER = 2000
#: How often one task may use one tool.
MAX_USES = 50
REPEATED = "You have made this call already, and its answer is above. Do not repeat it."


#: A plain string is for the model alone.
Finding = Figure | Gap | Passage | RecordTable | Excerpt | Company | Note | str


@dataclass(frozen=True, slots=True)
class Mistake:
    """Something wrong in a model's call, which reaches the reader only if it is left so."""

    #: How many requests the model had had by then. It cannot correct what it has not yet seen.
    model_calls: int
    #: The name that fitted no company, or None where an argument was refused.
    name: str | None = None
    is_corrected: bool = False


@dataclass
class ToolContext:
    """What one task's tools share: the services, the ledger, and what has been called so far."""

    settings: Settings
    market: Market
    ledger: Ledger = field(default_factory=Ledger)
    emit: Listener = ignore
    #: None outside a run, where calls are neither budgeted nor stored.
    call_log: CallLog | None = None
    #: Whether a call for a past period gets the latest too, since the question named none.
    adds_latest: bool = False
    #: Whether the listener is told what each tool answered.
    verbose: bool = False
    #: Whether a model chooses the calls, so that a name in one may be its own idea.
    is_models: bool = False
    #: The person's own words: the question and any feedback.
    asked: str = ""
    #: The most characters in one answer.
    max_answer: int = MAX_ANSWER
    #: By passage, the text that follows it in its document.
    sequels: dict[Passage, Iterator[Passage]] = field(default_factory=dict)
    has_answered: bool = False
    _answered_calls: set[str] = field(default_factory=set)
    _mistakes: dict[Gap, Mistake] = field(default_factory=dict)

    @property
    def task(self) -> str | None:
        return self.call_log.task if self.call_log else None

    def progress(self, message: str) -> None:
        self.emit(Notice(self.task, message))

    def is_repeat(self, call: str) -> bool:
        return self.call_log is not None and call in self._answered_calls

    def note_answer(self, call: str, findings: Sequence[Finding], succeeded: bool) -> None:
        """Note an answered call, and which of the mistakes before it that corrects."""
        self.has_answered = True
        if succeeded:
            self._answered_calls.add(call)
        known = self.ledger.companies
        found_company = any(isinstance(f, Company) and f.id not in known for f in findings)
        for gap, mistake in self._mistakes.items():
            if mistake.model_calls < self._model_calls and (found_company or not mistake.name):
                self._mistakes[gap] = replace(mistake, is_corrected=True)

    def note_mistake(self, gap: Gap, name: str | None = None) -> None:
        self._mistakes[gap] = Mistake(self._model_calls, name)

    def forget_calls(self) -> None:
        """The agent is starting again, so a call that it repeats needs its whole answer."""
        self._answered_calls.clear()

    def forget_mistakes(self) -> None:
        self._mistakes = {gap: replace(m, is_corrected=True) for gap, m in self._mistakes.items()}

    def standing_gaps(self, question: str) -> tuple[Gap, ...]:
        """The gaps, with the mistakes that were left and without those that were corrected.

        A name that the person gave, and that fits no company, is no mistake of the model's.
        """
        gaps = []
        for gap in dict.fromkeys([*self.ledger.gaps, *self._mistakes]):
            mistake = self._mistakes.get(gap)
            name = mistake and mistake.name
            if not mistake or (name and set(_words(name)[:1]) <= set(_words(question))):
                gaps.append(gap)
            elif not mistake.is_corrected:
                gaps.append(replace(gap, incidental=bool(name) and self.is_models))
        return tuple(gaps)

    @property
    def _model_calls(self) -> int:
        return self.call_log.model_calls if self.call_log else 0

    def record(self, findings: Iterable[Finding]) -> str:
        """Put findings in the ledger, and word them for the model."""
        found = with_parts(findings)
        tables = [item for item in found if isinstance(item, RecordTable)]
        companies = [item for item in found if isinstance(item, Company)]
        gaps = [item for item in found if isinstance(item, Gap)]
        notes = [item for item in found if isinstance(item, Note)]
        for company in companies:
            self.ledger.add_company(self.market.with_common_name(company))
        for gap in gaps:
            self.ledger.add_gap(gap)
        for note in notes:
            self.ledger.add_note(note)
        figures = {self.ledger.add_figure(f): f for f in found if isinstance(f, Figure)}
        passages = {self.ledger.add_passage(p): p for p in found if isinstance(p, Passage)}
        for table in tables:
            self.ledger.add_table(table)
        for excerpt in (item for item in found if isinstance(item, Excerpt)):
            self.ledger.add_excerpt(excerpt)
        remarks = [note.text for note in notes] + [item for item in found if isinstance(item, str)]
        limit = self.max_answer
        answer = digest(limit, companies, figures, passages, gaps, remarks, tables, with_links=True)
        return answer or "Nothing was found."

    def resolve(self, names: Sequence[str]) -> tuple[list[Company], list[Gap]]:
        companies: dict[str, Company] = {}
        gaps = []
        for name in names:
            try:
                company = self.market.companies.resolve(name)
                companies[company.id] = company
            except Unavailable as error:
                gaps.append(gap := Gap.of(error))
                if self.is_models and (files := reports_named(self.settings, name)):
                    reason = f'"{name}" has no market data at hand, but {files[-1]} is its report'
                    gaps[-1] = replace(gap, reason=reason, incidental=True)
                elif isinstance(error, UnknownCompany):
                    self.note_mistake(gap, name)
        return list(companies.values()), gaps

    def for_each(
        self, names: Sequence[str], what: str, fetch: Callable[[Company], Iterable[Finding]]
    ) -> list[Finding]:
        """Fetch for each company. One that fails leaves a gap, and the others go on."""
        companies, gaps = self.resolve(names)
        findings: list[Finding] = [*companies, *gaps]
        for company in companies:
            try:
                findings.extend(fetch(company))
            except Unavailable as error:
                findings.append(Gap.of(error, company.id, what))
        return findings


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def with_parts(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, with the figures and passages of a table or an excerpt after it."""
    found: list[Finding] = []
    for item in findings:
        found += [item, *(parts_of(item) if isinstance(item, RecordTable | Excerpt) else ())]
    return list(dict.fromkeys(found))


def lenient(findings: Iterable[Finding]) -> list[Finding]:
    """Mark as incidental the gaps of each company that has some figures, as suits a bundle."""
    found = list(findings)
    answered = {item.company for item in found if isinstance(item, Figure)}
    return [
        replace(item, incidental=True)
        if isinstance(item, Gap) and item.company in answered
        else item
        for item in found
    ]


MAX_ITEMS = 20


def _as_list(value: object) -> object:
    """Small models send one string where a list is due."""
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1, max_length=MAX_ITEMS)]


class CompaniesArguments(BaseModel):
    companies: Names


class PeriodArguments(CompaniesArguments):
    period: str | None = None


def checked_arguments(schema: type[BaseModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """An unknown argument is refused: were `year` ignored, a model would get another period."""
    known = schema.model_fields
    for name in given:
        if name not in known:
            raise UsageError(unknown("argument", name, known))
    try:
        return dict(schema.model_validate(given))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = error["loc"][0] if error["loc"] else "the call"
        raise UsageError(f'"{where}" is wrong: {error["msg"]}.') from None


class ResearchTool(BaseTool):
    """A tool that writes to the ledger. A subclass gives its schema and says what it finds."""

    tool_context: SkipValidation[ToolContext] = Field(exclude=True, repr=False)
    #: With a limit, CrewAI runs an agent's calls in the order given, so ids and tables are stable.
    max_usage_count: int | None = MAX_USES

    @abstractmethod
    def find(self, *args: Any, **kwargs: Any) -> Iterable[Finding]: ...

    @property
    def configured_as(self) -> str:
        """Its name in agents.yaml."""
        return self.name

    def run(self, /, *_: Any, **arguments: Any) -> str:
        """CrewAI's own would drop an unknown argument in silence, and hide a wrong one from us."""
        self.current_usage_count += 1
        return self._run(**arguments)

    def look_up(self, **arguments: Any) -> Content:
        """What one call finds, laid out for a person and with no run around it."""
        context = self.tool_context
        context.record(self._findings(self.read_arguments(arguments)))
        ledger, heading = context.ledger, Heading("", date.today(), context.market.as_of)
        figures, sources = ledger.figures, Sources()
        content = lay_out(heading, "", ledger, sources, [BUILTIN], (), figures, gaps=ledger.gaps)
        return replace(content, notes=[*content.notes, *caveats(list(figures.values()), sources)])

    def read_arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments for `find`."""
        return checked_arguments(self.args_schema, given)

    def _run(self, /, **arguments: Any) -> str:
        call_log, work = self.tool_context.call_log, partial(self._answer, arguments)
        try:
            return call_log.tool(self.name, arguments, work) if call_log else work()[0]
        except UsageError as error:
            self.tool_context.note_mistake(Gap.general(redact(f"{self.name}: {error}")))
            return f"{error} Correct it and call again."

    def _answer(self, given: Mapping[str, Any]) -> tuple[str, bool]:
        """What the model is told, and whether all of the sources answered."""
        context = self.tool_context
        arguments = self.read_arguments(scrubbed(dict(given)))
        call = json.dumps([self.name, arguments], sort_keys=True, default=str)
        if context.is_repeat(call):
            return REPEATED, True
        context.emit(ToolCalled(context.task, self.name, arguments))
        findings = self._findings(arguments)
        if context.adds_latest and issubclass(self.args_schema, PeriodArguments):
            findings = self._with_latest(arguments, findings)
        succeeded = not any(isinstance(f, Gap) and f.kind == "failed" for f in findings)
        context.note_answer(call, findings, succeeded)
        answer = context.record(findings)
        if context.verbose:
            context.progress(textwrap.indent(answer, "    "))
        return answer, succeeded

    def _with_latest(self, arguments: Mapping[str, Any], findings: list[Finding]) -> list[Finding]:
        """Add the latest period's findings, since a model asks for the years it was trained on."""
        timeframe = read_period(
            arguments["period"], self.tool_context.market, arguments["companies"]
        )
        if not timeframe.last:
            return findings
        latest = self._findings({**arguments, "period": str(Timeframe(timeframe.kind))})
        return [*findings, *latest]

    def _findings(self, arguments: Mapping[str, Any]) -> list[Finding]:
        """What `find` yields, with a failure as a gap. A wrong argument is raised."""
        try:
            return list(self.find(**arguments))
        except UsageError:
            raise
        except Unavailable as error:
            return [Gap.of(error, metric=self.name)]
        except Exception as error:
            # CrewAI would hand the model the exception and let the run end as a success.
            detail = error if isinstance(error, FinanceCrewError) else type(error).__name__
            return [Gap(None, self.name, None, redact(f"the tool failed: {detail}"), "failed")]
