"""A model provider's exception, in a few words that name the fix."""

from pathlib import Path
from traceback import extract_tb

from finance_crew.errors import FinanceCrewError
from finance_crew.settings import Settings, redact


def explain(error: BaseException, settings: Settings) -> str:
    """Providers' messages can quote the key, so the known failures are reworded."""
    if isinstance(error, FinanceCrewError):
        return str(error)
    chain = _causes(error)
    kinds = " ".join(type(cause).__name__ for cause in chain)
    statuses = (getattr(cause, "status_code", None) for cause in chain)
    status = next((code for code in statuses if isinstance(code, int)), 0)
    if status in (401, 403):
        return "The model's provider rejected the key. Check its API key, such as OPENAI_API_KEY."
    if status == 404:
        return "The provider has no such model. Check MODEL, and OPENAI_BASE_URL if it is set."
    if status == 429:
        return "The model's rate limit or quota is spent. Wait, or check your account."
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
    detail = " ".join(redact(str(error)).split())[:200]
    if "/finance_crew/" in Path(extract_tb(error.__traceback__)[-1].filename).as_posix():
        return f"Finance Crew has a bug ({type(error).__name__}: {detail}). Please report it."
    return f"The model's reply was unusable ({detail}). Check MODEL and OPENAI_BASE_URL."


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error and error not in chain:  # CrewAI re-raises in a way that closes the chain.
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain
