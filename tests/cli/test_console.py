import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def run(line, **options):
    shell = ["sh", "-c", f'"$0" -m finance_crew {line}', sys.executable]
    return subprocess.run(shell, stderr=subprocess.PIPE, text=True, check=False, **options)


@pytest.mark.parametrize("command", ["--help", "data status --json", "metrics Fizzwick -m revenue"])
@pytest.mark.parametrize(("output", "cause"), [(">/dev/full", "No space left"), (">&-", "closed")])
def test_output_that_cannot_be_written_is_one_line_of_error(demo_home, command, output, cause):
    outcome = run(f"{command} {output}")
    [line] = outcome.stderr.splitlines()
    assert cause in line
    assert outcome.returncode == 1


def test_a_reader_that_has_gone_is_named():
    reading, writing = os.pipe()
    os.close(reading)
    outcome = run("--version", stdout=writing)
    os.close(writing)
    assert outcome.stderr.endswith("what was reading it has closed it.\n")


@pytest.mark.parametrize("errors", ["2>/dev/full", "2>&-"])
def test_the_exit_code_survives_an_error_that_cannot_be_written(errors):
    assert run(f"data import nowhere {errors}").returncode == 2
