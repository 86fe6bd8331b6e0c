"""The built-in planner as a CrewAI model, so that the same crew runs with no key."""

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from crewai import BaseLLM
from pydantic import Field, SkipValidation

from finance_crew.evidence.ledger import Ledger, Note
from finance_crew.finance.units import currency_of
from finance_crew.orchestration import plan, prompts
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin import steps
from finance_crew.orchestration.builtin.remarks import unanswered
from finance_crew.orchestration.builtin.writer import Writer, names_segment
from finance_crew.orchestration.docket import joined

FEEDBACK = "User feedback:"
DONE = "The findings are in the ledger."
NOTHING = "Nothing was found that answers this."


class BuiltinLLM(BaseLLM):
    """It reads the assignment and not the prompt, so editing a prompt does not change it."""

    assignment: SkipValidation[Assignment] = Field(exclude=True, repr=False)

    def call(
        self,
        messages: Any,
        tools: Any = None,
        callbacks: Any = None,
        available_functions: Any = None,
        from_task: Any = None,
        from_agent: Any = None,
        response_model: Any = None,
    ) -> Any:
        assignment, task = self.assignment, from_task
        assignment.meter.check()
        if not task or _has_called(messages):
            return DONE
        if task.name in assignment.config.writing:
            return self._write(task.ledger)
        if task.name == assignment.config.plan:
            return self._manage(delegating=bool(tools))
        task.workspace.ledger = joined(task.sees())  # After feedback, it starts afresh.
        names = [tool["function"]["name"] for tool in tools or ()]
        return _as_reply(steps.tool_calls(assignment, names, task.ledger))

    def supports_function_calling(self) -> bool:
        return True

    def get_context_window_size(self) -> int:
        return 10**9  # CrewAI would otherwise ask it to summarize a long conversation.

    def _manage(self, delegating: bool) -> Any:
        assignment = self.assignment
        chosen = steps.plan(assignment)
        if not delegating:
            chosen.question = steps.question_for_the_person(assignment)
            return chosen.model_dump_json(exclude_none=True)
        roles = plan.coworkers(assignment.config, assignment.fill)
        return _as_reply(
            [
                (
                    "delegate_work_to_coworker",
                    {"coworker": roles[name], "task": brief, "context": ""},
                )
                for name, brief in chosen.briefs.items()
            ]
        )

    def _write(self, ledger: Ledger) -> str:
        assignment = self.assignment
        steps_so_far, config = assignment.docket.steps(), assignment.config
        research = [step for step in steps_so_far if step.task in config.specialists]
        worked = research or [step for step in steps_so_far if step.task == config.plan]
        if any(assignment.has_changed(step.heard) for step in worked):
            return f"NEED: {prompts.REDO}"
        self._name_what_was_not_found(ledger)
        self._name_other_currencies(ledger)
        return Writer(assignment.request, ledger).answer() or NOTHING

    def _name_what_was_not_found(self, ledger: Ledger) -> None:
        request, figures = self.assignment.request, ledger.figures.values()
        if any(where == "documents" for where, _ in request.reading) and not ledger.passages:
            ledger.add_gap(unanswered("Your documents say nothing about this."))
        for phrase in request.segment_phrases:
            if not any(names_segment(phrase, figure) for figure in figures):
                ledger.add_gap(unanswered(f'No segment at hand matches "{phrase}".'))

    def _name_other_currencies(self, ledger: Ledger) -> None:
        currencies = {currency_of(figure.unit) for figure in ledger.figures.values()} - {None}
        if len(currencies) > 1:
            note = "Amounts in different currencies are neither converted nor ranked."
            ledger.add_note(Note(note))
        wants_dollars = re.search(r"(?i)\bin (us )?(dollars|usd)", self.assignment.question)
        if currencies - {"USD"} and wants_dollars:
            reason = "Amounts are in the currency of the filings, and were not converted."
            ledger.add_gap(unanswered(reason))


def _has_called(messages: Sequence[Any]) -> bool:
    """Whether tools have answered since the person last spoke."""
    since = takewhile(lambda m: not str(m.get("content")).startswith(FEEDBACK), reversed(messages))
    return any(message["role"] == "tool" for message in since)


def _as_reply(calls: Sequence[steps.Call]) -> Any:
    return [
        {"id": f"call_{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for n, (name, arguments) in enumerate(calls)
    ] or DONE
