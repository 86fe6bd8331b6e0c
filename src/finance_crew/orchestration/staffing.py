"""The model that does a task."""

from crewai import BaseLLM

from finance_crew.errors import UsageError
from finance_crew.orchestration.assignment import Assignment
from finance_crew.orchestration.builtin.llm import BuiltinLLM
from finance_crew.orchestration.metering import MeteredLLM
from finance_crew.orchestration.models import connect
from finance_crew.runs.prices import Tariff, Tokens
from finance_crew.runs.recorder import Recorder
from finance_crew.settings import BUILTIN


def language_model(assignment: Assignment, recorder: Recorder) -> BaseLLM:
    config, settings = assignment.config, assignment.settings
    if (name := assignment.model(recorder.task)) == BUILTIN:
        return BuiltinLLM(model=BUILTIN, assignment=assignment)
    client = connect(name, settings, config.agents[config.tasks[recorder.task].agent])
    own = {model: (p.input, p.output) for model, p in assignment.options.prices.items()}
    tariff = Tariff(name, client.provider, client.model, own)
    if assignment.budget.max_cost is not None and tariff.cost(Tokens(0, 0)) is None:
        raise UsageError(
            f'The price of "{name}" is unknown, so a cap in dollars cannot be kept. Give its '
            "price under `prices` in crew.yaml, or cap --max-tokens or --max-calls instead."
        )
    return MeteredLLM(
        model=name, client=client, tariff=tariff, recorder=recorder, settings=settings
    )
