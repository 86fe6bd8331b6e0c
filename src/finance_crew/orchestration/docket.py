"""The steps of a run so far.

Each task works in a ledger of its own, and ledgers are joined in the order of tasks.yaml. So the
order in which parallel agents finish changes no id, and a stored step can stand in for its task.
"""

import threading
from collections.abc import Collection, Iterable
from dataclasses import replace

from finance_crew.evidence.ledger import Ledger
from finance_crew.orchestration.config import CrewConfig
from finance_crew.runs.recording import Recording
from finance_crew.runs.records import Feedback, Step

Key = tuple[int, str, int]


class Docket:
    def __init__(self, config: CrewConfig, recording: Recording) -> None:
        self._order = config.order
        self._recording = recording
        stored = (step for step in recording.steps() if step.state != "unfinished")
        self._steps = {step.key: step for step in stored if step.task in self._order}
        self._stored = set(self._steps)
        self._lock = threading.Lock()
        self.feedback = tuple(said for said in recording.feedback() if said.task in self._order)
        self.round = 0
        #: Earlier rounds answered a question that the person has since changed.
        self.first_round = 0
        #: Steps that failed or were cut short, and those that built on them.
        self.unfinished: set[Key] = set()

    def get(self, task: str, turn: int = 0) -> Step | None:
        return self._steps.get((self.round, task, turn))

    def keep(self, step: Step, finished: bool) -> None:
        """An unfinished step counts in this report, and is done again if the run is resumed."""
        with self._lock:
            self._steps[step.key] = step
        if finished:
            self._recording.add_step(step)
            self._stored.add(step.key)
            return
        self.unfinished.add(step.key)
        if step.key not in self._stored:  # Work that was cut short at its pause is still good.
            self._recording.add_step(replace(step, state="unfinished"))

    def steps(self, tasks: Collection[str] | None = None) -> list[Step]:
        """Those of earlier rounds that still hold, and those of these tasks in this one."""
        with self._lock:
            steps = [
                step
                for step in self._steps.values()
                if self.first_round <= step.round <= self.round
                if step.round < self.round or tasks is None or step.task in tasks
            ]
        return sorted(steps, key=lambda s: (s.round, self._order.index(s.task), s.turn))

    def hear(self, task: str, text: str) -> None:
        self._recording.add_feedback(said := Feedback(self.round, task, text))
        self.feedback = (*self.feedback, said)

    def had_feedback(self, step: Step) -> bool:
        return any((said.round, said.task) == (step.round, step.task) for said in self.feedback)


def joined(steps: Iterable[Step]) -> Ledger:
    return Ledger(*(step.evidence for step in steps))
