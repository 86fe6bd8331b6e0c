"""The built-in planner in a crew: as a CrewAI model, and as a stand-in for a model that failed."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from crewai import BaseLLM

from finance_crew.agents import prompts
from finance_crew.agents.context import RunContext
from finance_crew.agents.plan import Plan
from finance_crew.agents.prompts import DONE
from finance_crew.evidence import Entries, Ledger, Note
from finance_crew.finance.catalogue import label
from finance_crew.finance.display import title
from finance_crew.finance.figures import Figure, Gap
from finance_crew.memory.preferences import Tastes
from finance_crew.planner import calls
from finance_crew.planner.calls import ToolCall as ToolCall
from finance_crew.planner.reading import describe_reading, explain_unused, unanswered
from finance_crew.runs.events import describe_call
from finance_crew.tables.matching import words_of

#: How CrewAI starts the message that carries a person's feedback.
FEEDBACK = "User feedback:"


class BuiltinLLM(BaseLLM):
    """Lets the same crew run with no key. It asks the task, so the prompts do not affect it."""

    def call(self, messages: Any, *_: Any, from_task: Any = None, **__: Any) -> Any:
        if not from_task:
            return DONE
        from_task.run.meter.check()
        if _has_tool_results(messages):
            return DONE
        reply = from_task.builtin_reply()
        if isinstance(reply, str):
            return reply
        return [
            {"id": f"call_{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(reply)
        ] or DONE

    def supports_function_calling(self) -> bool:
        return True

    def get_context_window_size(self) -> int:
        return 10**9  # CrewAI would otherwise ask it to summarize a long conversation.


def plan(context: RunContext) -> Plan:
    """A plan that gives each look-up to the first task whose agent has the tool."""
    left = _all_calls(context)
    briefs: dict[str, str | None] = {}
    for task in context.config.specialists:
        tools = context.config.agent_of(task).tools
        if own := [call for call in left if call[0] in tools]:
            briefs[task] = " ".join(f"Use {describe_call(*call)}." for call in own)
            left = [call for call in left if call not in own]
    return Plan(tasks=briefs)


def tool_calls(context: RunContext, tools: Collection[str], ledger: Ledger) -> list[ToolCall]:
    """The look-ups for these tools. The ledger is told of any preference that shaped them."""
    own = [call for call in _all_calls(context) if call[0] in tools]
    if own:
        for source in _tastes(context).sources:
            ledger.add_note(Note(f'Your preference was applied: "{source}"'))
    return own


def missed_calls(context: RunContext, task: str, ledger: Ledger) -> list[ToolCall]:
    """The look-ups for what a plain question asks, and a model's task has come back without."""
    request = context.request
    is_plain = not (request.not_understood or request.unresolved or context.feedback)
    if context.is_builtin(task) or not is_plain:
        return []
    tools = context.config.agent_of(task).tools
    missed = calls.tool_calls(calls.unmet(request, ledger), context.market)
    return [call for call in missed if call[0] in tools]


def dead_ends(context: RunContext, ledger: Ledger) -> list[Gap]:
    """The gaps of a model's look-ups for things that the question did not ask for."""
    request, figures = context.request, ledger.figures.values()
    if not (figures or ledger.passages):
        return []
    asked = set(re.findall(r"[a-z]+|\d+", context.asked.lower()))
    named = {company.id for company in request.companies}
    needed_tools = {name for name, _ in _all_calls(context)}

    def is_needed(gap: Gap) -> bool:
        if not (gap.company or gap.metric):
            return not gap.incidental  # A task failed, or a name that the person gave is unknown.
        own = [figure for figure in figures if figure.company == gap.company]
        if any(_stands_for(figure, gap) for figure in own):
            return False
        if gap.company in named and not (own or ledger.passages):
            return True
        if gap.company and named and gap.company not in named and not request.peers:
            return False
        if gap.metric in context.config.tools:
            if gap.metric.startswith("search") and gap.kind == "missing" and ledger.passages:
                return False  # Another search found something.
            lacks_words = (request.reading or request.not_understood) and not ledger.passages
            return gap.metric in needed_tools | asked or bool(lacks_words)
        year = re.search(r"\d\d(\d\d)", gap.period or "")
        is_period_named = bool(year and asked.intersection([year[0], year[1]]))
        if is_period_named and all(figure.period != gap.period for figure in own):
            return True
        words = re.findall(r"[a-z]+", gap.metric or "")
        is_metric_named = gap.metric in request.metrics or asked.issuperset(words)
        has_other_period = gap.period and any(figure.metric == gap.metric for figure in own)
        is_extra_period = has_other_period and not is_period_named and not request.timeframes
        return is_metric_named and not is_extra_period

    return [gap for gap in ledger.gaps if not is_needed(gap)]


def _stands_for(figure: Figure, gap: Gap) -> bool:
    """Whether a printed row, or a calculation, has the name and period of what was not found."""
    own_name = words_of(title(figure).partition(" (")[0])
    return gap.period in (None, figure.period) and own_name == words_of(label(gap.metric or ""))


def clarifying_question(context: RunContext) -> str | None:
    """Which company is meant, if a name fits several and someone is there to answer."""
    return calls.which_company(context.request) if context.review.is_on else None


def remarks(context: RunContext) -> Entries:
    """What the reader must be told: how feedback was taken, and what of the question was left."""
    notes = []
    for count, said in enumerate(context.steps.feedback):
        if not context.is_builtin(said.task):
            continue
        if context.request_changed(since=count, until=count + 1):
            notes.append(Note(f'The question was changed by your feedback: "{said.text}"'))
        else:
            notes.append(Note(prompts.not_understood(said.text)))
    is_planner = context.question and context.is_builtin(context.first_task)
    if is_planner and (reading := describe_reading(context.request, context.table_calls)):
        notes.append(Note(reading, is_reading=True))
    return Entries(gaps=tuple(_left_out(context) if is_planner else ()), notes=tuple(notes))


def _left_out(context: RunContext) -> list[Gap]:
    request, config = context.request, context.config
    gaps = [Gap.of(error) for error in request.unresolved]
    gaps += [unanswered(explain_unused(request))] if request.not_understood else []
    held = {tool for task in config.specialists for tool in config.agent_of(task).tools}
    for tool in sorted({name for name, _ in _all_calls(context)} - held):
        gaps.append(unanswered(f'No task\'s agent has the "{tool}" tool. Add it in agents.yaml.'))
    return gaps


def _all_calls(context: RunContext) -> list[ToolCall]:
    if context.table_calls:
        return context.table_calls
    request = calls.with_tastes(context.request, _tastes(context))
    if not request.is_acted_on and context.is_in_documents:
        request = replace(request, reading=[("documents", context.question)])
    return calls.tool_calls(request, context.market)


def _tastes(context: RunContext) -> Tastes:
    """The user's preferences, if the request looks up named companies and was not narrowed."""
    request = context.request
    applies = request.companies and request.lookups and not request.is_narrowed
    return context.memory.tastes if applies else Tastes()


def _has_tool_results(messages: Sequence[Any]) -> bool:
    """Whether tools have answered since the person last spoke."""
    since = takewhile(lambda m: not str(m.get("content")).startswith(FEEDBACK), reversed(messages))
    return any(message["role"] == "tool" for message in since)
