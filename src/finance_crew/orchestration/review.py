"""The pause for a person's feedback that a task's `human_input` asks for."""

import re
import threading
from collections.abc import Callable

from finance_crew.orchestration.terminal import Terminal
from finance_crew.runs.budget import Meter
from finance_crew.runs.question import MAX_QUESTION, tidied

PROMPT = 'Enter accepts, "all" accepts the rest, "stop" stops. Or type feedback: '
ANSWER_PROMPT = 'Enter goes on without an answer, "stop" stops. Or type your answer: '
STOPPED = "You stopped the run before it was done."

_ACCEPTS = re.compile(
    r"((ok(ay)?|k|y(es|ep|eah)?|sure|fine|((looks|sounds|all) )?(good|great)|perfect|no changes?"
    r"|lgtm|accept(ed)?|approved?|go( on| ahead)?|continue|proceed|thanks|please) ?)*"
)
_ACCEPTS_ALL = re.compile(r"a|((accept|yes|ok) (to )?)?(all( the rest)?|the rest)")
_STOPS = re.compile(r"s|q|(please )?(stop|quit|exit|abort|cancel)( (here|now|please))?")
_REFUSES = re.compile(r"n|no|nope")


class Review:
    def __init__(self, terminal: Terminal, meter: Meter, wanted: bool) -> None:
        self._terminal = terminal
        self._meter = meter
        self._turn = threading.Lock()
        self.is_on = wanted

    def ask(self, shown: Callable[[], str], is_question: bool = False) -> str | None:
        """The person's feedback, or None if they accept. To a question, "yes" is an answer."""
        with self._turn:
            text = f"\n{shown()}\n" if self.is_on else ""
            while self.is_on:
                line = self._terminal.ask(text, ANSWER_PROMPT if is_question else PROMPT)
                said = tidied(line or "")
                words = " ".join(re.sub(r"[.,!'\"]", " ", said.lower()).split())
                if _STOPS.fullmatch(words) and not (is_question and len(words) == 1):
                    self._meter.stop(STOPPED)
                self._meter.check()
                if len(said) > MAX_QUESTION:
                    text = f"That is over {MAX_QUESTION:,} characters. Say it in fewer."
                elif is_question and said:
                    return said
                elif line is None or _ACCEPTS_ALL.fullmatch(words):
                    self.is_on = False
                elif _REFUSES.fullmatch(words):
                    text = "What should change?"
                else:
                    return None if _ACCEPTS.fullmatch(words) else said
            return None
