"""Every setting, read once from the environment and `.env`."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from finance_crew.errors import UsageError

BUILTIN = "builtin"
CONFIG_FILES = ("agents.yaml", "tasks.yaml", "crew.yaml", "screens.yaml")
_from_dotenv: dict[str, str] = {}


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

    @classmethod
    def load(cls, *, offline: bool = False, dotenv: bool = True) -> "Settings":
        """Read the settings. The environment wins over `./.env`."""
        _use_dotenv(_read_dotenv() if dotenv and Path(".env").is_file() else {})
        return cls(
            home=_path("FINANCE_CREW_HOME") or user_data_path("finance-crew"),
            config=_path("FINANCE_CREW_CONFIG") or _project_folder("config", *CONFIG_FILES),
            knowledge=_path("FINANCE_CREW_KNOWLEDGE") or _project_folder("knowledge", "*"),
            notify=tuple((_text("FINANCE_CREW_NOTIFY") or "").split()),
            fmp_calls_per_minute=_count("FMP_CALLS_PER_MINUTE", cls.fmp_calls_per_minute, 1, 9999),
            offline=offline or _switch("FINANCE_CREW_OFFLINE"),
            model=_text("MODEL"),
            model_timeout=_seconds("FINANCE_CREW_MODEL_TIMEOUT") or cls.model_timeout,
            http_timeout=_seconds("FINANCE_CREW_HTTP_TIMEOUT") or cls.http_timeout,
            send_backs=_count("FINANCE_CREW_SEND_BACKS", cls.send_backs, 0, 5),
            openai_base_url=_url("OPENAI_BASE_URL") or _url("OPENAI_API_BASE"),
            openai_api_key=_header("OPENAI_API_KEY"),
            fmp_api_key=_header("FMP_API_KEY"),
            fmp_base_url=_url("FMP_BASE_URL") or cls.fmp_base_url,
            sec_user_agent=_header("SEC_USER_AGENT"),
            sec_base_url=_url("SEC_BASE_URL"),
            serper_api_key=_header("SERPER_API_KEY"),
            serper_base_url=_url("SERPER_BASE_URL") or cls.serper_base_url,
            tavily_api_key=_header("TAVILY_API_KEY"),
            tavily_base_url=_url("TAVILY_BASE_URL") or cls.tavily_base_url,
            allowed_hosts=tuple(re.findall(r"[^\s,]+", _text("FINANCE_CREW_ALLOWED_HOSTS") or "")),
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


def _use_dotenv(values: dict[str, str]) -> None:
    """In the environment, where CrewAI looks for keys, and in place of the last .env's values."""
    for name, value in list(_from_dotenv.items()):
        if os.environ.get(name) == value != values.get(name):
            del os.environ[name], _from_dotenv[name]
    for name in values.keys() - os.environ.keys():
        os.environ[name] = _from_dotenv[name] = values[name]


def _project_folder(name: str, *holding: str) -> Path:
    """Another program's ./config is not ours."""
    local = Path(name)
    return local if any(any(local.glob(files)) for files in holding) else packaged_folder(name)


def _text(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def _path(name: str) -> Path | None:
    return Path(text).expanduser() if (text := _text(name)) else None


def _header(name: str) -> str | None:
    text = _text(name)
    if text and not (text.isascii() and text.isprintable()):
        raise UsageError(f"{name} holds a line break or a non-ASCII character. Type it again.")
    return text


def _url(name: str) -> str | None:
    text = _text(name)
    try:
        valid = not text or (urlsplit(text).scheme in ("http", "https") and urlsplit(text).hostname)
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{name} must be an address that starts with https:// or http://.")
    return text and text.rstrip("/")


def _switch(name: str) -> bool:
    text = (_text(name) or "0").lower()
    if text not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise UsageError(f'{name} is "{text}". Set it to 1 or 0.')
    return text in ("1", "true", "yes", "on")


def _seconds(name: str) -> float | None:
    text = _text(name)
    if text and not (re.fullmatch(r"\d{1,5}(\.\d+)?", text) and float(text) > 0):
        raise UsageError(f'{name} is "{text}". Set it to a number of seconds, such as 60.')
    return float(text) if text else None


def _count(name: str, default: int, least: int, most: int) -> int:
    text = _text(name) or str(default)
    if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
        raise UsageError(f'{name} is "{text}". Set it to a whole number from {least} to {most}.')
    return int(text)
