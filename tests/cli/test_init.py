import stat
from pathlib import Path

import pytest

from finance_crew.settings import Settings, packaged_folder


def test_it_writes_a_project_that_is_then_used(cli, monkeypatch):
    outcome = cli("init", "new/desk")
    assert (outcome.code, outcome.err) == (0, "")
    assert "wrote new/desk/config/agents.yaml\n" in outcome.out
    monkeypatch.chdir("new/desk")
    settings = Settings.load()
    assert (settings.config, settings.knowledge) == (Path("config"), Path("knowledge"))
    for shipped in packaged_folder("config").rglob("*.*"):
        copy = shipped.relative_to(packaged_folder("config").parent)
        assert copy.read_bytes() == shipped.read_bytes()
    assert stat.S_IMODE(Path(".env").stat().st_mode) == 0o600
    assert Path(".gitignore").read_text() == ".env\n"


def test_it_overwrites_nothing_and_restores_what_is_missing(cli):
    everything = cli("init", "--json").json["written"]
    for name in everything:
        Path(name).write_text("mine")
    Path("config/tasks.yaml").unlink()
    outcome = cli("init", "--json")
    assert outcome.json["written"] == ["config/tasks.yaml"]
    assert [Path(name).read_text() for name in outcome.json["kept"]] == ["mine"] * (
        len(everything) - 1
    )
    assert ".gitignore does not list .env" in outcome.err


def test_it_does_not_write_through_a_link(cli):
    Path(".env").symlink_to("elsewhere")
    assert "kept  .env\n" in cli("init").out
    assert not Path("elsewhere").exists()


@pytest.mark.parametrize(("file", "folder"), [("desk", "desk"), ("config", ".")])
def test_a_file_in_the_way_is_explained(cli, file, folder):
    Path(file).write_text("mine")
    outcome = cli("init", folder)
    assert (outcome.code, "a file is in the way" in outcome.err) == (2, True)
