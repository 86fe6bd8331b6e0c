"""`crewai train`: feedback becomes standing instructions, in a file of CrewAI's format."""

import os
import pickle
from pathlib import Path
from typing import Any, NoReturn

from finance_crew.agents.config import CrewConfig
from finance_crew.environment import variable
from finance_crew.errors import UsageError
from finance_crew.runs.store import StoredRun

#: CrewAI's name for the setting, and its default.
SETTING, DEFAULT_FILE = "CREWAI_TRAINED_AGENTS_FILE", "trained_agents_data.pkl"
MAX_BYTES = 1_000_000


class _DataOnly(pickle.Unpickler):
    """CrewAI would run whatever code a pickle in the current folder holds."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError


def read_training() -> dict[str, list[str]]:
    """By agent's role, what it has been taught."""
    if not (path := _path()).exists():
        return {}
    try:
        with path.open("rb") as file:
            learned: Any = _DataOnly(file).load() if path.stat().st_size <= MAX_BYTES else None
        return {str(role): [*map(str, own["suggestions"])] for role, own in learned.items()}
    except Exception:  # Unpickling may raise anything.
        raise UsageError(
            f"{path} is not a crew's training. Move it away, or train again."
        ) from None


def train_into(file: str) -> None:
    """Have this process's runs use the file, so that each builds on the last."""
    os.environ[SETTING] = file
    _save(read_training())


def learn(stored: StoredRun, config: CrewConfig) -> str:
    """Keep a run's feedback word for word, and say how much there was."""
    learned, feedback = read_training(), stored.feedback()
    for said in feedback:
        role = config.agent_of(said.task).role
        learned[role] = list(dict.fromkeys([*learned.get(role, ()), said.text]))
    _save(learned)
    return f"Instructions added to {_path()}: {len(feedback)}."


def _path() -> Path:
    return Path(variable(SETTING) or DEFAULT_FILE)


def _save(learned: dict[str, list[str]]) -> None:
    try:
        _path().write_bytes(pickle.dumps({r: {"suggestions": own} for r, own in learned.items()}))
    except OSError as error:
        raise UsageError(f"Cannot write {_path()}: {error.strerror}. Name another file.") from None
