"""One small call, to learn whether a model can use a tool."""

from typing import Any

from crewai import BaseLLM
from crewai.core.providers.human_input import SyncHumanInputProvider
from crewai.utilities.agent_utils import extract_tool_call_info

from finance_crew.errors import FinanceCrewError
from finance_crew.orchestration.containment import contained
from finance_crew.orchestration.failures import explain
from finance_crew.settings import Settings

PROMPT = "Call the quote tool for the ticker ACME. Do not answer in words."
TOOL: dict[str, Any] = {
    "type": "function",
    "function": {
        "name": "quote",
        "description": "The latest share price.",
        "parameters": {
            "type": "object",
            "properties": {"ticker": {"type": "string"}},
            "required": ["ticker"],
            "additionalProperties": False,
        },
    },
}


def calls_tools(model: BaseLLM, settings: Settings) -> bool:
    """Given no function to run, every CrewAI client returns the model's calls as a list."""
    try:
        with contained(SyncHumanInputProvider()):
            reply = model.call(PROMPT, tools=[TOOL])
    except Exception as error:  # Each provider's client has errors of its own.
        raise FinanceCrewError(f"{model.model}: {explain(error, settings)}") from None
    calls = filter(None, map(extract_tool_call_info, reply)) if isinstance(reply, list) else ()
    return any(name == "quote" and "ACME" in str(given).upper() for _, name, given in calls)
