"""`screen` and `schedule`."""

import typer

app = typer.Typer()
