import shutil

import pytest


@pytest.fixture(scope="session")
def program(request):
    """Finds an installed program. Without it a test is skipped, but in CI it fails."""

    def find(*names):
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            stop = pytest.fail if request.config.getoption("--require-shared") else pytest.skip
            stop(f"needs {names[0]}")
        return path

    return find
