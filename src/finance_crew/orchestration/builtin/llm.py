"""The built-in planner as a CrewAI model, so that the same crew runs with no key."""

import json
import re
from typing import Any

from crewai import BaseLLM
from pydantic import Field, SkipValidation

from finance_crew.evidence.ledger import Note
from finance_crew.finance.figures import Gap
from finance_crew.finance.units import currency_of
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin import steps
from finance_crew.orchestration.builtin.writer import Writer, names_segment

ADVICE = "Name a company and a metric, or set MODEL for open questions"
FEEDBACK = "User feedback:"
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
        assignment = self.assignment
        if str(messages[-1].get("content")).startswith(FEEDBACK):
            note = Note("The built-in planner cannot act on feedback. Ask again with the change.")
            assignment.workspace.ledger.add_note(note)
            assignment.workspace.progress(note.text)
        task = from_task.name if from_task else None
        if task == assignment.config.plan:
            self._name_what_is_left()
            return steps.plan(assignment).model_dump_json(exclude_none=True)
        if task in assignment.config.writing:
            self._name_what_was_not_found()
            self._name_other_currencies()
            return Writer(assignment.request, assignment.workspace.ledger).answer() or NOTHING
        calls = steps.tool_calls(assignment, [tool["function"]["name"] for tool in tools or ()])
        if not calls or any(message["role"] == "tool" for message in messages):
            return "The findings are in the ledger."
        return [
            {"id": f"call_{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(calls)
        ]

    def supports_function_calling(self) -> bool:
        return True

    def get_context_window_size(self) -> int:
        return 10**9  # CrewAI would otherwise ask it to summarize a long conversation.

    def _name_what_is_left(self) -> None:
        request, ledger = self.assignment.request, self.assignment.workspace.ledger
        for error in request.unresolved:
            ledger.add_gap(Gap.of(error))
        for part in request.not_understood:
            self._gap(f'The built-in planner did not understand "{part}". {ADVICE}.')
        for tool in steps.unserved(self.assignment):
            self._gap(f'No task\'s agent has the "{tool}" tool. Add it in agents.yaml.')

    def _name_what_was_not_found(self) -> None:
        figures = self.assignment.workspace.ledger.figures.values()
        asked_of_documents = any(
            where == "documents" for where, _ in self.assignment.request.reading
        )
        if asked_of_documents and not self.assignment.workspace.ledger.passages:
            self._gap("Your documents say nothing about this.")
        for phrase in self.assignment.request.segment_phrases:
            if not any(names_segment(phrase, figure) for figure in figures):
                self._gap(f'No segment at hand matches "{phrase}".')

    def _name_other_currencies(self) -> None:
        ledger = self.assignment.workspace.ledger
        currencies = {currency_of(figure.unit) for figure in ledger.figures.values()} - {None}
        if len(currencies) > 1:
            ledger.add_note(
                Note("Amounts in different currencies are neither converted nor ranked.")
            )
        if currencies - {"USD"} and re.search(
            r"(?i)\bin (us )?(dollars|usd)", self.assignment.question
        ):
            self._gap("Amounts are in the currency of the filings, and were not converted.")

    def _gap(self, reason: str) -> None:
        self.assignment.workspace.ledger.add_gap(Gap(None, None, None, reason, "unknown"))
