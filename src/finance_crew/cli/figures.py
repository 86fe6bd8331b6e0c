"""`metrics` and `segments`: figures with no model."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer
from typer.core import TyperCommand

from finance_crew.cli.options import AsOf, Json, Offline, Out, print_json, read_date
from finance_crew.errors import UsageError

if TYPE_CHECKING:
    from finance_crew.market.lookup import Lookup
    from finance_crew.market.market import Market

PeriodOption = Annotated[
    str | None, typer.Option(help="FY2024, 2024Q3, TTM, quarter (the latest) or FY2020-FY2024.")
]


class SeveralMetrics(TyperCommand):
    """Lets one `-m` take several values, which an option otherwise cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for arg in args:
            follows_a_metric = spelled_out[-2:-1] in (["-m"], ["--metric"])
            spelled_out += ["-m", arg] if follows_a_metric and not arg.startswith("-") else [arg]
        return super().parse_args(ctx, spelled_out)


def metrics(
    companies: Annotated[
        list[str] | None, typer.Argument(metavar="COMPANY...", help="Names, tickers or CIKs.")
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option("--metric", "-m", help="Names or formulas, one or more.")
    ] = None,
    period: PeriodOption = None,
    years: Annotated[int | None, typer.Option(help="How many years, up to the period.")] = None,
    as_of: AsOf = None,
    list_metrics: Annotated[bool, typer.Option("--list", help="List the metrics.")] = False,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Show metrics or formulas for companies, with their sources."""
    from finance_crew.market.lookup import look_up_metrics

    if list_metrics:
        if json or out:
            raise UsageError("--list prints a table. Leave out --json and --out.")
        from finance_crew.reports.catalogue import catalogue_markdown

        print(catalogue_markdown())
        return
    if not companies and metric and len(metric) == 2:
        companies = [metric.pop()]  # As in `-m revenue AAPL`.
    if not companies or not metric:
        raise UsageError(
            "Name the companies, then the metrics: finance-crew metrics AAPL -m revenue"
        )
    market = _market(offline, as_of)
    _finish(look_up_metrics(market, companies, metric, period, years), json, out)


def segments(
    company: Annotated[str, typer.Argument(help="A name, ticker or CIK.")],
    by: Annotated[Literal["product", "geography"], typer.Option(case_sensitive=False)] = "product",
    period: PeriodOption = None,
    as_of: AsOf = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Show a company's revenue by product or by region."""
    from finance_crew.market.lookup import look_up_segments

    market = _market(offline, as_of)
    _finish(look_up_segments(market, company, by, period), json, out)


def _market(offline: bool, as_of: str | None) -> "Market":
    from finance_crew.market.market import Market
    from finance_crew.settings import Settings

    gc.freeze()  # At exit Python would scan all that was imported: a tenth of this command's time.
    day = read_date(as_of)
    return Market(Settings.load(offline=offline), day)


def _finish(found: "Lookup", json: bool, out: Path | None) -> NoReturn:
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.reports.lookup import as_plain, lookup_content
    from finance_crew.reports.terminal import print_content

    if json:
        print_json(found.to_json())
        for note in found.notes:
            typer.echo(note, err=True)
    else:
        content = lookup_content(found)
        print_content(lambda: content, lambda: as_plain(content))
    if out:
        from finance_crew.reports.export import save_figures

        save_figures(out, found)
        typer.echo(f"Saved {out}", err=True)
    raise typer.Exit(EXIT_CODES[found.status])
