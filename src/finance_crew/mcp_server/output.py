"""Keeping standard output for the protocol."""

import os
import sys
from typing import TextIO


def reserve_stdout() -> TextIO:
    """The only way left to write there. Libraries and worker processes get standard error."""
    sys.stdout.flush()
    reserved = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return reserved
