"""The API as other people's programs meet it, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.screens.synthetic import Filer, write


def run(script, *runner):
    Path("script.py").write_text(script)
    command = [sys.executable, *(runner or ["script.py"])]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


@pytest.fixture
def many(cli, tmp_path):
    """Enough companies for a screen on a new formula to start workers."""
    cli("data", "import", write(tmp_path / "sec", *(Filer(n, f"T{n}") for n in range(1, 41))))


def test_importing_the_package_loads_nothing_else_of_it():
    script = "import sys, finance_crew; print([m for m in sys.modules if 'crew' in m])"
    assert run(script).stdout == "['finance_crew']\n"


@pytest.mark.parametrize("runner", [["script.py"], ["-m", "script"]])
def test_a_script_with_no_main_guard_runs_once_and_without_crewai(many, runner):
    script = """
import sys, finance_crew
print("started")
print(finance_crew.screen(where="revenue * 3 > 1").matched)
finance_crew.metrics("T1", "revenue"), finance_crew.check("T1's revenue was $130 million.")
print("crewai" in sys.modules, sys.modules["__main__"].finance_crew is finance_crew)
"""
    done = run(script, *runner)
    assert (done.stdout, done.stderr) == ("started\n40\nFalse True\n", "")


def test_a_screen_runs_inside_a_callers_own_pool(many):
    script = """
import multiprocessing, finance_crew
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(finance_crew.screen, kwds={"where": "revenue * 3 > 1"}).matched)
"""
    assert run(script).stdout == "40\n"
