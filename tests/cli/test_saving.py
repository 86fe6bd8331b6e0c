import json
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "command",
    [
        ["metrics", "Quillwing Airways", "-m", "revenue"],
        ["segments", "Marrowfield Devices"],
        ["screen", "consumer-growth"],
    ],
    ids=lambda command: command[0],
)
def test_out_saves_what_is_printed(cli, demo_home, command):
    outcome = cli(*command, "--as-of", "2026-03-02", "--json", "--out", "result.json")
    saved = json.loads(Path("result.json").read_text())
    assert "2026-03-02" in saved.pop("notice")
    assert (outcome.code, saved) == (0, outcome.json)
    assert outcome.err.endswith("Saved result.json\n")


def test_a_list_of_screens_cannot_be_saved(cli):
    outcome = cli("screen", "--list", "--out", "screens.json")
    assert (outcome.code, "Leave out --list" in outcome.err) == (2, True)
