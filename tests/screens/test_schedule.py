import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.errors import UsageError
from finance_crew.screens.schedule import read_schedule
from tests.screens.synthetic import Filer, write

SCREENS = 'my growers:\n  where: revenue_growth > 20%\n  schedule: "30 6 * * MON-FRI"\n'
THEIRS = b"MAILTO=me\n\n# caf\xe9 \x0c\n0 1 * * * backup 50\\%\n"
FAKE = """#!/bin/sh
if [ -e "$TABLE.broken" ]; then echo "crontab: permission denied" >&2; exit 1; fi
if [ "$1" != -l ]; then cat > "$TABLE"
elif [ -e "$TABLE" ]; then cat "$TABLE"
else echo "no crontab for you" >&2; exit 1; fi
"""


@pytest.fixture
def crontab(tmp_path):
    """The file behind a fake `crontab` command."""
    (tmp_path / "crontab").write_text(FAKE)
    (tmp_path / "crontab").chmod(0o755)
    os.environ |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TABLE": str(tmp_path / "table")}
    return tmp_path / "table"


def test_install_and_remove_change_only_our_block(crontab, configure, cli):
    configure(SCREENS)
    crontab.write_bytes(THEIRS)
    for _ in range(2):
        assert cli("schedule", "install").code == 0
    assert crontab.read_bytes() == THEIRS + cli("schedule", "show").out.encode()
    crontab.write_bytes(crontab.read_bytes() + b"@daily later\n")
    configure(SCREENS.replace("30 6", "0 9"))
    cli("schedule", "install")
    assert re.search(rb"\n0 9 .*\n# END .*\n@daily later\n$", crontab.read_bytes())
    assert cli("schedule", "remove").code == 0
    assert crontab.read_bytes() == THEIRS + b"@daily later\n"


def test_two_projects_keep_their_own_blocks(crontab, cli, tmp_path, monkeypatch):
    cli("schedule", "install")
    first = crontab.read_text()
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    cli("schedule", "install")
    assert crontab.read_text().count("--scheduled") == 2
    cli("schedule", "remove")
    assert crontab.read_text() == first


def test_a_crontab_that_cannot_be_read_or_has_half_a_block_is_left_alone(crontab, cli):
    cli("schedule", "install")
    crontab.write_text(damaged := re.sub("# END.*", "@daily mine", crontab.read_text()))
    assert cli("schedule", "remove").code == 2
    Path(f"{crontab}.broken").touch()
    refused = cli("schedule", "install")
    assert (refused.code, "permission denied" in refused.err) == (1, True)
    assert crontab.read_text() == damaged


def test_a_line_works_in_a_bare_environment_from_awkward_folders(
    cli, tmp_path, monkeypatch, webhook
):
    project = tmp_path / "my 100% $(touch hacked) it's"
    (project / "config").mkdir(parents=True)
    (project / "config" / "screens.yaml").write_text(SCREENS)
    os.environ["FINANCE_CREW_HOME"] = "50% home"
    monkeypatch.chdir(project)
    cli("data", "import", write(tmp_path / "sec", Filer(1, "ONE")))
    assert "Cron will not see FINANCE_CREW_NOTIFY" in cli("schedule", "show").err
    (project / ".env").write_text(f"FINANCE_CREW_NOTIFY={os.environ['FINANCE_CREW_NOTIFY']}")
    shown = cli("schedule", "show")
    assert (shown.err, "secret-path" in shown.out) == ("", False)
    command = shown.out.splitlines()[1].removeprefix("30 6 * * mon-fri ")
    assert not re.search(r"(?<!\\)%", command)
    subprocess.run(["/bin/sh", "-c", command.replace("\\%", "%")], env={}, cwd=tmp_path, check=True)
    [result] = (project / "50% home" / "screens" / "my growers").glob("*.json")
    assert json.loads(result.read_text())["entered"] == ["ONE"]
    assert (len(webhook.requests), list(tmp_path.rglob("hacked"))) == (1, [])


@pytest.mark.parametrize(
    "text",
    ["daily", "61 * * * *", "0 7 * *", "0 0 7 * * *", "0 7 L * *", "0 0 31 2 *", "* * * * *\nrm x"],
)
def test_a_schedule_that_cron_would_not_run_is_refused(text):
    with pytest.raises(UsageError, match="0 7"):
        read_schedule(text)


@given(st.lists(st.text("0159*/-,#Lmon%\n;", min_size=1, max_size=4), min_size=4, max_size=6))
def test_a_schedule_is_five_plain_fields_or_an_error(fields):
    try:
        schedule = read_schedule(" ".join(fields))
    except UsageError as error:
        assert "schedule" in str(error)
    else:
        assert re.fullmatch(r"[\w*/,-]+( [\w*/,-]+){4}", schedule)
