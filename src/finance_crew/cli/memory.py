"""`memory`: what the crew remembers, under the user's control."""

from typing import TYPE_CHECKING, Annotated

import typer

from finance_crew.cli.options import Json, Offline, print_json
from finance_crew.errors import UsageError
from finance_crew.redaction import printable

if TYPE_CHECKING:
    from finance_crew.memory.store import MemoryStore

app = typer.Typer(help="See and change what is remembered.", no_args_is_help=True)


@app.command("list")
def list_(json: Json = False, offline: Offline = False) -> None:
    """List preferences, feedback and findings, the newest first."""
    memories = _store().all()
    if json:
        print_json({"memories": [memory.to_json() for memory in memories]})
        return
    lines = [f"{m.id:>4}  {m.day}  {m.kind:<10}  {m.text}" for m in memories]
    print(printable("\n".join(lines)) or "Nothing is remembered.")


@app.command()
def add(
    text: Annotated[str, typer.Argument(help="A preference, in quotes.")], json: Json = False
) -> None:
    """Remember a preference for every later question."""
    memory = _store().add("preference", text)
    if json:
        print_json(memory.to_json())
    else:
        print(f"Remembered as {memory.id}: {memory.text}")


@app.command()
def forget(
    which: Annotated[list[str] | None, typer.Argument(help="Numbers, or words in quotes.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Everything, threads too.")] = False,
) -> None:
    """Forget some memories, or all."""
    store = _store()
    if everything:
        store.forget_everything()
        print("Forgot everything.")
        return
    if not which:
        raise UsageError("Name a memory by its number in `memory list`, or give --all.")
    memories = [memory for text in which for memory in store.find(text)]
    store.forget(memories)
    print("\n".join(f"Forgot {memory.id}: {memory.text}" for memory in memories))


def _store() -> "MemoryStore":
    from finance_crew.memory.store import MemoryStore
    from finance_crew.settings import Settings

    return MemoryStore(Settings.load().home)
