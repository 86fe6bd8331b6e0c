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


def test_a_path_in_dotenv_may_use_variables(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHON_DOTENV_DISABLED")
    del os.environ["FINANCE_CREW_HOME"]
    os.environ["HOME"] = str(tmp_path)
    Path(".env").write_text("FINANCE_CREW_HOME=$HOME/fc")
    assert Settings.load().home == tmp_path / "fc"
    Path("$HOME/fc").mkdir(parents=True)
    assert Settings.load().home == Path("$HOME/fc")


@pytest.mark.parametrize("path", ["$NO_SUCH_NAME/fc", "~no-such-user/fc"])
def test_a_path_with_something_undefined_is_refused(path):
    os.environ["FINANCE_CREW_HOME"] = path
    with pytest.raises(UsageError, match="not defined"):
        Settings.load()


def test_any_name_can_be_a_contact():
    os.environ["SEC_USER_AGENT"] = "Zoë Søren z@example.com"
    assert Settings.load().sec_user_agent == "Zoe S%C3%B8ren z@example.com"
