"""`search`: the user's own documents, with no model."""

from typing import Annotated

import typer

from finance_crew.cli.options import Json, Offline, print_json
from finance_crew.errors import UsageError

app = typer.Typer()


@app.command()
def search(
    query: Annotated[str, typer.Argument(help="Words to find, or a question.")],
    document: Annotated[
        str | None, typer.Option(metavar="NAME", help="Search only this file.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=50, metavar="K", help="How many hits.")] = 5,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Search the documents in your knowledge folder."""
    from finance_crew.documents.knowledge import search_knowledge
    from finance_crew.documents.query import MAX_QUERY
    from finance_crew.reports.dialogue import say
    from finance_crew.reports.hits import hits_text
    from finance_crew.settings import Settings

    if not any(map(str.isalnum, query)):
        raise UsageError('Give words to search for: finance-crew search "supplier risk"')
    if len(query) > MAX_QUERY:
        raise UsageError(f"The query has more than {MAX_QUERY:,} characters. Shorten it.")
    settings = Settings.load(offline=offline)
    results = search_knowledge(settings, query, top, document, say)
    for name, problem in results.skipped.items():
        say(f"warning: {name} was skipped: {problem}.")
    if results.notice:
        say(f"warning: {results.notice}")
    if json:
        skipped = [{"document": n, "reason": reason} for n, reason in results.skipped.items()]
        work = {"indexed": results.indexed, "embedded": results.embedded}
        print_json({"hits": [hit.to_json() for hit in results.hits], "skipped": skipped, **work})
    else:
        typer.echo(hits_text(results.hits))
    if document and results.skipped:
        raise typer.Exit(3 if results.hits else 1)
