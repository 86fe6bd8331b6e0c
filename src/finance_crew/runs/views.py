"""A stored run for its reader: as text, as JSON, task by task, and beside another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from textwrap import shorten
from typing import Any, Literal

from finance_crew.finance.display import show, title
from finance_crew.finance.figures import Figure
from finance_crew.redaction import printable
from finance_crew.reports.plain import indented
from finance_crew.runs.events import DraftChecked, Event, Notice, TaskStarted, describe_call
from finance_crew.runs.records import Call, Step, StepState, Usage
from finance_crew.runs.store import StoredRun


def summary(stored: StoredRun) -> dict[str, Any]:
    request, result = stored.request, stored.result()
    return {
        "run": stored.id,
        "question": request.heading.question,
        "date": str(request.heading.written),
        "as_of": request.heading.as_of and str(request.heading.as_of),
        "thread": request.thread,
        "models": list(result.manuscript.models) if result else [],
        "status": result.status if result else "unfinished",
        "resumable": not result or result.resumable,
        "usage": asdict(stored.usage()),
    }


def document(stored: StoredRun) -> dict[str, Any]:
    """What `ask --json` printed, and how it came about."""
    result = stored.as_delivered().to_json() if stored.result() else {}
    said = [asdict(feedback) for feedback in stored.feedback()]
    steps, calls = map(_step, stored.steps()), map(_call, stored.calls())
    return summary(stored) | result | {"steps": list(steps), "feedback": said, "calls": list(calls)}


def lines(stored: StoredRun) -> Iterator[dict[str, Any]]:
    """The run, then each call in the order made, then each task."""
    whole = document(stored)
    calls, steps = whole.pop("calls"), whole.pop("steps")
    yield {"kind": "run"} | whole
    yield from ({"run": stored.id} | call for call in calls)
    yield from ({"run": stored.id, "kind": "step"} | step for step in steps)


def briefs(stored: StoredRun) -> list[dict[str, Any]]:
    """Each specialist that worked, with its brief. Sorted, since parallel ones end in any order."""
    steps = sorted(stored.steps(), key=lambda step: step.key)
    return [{"task": step.task, "brief": step.brief} for step in steps if step.brief is not None]


def plan_line(part: dict[str, Any]) -> str:
    """A brief, or a tool's use."""
    if "tool" in part:
        return f"{part['task']} used {_worded(part['tool'], part['arguments'])}"
    return f"{part['task']}: {part['brief']}".rstrip(": ")


def listing(stored_runs: Sequence[StoredRun]) -> str:
    runs, rows = [summary(stored) for stored in stored_runs], []
    for run in runs:
        usage = Usage(**run["usage"])
        status = f"{run['status']}{'*' * run['resumable']}"
        spent = f"{usage.model_calls:>3} calls  {usage.cost:>12}"
        rows.append(f"{run['run']}  {status:11}  {spent}  {shorten(run['question'], 70)}")
    if any(run["resumable"] for run in runs):
        rows.append("* `finance-crew runs resume RUN` goes on with it.")
    return printable("\n".join(rows)) or "No runs yet."


def account(stored: StoredRun) -> str:
    run = summary(stored)
    sections = {
        f"Run {stored.id}": [run["question"], f"{run['status']}: {Usage(**run['usage'])}"],
        "Plan": [*map(plan_line, briefs(stored))],
        "Feedback": [f"{said.task}: {said.text}" for said in stored.feedback()],
        "Calls": [_call_line(call) for call in stored.calls()],
    }
    return blocks(sections)


def blocks(sections: dict[str, list[str]]) -> str:
    return printable("\n\n".join(indented(sections)))


def _worded(tool: str, arguments: dict[str, Any]) -> str:
    given = ", ".join(f"{name}={value}" for name, value in arguments.items())
    return f"{tool}({shorten(given, 200)})"


def _step(step: Step) -> dict[str, Any]:
    names = ("round", "task", "turn", "model", "brief", "output", "removed", "state")
    return {name: getattr(step, name) for name in names}


def _call(call: Call) -> dict[str, Any]:
    return asdict(call) | {"tokens": call.tokens}


def _call_line(call: Call) -> str:
    if call.kind == "model":
        what = f"model {call.name}, {call.tokens:,} tokens"
    else:
        what = f"tool  {_worded(call.name, call.request)}"
    why = f": {shorten(str(call.reply), 120)}" if call.status in ("failed", "refused") else ""
    return f"{call.started[11:19]}  {call.seconds:5.1f} s  {call.task}  {what}  {call.status}{why}"


