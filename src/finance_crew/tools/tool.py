"""What every tool has in common."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, Any

from crewai.tools import BaseTool
from pydantic import BaseModel, BeforeValidator, Field, SkipValidation, ValidationError

from finance_crew.errors import FinanceCrewError, Unavailable, UsageError, unknown
from finance_crew.finance.figures import Gap
from finance_crew.redaction import redact, scrubbed
from finance_crew.tools.workspace import Finding, Workspace

MAX_ITEMS = 20


def _as_list(value: object) -> object:
    """Small models send one string where a list is due."""
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1, max_length=MAX_ITEMS)]


def summarized(tool: str, arguments: Mapping[str, Any]) -> str:
    """A call on one line, for a person."""
    shown = (", ".join(v) if isinstance(v, list) else v for v in arguments.values())
    return f"{tool}: {'; '.join(v for v in shown if v and isinstance(v, str))}".rstrip(": ")


class CompaniesArguments(BaseModel):
    companies: Names


class PeriodArguments(CompaniesArguments):
    period: str | None = None


class ResearchTool(BaseTool):
    """A subclass gives its schema and says what it finds."""

    workspace: SkipValidation[Workspace] = Field(exclude=True, repr=False)
    #: With a limit, CrewAI runs an agent's calls in the order given, so ids and tables are stable.
    max_usage_count: int | None = 50
    answered: bool = False
    #: What was wrong with the last call's arguments. It becomes a gap if the model leaves it so.
    uncorrected: str | None = None

    @abstractmethod
    def find(self, *args: Any, **kwargs: Any) -> Iterable[Finding]: ...

    def run(self, *_: Any, **arguments: Any) -> str:
        """CrewAI's own would drop an unknown argument in silence, and hide a wrong one from us."""
        self.current_usage_count += 1
        return self._run(**arguments)

    def read(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments for `find`. With `year` ignored, a model would get another period."""
        known = self.args_schema.model_fields
        for name in arguments:
            if name not in known:
                raise UsageError(unknown("argument", name, known))
        try:
            return dict(self.args_schema.model_validate(arguments))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise UsageError(f'"{error["loc"][0]}" is wrong: {error["msg"]}.') from None

    def _run(self, **arguments: Any) -> str:
        recorder, work = self.workspace.recorder, partial(self._answer, arguments)
        try:
            return recorder.tool(self.name, arguments, work) if recorder else work()[0]
        except UsageError as error:
            self.uncorrected = redact(f"{self.name}: {error}")
            return f"{error} Correct it and call again."

    def _answer(self, given: Mapping[str, Any]) -> tuple[str, bool]:
        """What the model is told, and whether all of the sources answered."""
        arguments = self.read(scrubbed(dict(given)))
        self.workspace.progress(f"  {summarized(self.name, arguments)}")
        try:
            findings = list(self.find(**arguments))
        except UsageError:
            raise
        except Unavailable as error:
            findings = [Gap.of(error, metric=self.name)]
        except Exception as error:
            # CrewAI would hand the model the exception and let the run end as a success.
            detail = error if isinstance(error, FinanceCrewError) else type(error).__name__
            reason = redact(f"the tool failed: {detail}")
            findings = [Gap(None, self.name, None, reason, "failed")]
        self.answered, self.uncorrected = True, None
        failed = any(isinstance(found, Gap) and found.kind == "failed" for found in findings)
        return self.workspace.record(findings), not failed
