"""A model's reply, whichever provider's client returned it."""

import json
from typing import Any

from crewai.utilities.agent_utils import extract_tool_call_info


def plain_reply(reply: Any) -> Any:
    """Text, or tool calls in one shape for all providers."""
    if not isinstance(reply, list):
        return reply
    calls = filter(None, map(extract_tool_call_info, reply))
    return [{"name": name, "arguments": _parsed(arguments)} for _, name, arguments in calls]


def _parsed(arguments: dict[str, Any] | str) -> Any:
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments
