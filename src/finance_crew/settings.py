"""Every setting, read once from the environment and `.env`."""

import os
import re
import string
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from platformdirs import user_data_path

from finance_crew.environment import use_dotenv, variable
from finance_crew.errors import UsageError

BUILTIN = "builtin"
CONFIG_FILES = (
    "agents.yaml",
    "tasks.yaml",
    "crew.yaml",
    "screens.yaml",
    "reports.yaml",
    "watchlists.yaml",
)


@dataclass(frozen=True)
class Settings:
    """docs/configuration.md says what each one means."""

    home: Path
    config: Path
    knowledge: Path | None = None
    offline: bool = False
    model: str | None = None
    model_timeout: float = 120
    http_timeout: float = 20
    send_backs: int = 1
    openai_base_url: str | None = None
    openai_api_key: str | None = field(default=None, repr=False)
    fmp_api_key: str | None = field(default=None, repr=False)
    fmp_base_url: str = "https://financialmodelingprep.com/stable"
    sec_user_agent: str | None = None
    sec_base_url: str | None = None
    serper_api_key: str | None = field(default=None, repr=False)
    serper_base_url: str = "https://google.serper.dev"
    tavily_api_key: str | None = field(default=None, repr=False)
    tavily_base_url: str = "https://api.tavily.com"
    allowed_hosts: tuple[str, ...] = ()
    notify: tuple[str, ...] = field(default=(), repr=False)
    fmp_calls_per_minute: int = 300
    tiingo_api_key: str | None = field(default=None, repr=False)
    tiingo_base_url: str = "https://api.tiingo.com"
    treasury_base_url: str = "https://home.treasury.gov"

    @classmethod
    def load(cls, *, offline: bool = False, dotenv: bool = True) -> "Settings":
        """Read the settings. The environment wins over `./.env`."""
        use_dotenv(_read_dotenv() if dotenv and Path(".env").is_file() else {})
        return cls(
            home=_path("FINANCE_CREW_HOME") or user_data_path("finance-crew"),
            config=_path("FINANCE_CREW_CONFIG") or _project_folder("config", *CONFIG_FILES),
            knowledge=_path("FINANCE_CREW_KNOWLEDGE") or _project_folder("knowledge", "*"),
            notify=tuple((variable("FINANCE_CREW_NOTIFY") or "").split()),
            fmp_calls_per_minute=_count("FMP_CALLS_PER_MINUTE", cls.fmp_calls_per_minute, 1, 9999),
            offline=offline or _switch("FINANCE_CREW_OFFLINE"),
            model=variable("MODEL"),
            model_timeout=_seconds("FINANCE_CREW_MODEL_TIMEOUT") or cls.model_timeout,
            http_timeout=_seconds("FINANCE_CREW_HTTP_TIMEOUT") or cls.http_timeout,
            send_backs=_count("FINANCE_CREW_SEND_BACKS", cls.send_backs, 0, 5),
            openai_base_url=url_setting("OPENAI_BASE_URL") or url_setting("OPENAI_API_BASE"),
            openai_api_key=ascii_setting("OPENAI_API_KEY"),
            fmp_api_key=ascii_setting("FMP_API_KEY"),
            fmp_base_url=url_setting("FMP_BASE_URL") or cls.fmp_base_url,
            tiingo_api_key=ascii_setting("TIINGO_API_KEY"),
            tiingo_base_url=url_setting("TIINGO_BASE_URL") or cls.tiingo_base_url,
            treasury_base_url=url_setting("TREASURY_BASE_URL") or cls.treasury_base_url,
            sec_user_agent=_contact("SEC_USER_AGENT"),
            sec_base_url=url_setting("SEC_BASE_URL"),
            serper_api_key=ascii_setting("SERPER_API_KEY"),
            serper_base_url=url_setting("SERPER_BASE_URL") or cls.serper_base_url,
            tavily_api_key=ascii_setting("TAVILY_API_KEY"),
            tavily_base_url=url_setting("TAVILY_BASE_URL") or cls.tavily_base_url,
            allowed_hosts=tuple(
                re.findall(r"[^\s,]+", variable("FINANCE_CREW_ALLOWED_HOSTS") or "")
            ),
        )


def packaged_folder(name: str) -> Path:
    """A folder that ships with the product: inside the wheel, or at the root of a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parents[1] / name


def _read_dotenv() -> dict[str, str]:
    from dotenv import dotenv_values

    try:
        values = dotenv_values(".env", encoding="utf-8-sig", interpolate=False)
        if "\0" not in f"{''.join(values)}{''.join(filter(None, values.values()))}":
            return {name.upper(): value for name, value in values.items() if value}
    except (ValueError, OSError):
        pass
    raise UsageError(".env cannot be read as UTF-8 text. Save it as UTF-8.")


def _project_folder(name: str, *holding: str) -> Path:
    """Another program's ./config is not ours."""
    local = Path(name)
    return local if any(any(local.glob(files)) for files in holding) else packaged_folder(name)


def _path(name: str) -> Path | None:
    """A path with `~` and variables such as `$HOME` filled in, as a shell would."""
    if not (text := variable(name)):
        return None
    path = os.path.expanduser(os.path.expandvars(text))  # noqa: PTH111  Path's own can raise.
    if os.path.exists(text) and not os.path.exists(path):  # noqa: PTH110
        return Path(text)  # A folder that is really named so, and may hold the user's stores.
    if (unset := re.search(r"^~[^/]*|\$\{?[A-Za-z_]\w*\}?", path)) and not Path(path).exists():
        raise UsageError(f"{name} holds {unset[0]}, which is not defined. Write the whole path.")
    return Path(path)


def _contact(name: str) -> str | None:
    """A name and address fit for an HTTP header: accents are dropped, and other letters escaped."""
    if not (text := variable(name)):
        return None
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    if re.search(r"[\x00-\x1f]", text):
        raise UsageError(f"{name} holds a line break or a control character. Type it again.")
    return quote("".join(letters), safe=f"{string.punctuation} ", errors="replace")


def ascii_setting(name: str) -> str | None:
    """A key, or anything else that must fit into an HTTP header."""
    text = variable(name)
    if text and not (text.isascii() and text.isprintable()):
        raise UsageError(f"{name} holds a line break or a non-ASCII character. Type it again.")
    return text


def url_setting(name: str, scheme: str | None = None) -> str | None:
    """A service's address, with no final slash. `scheme` is assumed where none is written."""
    if not (text := variable(name)):
        return None
    url = f"{scheme}://{text}" if scheme and "://" not in text else text
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.rstrip("/")
    raise UsageError(f"{name} must be an address that starts with https:// or http://.")


def _switch(name: str) -> bool:
    text = (variable(name) or "0").lower()
    if text not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise UsageError(f'{name} is "{text}". Set it to 1 or 0.')
    return text in ("1", "true", "yes", "on")


def _seconds(name: str) -> float | None:
    text = variable(name)
    if text and not (re.fullmatch(r"\d{1,5}(\.\d+)?", text) and float(text) > 0):
        raise UsageError(f'{name} is "{text}". Set it to a number of seconds, such as 60.')
    return float(text) if text else None


def _count(name: str, default: int, least: int, most: int) -> int:
    text = variable(name) or str(default)
    if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
        raise UsageError(f'{name} is "{text}". Set it to a whole number from {least} to {most}.')
    return int(text)
