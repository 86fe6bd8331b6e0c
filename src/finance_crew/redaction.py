"""Keeping keys and control characters out of whatever is shown, sent or stored."""

import re
from functools import cache
from typing import Any

from finance_crew.environment import variable, variable_names

SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|_PAT|_JWT)$|_BEARER_TOKEN_")


def printable(text: str) -> str:
    """Text from a service cannot move the cursor or retitle the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def redact(text: str) -> str:
    """Blank out every key in the environment, for text that a third party wrote."""
    return _without(_keys(), text)


def one_line(text: str) -> str:
    """What someone typed, on one line, with no key and no byte that was not text."""
    return redact(" ".join(text.encode(errors="replace").decode().split()))


def scrubbed(document: Any) -> Any:
    """A copy of nested lists and dicts, with every text redacted and fit to be encoded."""
    keys = _keys()

    def copy(value: Any) -> Any:
        if isinstance(value, dict):
            return {copy(name): copy(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [copy(item) for item in value]
        if isinstance(value, str):
            return _without(keys, value.encode(errors="replace").decode())
        return value

    return copy(document)


def _keys() -> dict[str, str]:
    secret = filter(_is_secret, variable_names())
    return {name: key for name in secret if len(key := variable(name) or "") >= 8}


@cache
def _is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name))


def _without(keys: dict[str, str], text: str) -> str:
    for name, key in keys.items():
        text = text.replace(key, f"[{name}]")
    return text
