import os
from pathlib import Path

import pytest

from finance_crew.errors import UsageError
from finance_crew.settings import Settings


def test_a_dotenv_saved_on_windows_is_read_and_the_environment_wins():
    lines = [
        'FMP_API_KEY = "from-file"',
        "",
        "export MODEL=from-file  # a comment",
        "SEC_BASE_URL=",
    ]
    Path(".env").write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")
    os.environ["MODEL"] = "from-environment"
    settings = Settings.load()
    assert (settings.fmp_api_key, settings.model, settings.sec_base_url) == (
        "from-file",
        "from-environment",
        None,
    )
    assert "from-file" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FMP_BASE_URL", "example.com"),
        ("FINANCE_CREW_OFFLINE", "maybe"),
        ("FINANCE_CREW_MODEL_TIMEOUT", "-1"),
        ("SEC_USER_AGENT", "Name\nX-Injected: yes"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    os.environ[name] = value
    with pytest.raises(UsageError, match=name):
        Settings.load()


def test_a_dotenv_that_is_not_utf8_says_how_to_save_it():
    Path(".env").write_text("MODEL=x", encoding="utf-16")
    with pytest.raises(UsageError, match="UTF-8"):
        Settings.load()


def test_a_changed_dotenv_takes_the_place_of_the_last(monkeypatch):
    monkeypatch.delenv("PYTHON_DOTENV_DISABLED")
    Path(".env").write_text("FMP_API_KEY=first\nMODEL=first")
    Settings.load()
    os.environ["MODEL"] = "mine"
    Path(".env").write_text("FMP_API_KEY=second\nMODEL=second")
    assert (Settings.load().fmp_api_key, Settings.load().model) == ("second", "mine")
    Path(".env").unlink()
    assert Settings.load().fmp_api_key is None


@pytest.mark.parametrize(("file", "is_ours"), [("database.yaml", False), ("crew.yaml", True)])
def test_a_config_folder_without_a_crew_gets_the_packaged_one(cli, demo_home, file, is_ours):
    Path("config").mkdir()
    Path("config", file).write_text("max_calls: 5")
    assert (Settings.load().config == Path("config")) == is_ours
    assert cli("ask", "What is Fizzwick's revenue?").code == 0
