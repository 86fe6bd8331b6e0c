"""`crewai train`: feedback becomes standing instructions, in the file that CrewAI reads."""

import os
from pickle import PickleError

from crewai.utilities.constants import CREWAI_TRAINED_AGENTS_FILE_ENV
from crewai.utilities.training_handler import CrewTrainingHandler

from finance_crew.errors import UsageError
from finance_crew.orchestration.config import CrewConfig
from finance_crew.runs.recording import Recording
from finance_crew.settings import Settings
from finance_crew.tools import TOOLS


class Training:
    """The person's own words are kept. CrewAI's training has a model reword them."""

    def __init__(self, file: str, settings: Settings) -> None:
        self._config = CrewConfig.load(settings.config, TOOLS)
        self._file = CrewTrainingHandler(file)
        try:
            self._learned = dict(self._file.load())
            self._file.save(self._learned)
        except (OSError, PickleError, TypeError, ValueError):
            raise UsageError(
                f"{file} cannot hold the training. Name another file with -f."
            ) from None
        os.environ[CREWAI_TRAINED_AGENTS_FILE_ENV] = file  # So that each round builds on the last.

    def learn(self, recording: Recording) -> str:
        """Keep a run's feedback, and say how much there was."""
        said = [(step.task, text) for step in recording.steps() for text in step.feedback]
        for task, text in said:
            role = self._config.agents[self._config.tasks[task].agent].role
            entry = self._learned.setdefault(role, {"suggestions": []})
            entry["suggestions"] = list(dict.fromkeys([*entry["suggestions"], text]))
        self._file.save(self._learned)
        return f"Instructions added to {self._file.file_path}: {len(said)}."
