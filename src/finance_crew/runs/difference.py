"""Two runs side by side: their plans, figures and cost."""

from typing import Any

from finance_crew.finance.display import show, title
from finance_crew.finance.figures import Figure
from finance_crew.runs import views
from finance_crew.runs.recording import Recording

_Subject = tuple[str, str, str, str | None, str | None]
_Plan = list[dict[str, Any]]


class Difference:
    def __init__(self, first: Recording, second: Recording) -> None:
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
            "runs": [views.summary(run) for run in self._runs],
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
        return views.blocks(
            {
                "Runs": [f"{sign} {r.id}  {r.commission.heading.question}" for sign, r in signed],
                "Plan": [
                    *(f"- {views.plan_line(s)}" for s in dropped),
                    *(f"+ {views.plan_line(s)}" for s in taken_up),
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


def _plan(recording: Recording) -> _Plan:
    """The briefs, and what the specialists made of them."""
    used = (call for call in recording.calls() if call.kind == "tool" and call.name != "delegate")
    uses = [{"task": call.task, "tool": call.name, "arguments": call.request} for call in used]
    return [*views.briefs(recording), *sorted(uses, key=views.plan_line)]


def _figures(recording: Recording) -> dict[_Subject, tuple[str, Figure]]:
    figures = recording.as_delivered().report.figures
    return {(f.company, f.metric, f.period, f.segment, f.by): (id, f) for id, f in figures.items()}


def _named(figure: Figure) -> str:
    return f"{figure.company} {title(figure)} {figure.period}"


def _change(was: Figure, now: Figure) -> str:
    """In full where rounding would hide it."""
    old, new = (show(was), show(now)) if show(was) != show(now) else (was.value, now.value)
    return f"~ {_named(now)}: {old} -> {new}"
