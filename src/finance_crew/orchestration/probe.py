"""One small call, to learn whether a model can use a tool."""

from typing import Any

from crewai import BaseLLM

from finance_crew.errors import FinanceCrewError
from finance_crew.orchestration.containment import contained
from finance_crew.orchestration.failures import explain
from finance_crew.orchestration.replies import plain_reply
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
        with contained():
            reply = model.call(PROMPT, tools=[TOOL])
    except Exception as error:  # Each provider's client has errors of its own.
        raise FinanceCrewError(f"{model.model}: {explain(error, settings)}") from None
    calls = plain_reply(reply) if isinstance(reply, list) else ()
    return any(c["name"] == "quote" and "ACME" in str(c["arguments"]).upper() for c in calls)
