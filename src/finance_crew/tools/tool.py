"""What every tool has in common."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Annotated, Any

from crewai.tools import BaseTool
from pydantic import BaseModel, BeforeValidator, Field, SkipValidation

from finance_crew.errors import FinanceCrewError, Unavailable, UsageError
from finance_crew.finance.figures import Gap
from finance_crew.settings import redact
from finance_crew.tools.workspace import Finding, Workspace

MAX_ITEMS = 20


def _as_list(value: object) -> object:
    """Small models send one string where a list is due."""
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1, max_length=MAX_ITEMS)]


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

    def _run(self, **arguments: Any) -> str:
        # Text-only models reach here without CrewAI's validation.
        arguments = dict(self.args_schema.model_validate(arguments))
        shown = (", ".join(v) if isinstance(v, list) else v for v in arguments.values())
        self.workspace.progress(
            f"  {self.name}: {'; '.join(v for v in shown if isinstance(v, str))}"
        )
        try:
            findings = list(self.find(**arguments))
        except UsageError as error:
            self.uncorrected = redact(f"{self.name}: {error}")
            return f"{error} Correct it and call again."
        except Unavailable as error:
            findings = [Gap.of(error, metric=self.name)]
        except Exception as error:
            # CrewAI would hand the model the exception and let the run end as a success.
            detail = error if isinstance(error, FinanceCrewError) else type(error).__name__
            reason = redact(f"the tool failed: {detail}")
            findings = [Gap(None, self.name, None, reason, "failed")]
        self.answered, self.uncorrected = True, None
        return self.workspace.record(findings)
