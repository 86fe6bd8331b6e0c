"""A recording as text and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from textwrap import shorten
from typing import Any

from finance_crew.redaction import printable
from finance_crew.reports.plain import indented
from finance_crew.runs.recording import Recording
from finance_crew.runs.records import Call, Step
from finance_crew.runs.run import Usage


def summary(recording: Recording) -> dict[str, Any]:
    commission, ending = recording.commission, recording.ending()
    return {
        "run": recording.id,
        "question": commission.heading.question,
        "date": str(commission.heading.written),
        "as_of": commission.heading.as_of and str(commission.heading.as_of),
        "thread": commission.thread,
        "models": list(ending.manuscript.models) if ending else [],
        "status": ending.status if ending else "unfinished",
        "resumable": not ending or ending.resumable,
        "usage": asdict(recording.usage()),
    }


def document(recording: Recording) -> dict[str, Any]:
    """What `ask --json` printed, and how it came about."""
    result = recording.as_delivered().to_json() if recording.ending() else {}
    said = [asdict(feedback) for feedback in recording.feedback()]
    steps, calls = map(_step, recording.steps()), map(_call, recording.calls())
    return (
        summary(recording) | result | {"steps": list(steps), "feedback": said, "calls": list(calls)}
    )


def lines(recording: Recording) -> Iterator[dict[str, Any]]:
    """The run, then each call in the order made, then each task."""
    whole = document(recording)
    calls, steps = whole.pop("calls"), whole.pop("steps")
    yield {"kind": "run"} | whole
    yield from ({"run": recording.id} | call for call in calls)
    yield from ({"run": recording.id, "kind": "step"} | step for step in steps)


def briefs(recording: Recording) -> list[dict[str, Any]]:
    """Each specialist that worked, with its brief. Sorted, since parallel ones end in any order."""
    steps = sorted(recording.steps(), key=lambda step: step.key)
    return [{"task": step.task, "brief": step.brief} for step in steps if step.brief is not None]


def plan_line(part: dict[str, Any]) -> str:
    """A brief, or a tool's use."""
    if "tool" in part:
        return f"{part['task']} used {_worded(part['tool'], part['arguments'])}"
    return f"{part['task']}: {part['brief']}".rstrip(": ")


def listing(recordings: Sequence[Recording]) -> str:
    runs, rows = [summary(recording) for recording in recordings], []
    for run in runs:
        usage = Usage(**run["usage"])
        status = f"{run['status']}{'*' * run['resumable']}"
        spent = f"{usage.model_calls:>3} calls  {usage.cost:>12}"
        rows.append(f"{run['run']}  {status:11}  {spent}  {shorten(run['question'], 70)}")
    if any(run["resumable"] for run in runs):
        rows.append("* `finance-crew runs resume RUN` goes on with it.")
    return printable("\n".join(rows)) or "No runs yet."


def account(recording: Recording) -> str:
    run = summary(recording)
    sections = {
        f"Run {recording.id}": [run["question"], f"{run['status']}: {Usage(**run['usage'])}"],
        "Plan": [*map(plan_line, briefs(recording))],
        "Feedback": [f"{said.task}: {said.text}" for said in recording.feedback()],
        "Calls": [_call_line(call) for call in recording.calls()],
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
