import os

import pytest

from tests.release_1.frozen_sample import OFFLINE, thaw


@pytest.fixture
def stored(home):
    """The project and the home of someone who has used release 1."""
    thaw(home)
    os.environ |= OFFLINE
    return home
