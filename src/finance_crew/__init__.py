"""An investment research crew whose every number traces to its source.

The names in `__all__` are the Python API. Every module below this one is private.
"""

import os
from typing import TYPE_CHECKING

# CrewAI and Chroma read these as they load, so they are set before anything can import them.
os.environ.setdefault("CREWAI_DISABLE_TELEMETRY", "true")
os.environ.setdefault("CREWAI_TRACING_ENABLED", "false")
os.environ.setdefault("CREWAI_DISABLE_VERSION_CHECK", "true")
os.environ.setdefault("ANONYMIZED_TELEMETRY", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # Or it downloads one.

__all__ = [
    "AskResult",
    "Assumption",
    "CheckResult",
    "Claim",
    "Event",
    "Figure",
    "FinanceCrewError",
    "Gap",
    "Match",
    "MetricsResult",
    "Passage",
    "ScreenResult",
    "Section",
    "Source",
    "UnknownCompany",
    "Usage",
    "UsageError",
    "ValueResult",
    "ask",
    "check",
    "metrics",
    "report",
    "screen",
    "value",
]

if TYPE_CHECKING:
    from finance_crew._api import ask, check, metrics, report, screen, value
    from finance_crew._api.results import (
        AskResult,
        Assumption,
        CheckResult,
        Claim,
        Figure,
        Gap,
        Match,
        MetricsResult,
        Passage,
        ScreenResult,
        Section,
        Source,
        Usage,
        ValueResult,
    )
    from finance_crew.errors import FinanceCrewError, UnknownCompany, UsageError
    from finance_crew.runs.events import Event
else:

    def __getattr__(name: str) -> object:
        """The API loads on first use, since every command passes through this module."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from finance_crew import _api, errors

        return (vars(errors) | vars(_api.results) | vars(_api))[name]

    def __dir__() -> list[str]:
        return __all__
