"""Changing a YAML file that a person has written, and leaving the rest of it alone."""

import random
import re
from pathlib import Path

import pytest
import yaml

from finance_crew.errors import UsageError
from finance_crew.screens.saved import as_typed, load_screens, store_screen
from finance_crew.settings import packaged_folder
from finance_crew.yaml_editing import edit_block

MINE = """\
# My screens.

cheap:
  description: "Cheap, I hope"  # Or a trap.
  # The conditions.
  where:
    - net_margin > 5%  # Profitable.
    # Growing, too.
    - revenue_growth > 0
  columns: [revenue, net_income]  # For size.
  limit: 5

# The second one.
banks:
  sector: financial
  where:
    - return_on_equity > 10%

# The end.
"""


@pytest.fixture
def file():
    Path("config").mkdir()
    (path := Path("config/screens.yaml")).write_text(MINE)
    return path


@pytest.mark.parametrize(
    ("name", "typed", "old", "new"),
    [
        ("cheap", {"limit": "9"}, "limit: 5", "limit: 9"),
        ("cheap", {"limit": ""}, "  limit: 5\n", ""),
        ("cheap", {"sort": "revenue"}, "limit: 5\n", "limit: 5\n  sort: revenue\n"),
        ("cheap", {"description": ""}, '  description: "Cheap, I hope"  # Or a trap.\n', ""),
        ("cheap", {"where": "net_margin > 6%\nrevenue_growth > 0"}, "> 5%", "> 6%"),
        (
            "banks",
            {"where": "return_on_equity > 10%\nequity > 0"},
            "10%\n",
            "10%\n    - equity > 0\n",
        ),
        ("new", {"where": "revenue > 0"}, "end.\n", "end.\n\nnew:\n  where: revenue > 0\n"),
    ],
)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_changed_line_changes(file, name, typed, old, new, start, line_end):
    file.write_bytes((start + MINE.replace("\n", line_end)).encode())
    store_screen(file.parent, name, typed)
    assert file.read_bytes().decode() == start + MINE.replace(old, new).replace("\n", line_end)


def test_the_packaged_screens_come_back_as_they_were():
    (config := Path("config")).mkdir()
    for name in load_screens(config):
        store_screen(config, name, as_typed(config, name))
    packaged = packaged_folder("config") / "screens.yaml"
    assert (config / "screens.yaml").read_text() == packaged.read_text()


def test_a_wrong_screen_leaves_the_file_alone(file):
    with pytest.raises(UsageError, match=r"Nothing was saved.* config/screens.yaml:\d+: unknown"):
        store_screen(file.parent, "cheap", {"where": "revenu > 0"})
    assert file.read_text() == MINE
    assert list(file.parent.iterdir()) == [file]


def test_a_list_that_two_screens_share_is_not_changed_for_both(file):
    file.write_text(shared := "a:\n  where: &both [revenue > 0]\nb:\n  where: *both\n")
    with pytest.raises(UsageError, match="by hand"):
        store_screen(file.parent, "b", {"where": "revenue > 1"})
    assert file.read_text() == shared


@pytest.mark.parametrize("seed", range(20))
def test_any_edits_give_their_values_and_keep_each_comment_that_has_a_line(file, seed):
    chance, expected = random.Random(seed), yaml.safe_load(MINE)
    words = ["a > 1", "net_margin > 5%", "revenue_growth > 0", "on", "x: y # z", "0200"]
    for _ in range(4):
        name = chance.choice(["cheap", "banks", "other"])
        block = expected.setdefault(name, {})
        changes = {"where": chance.sample(words, chance.randint(1, 4))}
        for key in chance.sample(["description", "limit", "sector", "sort"], 2):
            changes[key] = chance.choice([None, *words])
        edit_block(file, [name], changes, lambda path: None)
        expected[name] = {k: v for k, v in (block | changes).items() if v is not None}
        assert yaml.safe_load(file.read_text()) == expected
    alone = re.compile(r"(?m)^ *(#.*)")
    assert alone.findall(file.read_text()) == alone.findall(MINE)