@dataclass
class TaskActivity:
    name: str = ""
    #: Its agent's role, which only events carry.
    role: str | None = None
    brief: str | None = None
    state: StepState | Literal["working"] = "working"
    #: Each use of a tool, in words, with its record.
    tools: list[tuple[str, Call]] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def activity(stored: StoredRun, events: Sequence[Event]) -> list[TaskActivity]:
    """The tasks that have worked or are working, in the order in which they began."""
    tasks: defaultdict[str, TaskActivity] = defaultdict(TaskActivity)
    steps, calls = stored.steps(), stored.calls()
    started = [event.task for event in events if isinstance(event, TaskStarted)]
    for step in (step for step in steps if step.task not in started):
        tasks[step.task].name = step.task  # It was done before the run was resumed.
    for event in (event for event in events if event.task):
        task = tasks[str(event.task)]
        if isinstance(event, TaskStarted):
            task.role, task.brief = event.role, event.brief
        elif isinstance(event, Notice):
            task.remarks.append(event.text)
        elif isinstance(event, DraftChecked) and event.sent_back:
            task.remarks.append("The checker sent it back for correction.")
    for step in steps:
        task = tasks[step.task]
        task.brief = step.brief or task.brief
        done = sum(other.task == step.task for other in steps)
        task.state = step.state if done >= started.count(step.task) else "working"
    for call in calls:
        if call.kind == "tool":
            tasks[call.task].tools.append((describe_call(call.name, call.request), call))
    for said in stored.feedback():
        tasks[said.task].feedback.append(said.text)
    for name, task in tasks.items():
        task.name = name
    return list(tasks.values())


_Subject = tuple[str, str, str, str | None, str | None]
_Plan = list[dict[str, Any]]


class Difference:
    def __init__(self, first: StoredRun, second: StoredRun) -> None:
        self._runs = (first, second)
        self._plans = (_plan(first), _plan(second))
        old, new = _figures(first), _figures(second)
        self._removed = [old[subject] for subject in old if subject not in new]
        self._added = [new[subject] for subject in new if subject not in old]
        shared = [(old[subject], new[subject]) for subject in old if subject in new]
        self._changed = [
            (was, now)
            for was, now in shared
            if (was[1].value, was[1].unit) != (now[1].value, now[1].unit)
        ]
        self._same = len(shared) - len(self._changed)

    def to_json(self) -> dict[str, Any]:
        dropped, taken_up = self._plan_changes()
        return {
            "runs": [summary(run) for run in self._runs],
            "plan": {"removed": dropped, "added": taken_up},
            "figures": {
                "removed": [figure.to_json(id) for id, figure in self._removed],
                "added": [figure.to_json(id) for id, figure in self._added],
                "changed": [
                    {"was": was.to_json(old), "now": now.to_json(new)}
                    for (old, was), (new, now) in self._changed
                ],
                "same": self._same,
            },
        }

    def __str__(self) -> str:
        dropped, taken_up = self._plan_changes()
        signed = list(zip("-+", self._runs, strict=True))
        return blocks(
            {
                "Runs": [f"{sign} {r.id}  {r.request.heading.question}" for sign, r in signed],
                "Plan": [
                    *(f"- {plan_line(s)}" for s in dropped),
                    *(f"+ {plan_line(s)}" for s in taken_up),
                ]
                or ["The same."],
                "Figures": [
                    *(f"- {_named(figure)}: {show(figure)}" for _, figure in self._removed),
                    *(f"+ {_named(figure)}: {show(figure)}" for _, figure in self._added),
                    *(_change(was, now) for (_, was), (_, now) in self._changed),
                    f"The same in both: {self._same:,}.",
                ],
                "Cost": [f"{sign} {run.usage()}" for sign, run in signed],
            }
        )

    def _plan_changes(self) -> tuple[_Plan, _Plan]:
        old, new = self._plans
        return [line for line in old if line not in new], [line for line in new if line not in old]


def _plan(stored: StoredRun) -> _Plan:
    """The briefs, and what the specialists made of them."""
    used = (call for call in stored.calls() if call.kind == "tool" and call.name != "delegate")
    uses = [{"task": call.task, "tool": call.name, "arguments": call.request} for call in used]
    return [*briefs(stored), *sorted(uses, key=plan_line)]


def _figures(stored: StoredRun) -> dict[_Subject, tuple[str, Figure]]:
    figures = stored.as_delivered().report.figures
    return {(f.company, f.metric, f.period, f.segment, f.by): (id, f) for id, f in figures.items()}


def _named(figure: Figure) -> str:
    return f"{figure.company} {title(figure)} {figure.period}"


def _change(was: Figure, now: Figure) -> str:
    """In full where rounding would hide it."""
    old, new = (show(was), show(now)) if show(was) != show(now) else (was.value, now.value)
    return f"~ {_named(now)}: {old} -> {new}"
