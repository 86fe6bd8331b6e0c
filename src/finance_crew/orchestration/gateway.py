"""The crew that CrewAI's own commands get, and anyone who calls `FinanceCrew().crew()`."""

import asyncio
from collections.abc import Callable
from typing import Any

from crewai import BaseLLM, CrewOutput
from pydantic import Field, SkipValidation

from finance_crew.errors import UsageError
from finance_crew.orchestration.internals import RoutedCrew

GREETING = "Ask about a company. Every answer is a checked report from the crew."


class OpenCrew(RoutedCrew):
    """It has no question yet. Each kickoff is a whole run: budgeted, checked and recorded."""

    answer: SkipValidation[Callable[[str], str]] = Field(exclude=True, repr=False)

    def kickoff(self, inputs: dict[str, Any] | None = None, *_: Any, **__: Any) -> CrewOutput:
        if not isinstance(question := (inputs or {}).get("question"), str):
            raise UsageError('Give the question: kickoff(inputs={"question": "..."})')
        return CrewOutput(raw=self.answer(question))

    async def akickoff(
        self, inputs: dict[str, Any] | None = None, *_: Any, **__: Any
    ) -> CrewOutput:
        return await asyncio.to_thread(self.kickoff, inputs)

    def copy(self) -> "OpenCrew":  # type: ignore[override]
        """For `kickoff_for_each`. It keeps nothing between kickoffs, so it can be its own copy."""
        return self


class Relay(BaseLLM):
    """For `crewai chat`. A real model there could answer by itself, unchecked."""

    def call(
        self,
        messages: Any,
        tools: Any = None,
        callbacks: Any = None,
        available_functions: Any = None,
        *_: Any,
        **__: Any,
    ) -> Any:
        if not available_functions:
            return GREETING
        [kickoff] = available_functions.values()
        return kickoff(question=messages[-1]["content"])
