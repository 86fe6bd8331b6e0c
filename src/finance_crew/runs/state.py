"""How far a run has come: the round that it is in, and the steps that its tasks have stored."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from finance_crew.evidence import Ledger
from finance_crew.runs.records import Feedback, Step
from finance_crew.runs.store import StoredRun


@dataclass(frozen=True, slots=True)
class RunState:
    """One round, which is one kickoff of a fresh crew. Only the runner makes the next."""

    #: How often the writer may still send for more evidence.
    send_backs_left: int
    round: int = 0
    #: Rounds before this one answered a question that the person has since changed.
    first_round: int = 0
    #: What the writer said it lacked at the end of the last round.
    evidence_request: str | None = None
    #: Whether the person's own feedback caused this round, so that only its draft is shown.
    follows_feedback: bool = False

    def sent_back(self, evidence_request: str, follows_feedback: bool) -> "RunState":
        """The next round, which adds to the evidence. It is free if the person caused it."""
        left = self.send_backs_left if follows_feedback else self.send_backs_left - 1
        return RunState(left, self.round + 1, self.first_round, evidence_request, follows_feedback)

    def started_over(self) -> "RunState":
        """The next round, which drops the evidence so far."""
        following = self.round + 1
        return RunState(self.send_backs_left, following, following, follows_feedback=True)


class StepLog:
    """A run's steps and feedback, which are stored as they are added.

    Each task works in a ledger of its own, and ledgers are joined in the order of tasks.yaml. So
    the order in which parallel agents finish changes no id, and a stored step can stand in for
    its task when the run is resumed.
    """

    def __init__(self, stored: StoredRun, order: Sequence[str]) -> None:
        self._stored = stored
        self._order = order
        self._lock = threading.Lock()
        usable = (s for s in stored.steps() if s.state != "unfinished" and s.task in order)
        self._steps = {step.key: step for step in usable}
        self._ever_finished = set(self._steps)
        self._unfinished: set[tuple[int, str, int]] = set()
        self.feedback = tuple(said for said in stored.feedback() if said.task in order)

    def get(self, round: int, task: str, turn: int = 0) -> Step | None:
        return self._steps.get((round, task, turn))

    def so_far(self, state: RunState, tasks: Collection[str] | None = None) -> list[Step]:
        """The steps of earlier rounds that still hold, and those of `tasks` in this round."""
        with self._lock:
            steps = [
                step
                for step in self._steps.values()
                if state.first_round <= step.round <= state.round
                if step.round < state.round or tasks is None or step.task in tasks
            ]
        return sorted(steps, key=lambda s: (s.round, self._order.index(s.task), s.turn))

    def add(self, step: Step, finished: bool) -> None:
        """An unfinished step counts in this report, and is done again if the run is resumed."""
        with self._lock:
            self._steps[step.key] = step
        if finished:
            self._stored.add_step(step)
            self._ever_finished.add(step.key)
            return
        self._unfinished.add(step.key)
        if step.key not in self._ever_finished:  # Work cut short at its pause is still good.
            self._stored.add_step(replace(step, state="unfinished"))

    def is_finished(self, step: Step) -> bool:
        """False if it failed, was cut short, or built on a step that did."""
        return step.key not in self._unfinished

    @property
    def has_unfinished(self) -> bool:
        return bool(self._unfinished)

    def add_feedback(self, feedback: Feedback) -> None:
        self._stored.add_feedback(feedback)
        self.feedback = (*self.feedback, feedback)

    def had_feedback(self, step: Step) -> bool:
        return any((said.round, said.task) == (step.round, step.task) for said in self.feedback)


def joined_ledger(steps: Iterable[Step]) -> Ledger:
    return Ledger(*(step.evidence for step in steps))
