"""The outcome of one check."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, ParamSpec, get_args

from finance_crew.errors import FinanceCrewError
from finance_crew.redaction import printable, redact

#: A warning is of something that works in part. What is optional and unset is skipped.
State = Literal["ok", "warning", "skipped", "failed"]
#: What a check says. A failure is the error that a command would have stopped with.
Remark = tuple[Literal["ok", "warning", "skipped"], str] | FinanceCrewError
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True, slots=True)
class Check:
    """`detail` says what was found and, if that is amiss, how to fix it."""

    name: str
    state: State
    detail: str
    exit_code: int = 0

    @classmethod
    def of(cls, name: str, remark: Remark) -> "Check":
        if isinstance(remark, FinanceCrewError):
            return cls(name, "failed", printable(redact(str(remark))), remark.exit_code)
        return cls(name, remark[0], printable(redact(remark[1])))

    def __str__(self) -> str:
        state = self.state.upper() if self.exit_code else self.state
        return f"{state:8} {self.name:11} {self.detail}"

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "status": self.state, "detail": self.detail}


def guarded(
    name: str,
    check: Callable[Arguments, Iterable[Remark]],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Iterator[Check]:
    """Whatever a check raises is one more failure."""
    try:
        for remark in check(*arguments, **options):
            yield Check.of(name, remark)
    except FinanceCrewError as error:
        yield Check.of(name, error)
    except Exception as error:
        problem = f"It could not be checked ({type(error).__name__}: {error}). Please report this."
        yield Check.of(name, FinanceCrewError(problem))


def summary(checks: Sequence[Check]) -> str:
    counts = Counter(check.state for check in checks)
    return ", ".join(f"{state}: {counts[state]}" for state in get_args(State))
