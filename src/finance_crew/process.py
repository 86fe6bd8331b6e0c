"""How a command's process starts and ends."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from finance_crew.errors import FinanceCrewError
from finance_crew.redaction import printable, redact


@contextmanager
def command() -> Iterator[None]:
    """Errors become a message and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Under cron, the locale may be ASCII.
    if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
        sys.stdin.reconfigure(errors="replace")
    # Imports and filings make many objects and little garbage, so look for it less often.
    gc.set_threshold(100_000)
    try:
        yield
    except FinanceCrewError as error:
        print(printable(redact(f"error: {error}")), file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
