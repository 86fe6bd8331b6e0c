"""A model provider's exception, in a few words that name the fix."""

import re
from pathlib import Path
from traceback import extract_tb

from finance_crew.errors import FinanceCrewError
from finance_crew.redaction import redact
from finance_crew.settings import Settings

LOOPING = "The model kept calling tools and never reported. Try again, or use another model."


def explain(error: BaseException, settings: Settings) -> str:
    """Providers' messages can quote the key, so the known failures are reworded."""
    if isinstance(error, FinanceCrewError):
        return str(error)
    kinds, status = _kinds(error), _status(error)
    if status in (401, 403):
        return "The model's provider rejected the key. Check its API key, such as OPENAI_API_KEY."
    if status == 404:
        return "The provider has no such model. Check MODEL, and OPENAI_BASE_URL if it is set."
    if status == 429:
        return "The provider takes no more requests (HTTP 429). Wait, or check your quota."
    if status >= 500:
        return f"The model's provider had a server error (HTTP {status}). Try again later."
    if "Timeout" in kinds:
        return (
            f"The model timed out after {settings.model_timeout:g} s. Try again, or raise "
            "FINANCE_CREW_MODEL_TIMEOUT."
        )
    if "Connect" in kinds:
        return "The model could not be reached. Check your connection and OPENAI_BASE_URL."
    if "None or empty" in str(error):
        return "The model returned nothing. Try again, or use another model."
    if "ToolExecutionFailed" in kinds:
        return LOOPING
    detail = " ".join(redact(str(error)).split())[:200]
    if "/finance_crew/" in Path(extract_tb(error.__traceback__)[-1].filename).as_posix():
        return f"Finance Crew has a bug ({type(error).__name__}: {detail}). Please report it."
    return f"The model's reply was unusable ({detail}). Check MODEL and OPENAI_BASE_URL."


def is_passing(error: BaseException) -> bool:
    """Whether the same request may well succeed in a moment."""
    status, kinds = _status(error), _kinds(error)
    return status in (408, 429) or status >= 500 or "Timeout" in kinds or "Connect" in kinds


def is_unbilled(error: BaseException) -> bool:
    """A request that timed out may have been worked on. One refused or never delivered was not."""
    kinds = _kinds(error)
    return _status(error) >= 400 or ("Connect" in kinds and "Timeout" not in kinds)


def asked_wait(error: BaseException) -> float | None:
    """The seconds that the provider said to wait."""
    for cause in _causes(error):
        headers = getattr(getattr(cause, "response", None), "headers", {})
        for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
            if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
                return float(headers[name]) / scale
    return None


def _status(error: BaseException) -> int:
    """Google's client calls it `code`."""
    codes = (getattr(c, name, None) for c in _causes(error) for name in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int)), 0)


def _kinds(error: BaseException) -> str:
    return " ".join(type(cause).__name__ for cause in _causes(error))


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error and error not in chain:  # CrewAI re-raises in a way that closes the chain.
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain
