"""One task's calls: each is held to the budget, timed and stored."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from finance_crew.errors import UsageError
from finance_crew.runs.budget import Halted, Meter
from finance_crew.runs.recording import Recording
from finance_crew.runs.records import Call


@dataclass(frozen=True)
class Recorder:
    recording: Recording
    meter: Meter
    task: str

    @contextmanager
    def call(
        self, kind: Literal["model", "tool"], name: str, request: dict[str, Any]
    ) -> Iterator[Call]:
        """The block fills in the reply."""
        now = datetime.now().astimezone().isoformat(timespec="milliseconds")
        call, started = Call(kind, self.task, name, request, now), time.monotonic()
        with self.recording.calling(call):
            try:
                yield call
            except Halted:
                raise
            except Exception as error:
                call.status = "refused" if isinstance(error, UsageError) else "failed"
                call.reply = call.reply or str(error)
                raise
            finally:
                call.seconds = round(time.monotonic() - started, 3)

    def tool(
        self, name: str, arguments: dict[str, Any], work: Callable[[], tuple[str, bool]]
    ) -> str:
        """`work` gives the answer, and whether it went well."""
        self.meter.check()
        with self.call("tool", name, arguments) as call:
            answer, succeeded = self.meter.in_time(work)
            call.reply, call.status = answer, "ok" if succeeded else "failed"
        return answer
