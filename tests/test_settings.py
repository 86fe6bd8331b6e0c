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
