import threading

import pytest

from finance_crew.runs.budget import Budget, Meter
from finance_crew.runs.events import Dispatcher, ignore


def test_an_error_in_the_callers_code_is_raised_and_leaves_no_thread_waiting():
    dispatcher, before = Dispatcher(ignore, Meter(Budget())), set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        dispatcher.serve(lambda: dispatcher.call(lambda: 1 / 0))
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
