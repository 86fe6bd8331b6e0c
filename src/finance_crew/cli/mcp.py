"""`mcp`: the tools, for other assistants."""

from finance_crew.cli.options import AsOf, Offline, read_date


def mcp(as_of: AsOf = None, offline: Offline = False) -> None:
    """Serve the tools to an MCP client, over standard input and output."""
    from finance_crew.mcp_server.output import reserve_stdout
    from finance_crew.settings import Settings

    settings, day = Settings.load(offline=offline), read_date(as_of)
    output = reserve_stdout()  # Before CrewAI and its dependencies load, as they may print.

    from finance_crew.mcp_server.server import serve
    from finance_crew.mcp_server.toolbox import Toolbox

    serve(Toolbox(settings, day), output)
