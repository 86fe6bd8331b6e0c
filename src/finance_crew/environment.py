"""The variables that settings are read from: the process's environment, and then `.env`.

A command owns its process, so there `.env` goes into `os.environ`. A program that calls the Python
API keeps its environment as it was, unless a library that reads nothing else needs `.env`.
"""

import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

#: Proxies, certificates and the model hub are set up by libraries, from `os.environ` alone.
_FOR_LIBRARIES = re.compile(r"\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE|HF_\w+")

_is_command = ContextVar("is_command", default=False)
_importing = threading.Lock()
_dotenv: Mapping[str, str] = {}
_exported: dict[str, str] = {}


def variable_names() -> list[str]:
    return [*_dotenv, *os.environ]


def variable(name: str) -> str | None:
    """Its value without the space around it, or None if it is unset or empty."""
    return os.environ.get(name, _dotenv.get(name, "")).strip() or None


def use_dotenv(values: Mapping[str, str]) -> None:
    """Take these as the values of `.env`, in place of any that were read before."""
    global _dotenv
    _dotenv = values
    for name, value in list(_exported.items()):
        if os.environ.get(name) == value != values.get(name):
            del os.environ[name], _exported[name]
    _export([name for name in values if _is_command.get() or _FOR_LIBRARIES.fullmatch(name)])


def export_dotenv() -> None:
    """Put `.env` into `os.environ`, for a cloud's SDK, LiteLLM or someone else's tool."""
    _export(list(_dotenv))


@contextmanager
def as_command() -> Iterator[None]:
    """Within this block, all of `.env` goes into `os.environ` when it is read."""
    token = _is_command.set(True)
    try:
        yield
    finally:
        _is_command.reset(token)


@contextmanager
def importing_crewai() -> Iterator[None]:
    """Keep CrewAI's first import from loading a `.env` of its own choice and setting variables."""
    with _importing:
        if "crewai" in sys.modules:
            yield
            return
        with _restoring("PYTHON_DOTENV_DISABLED", "TOKENIZERS_PARALLELISM"):
            os.environ["PYTHON_DOTENV_DISABLED"] = "1"
            yield


@contextmanager
def _restoring(*names: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in names}
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _export(names: list[str]) -> None:
    for name in names:
        if name not in os.environ:
            os.environ[name] = _exported[name] = _dotenv[name]
