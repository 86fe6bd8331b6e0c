"""`metrics`, `segments`, `statements`, `value`, `check` and `search`: commands with no crew."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer
from typer.core import TyperCommand

from finance_crew.cli.console import print_content, say
from finance_crew.cli.options import AsOf, Json, Offline, Out, print_json, read_date
from finance_crew.errors import UsageError

if TYPE_CHECKING:
    from finance_crew.documents.formats import Document
    from finance_crew.market.lookup import Lookup
    from finance_crew.market.market import Market

PeriodOption = Annotated[
    str | None, typer.Option(help="FY2024, 2024Q3, TTM, quarter (the latest) or FY2020-FY2024.")
]
YearsOption = Annotated[int | None, typer.Option(help="How many years, up to the period.")]


class SeveralMetrics(TyperCommand):
    """Lets one `-m` take several values, and `--find` several words, as an option cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        for arg in args:
            option = spelled_out[-2] if len(spelled_out) > 1 and not arg.startswith("-") else None
            if option == "--find":
                spelled_out[-1] += f" {arg}"
            else:
                spelled_out += ["-m", arg] if option in ("-m", "--metric") else [arg]
        return super().parse_args(ctx, spelled_out)


def metrics(
    companies: Annotated[
        list[str] | None, typer.Argument(metavar="COMPANY...", help="Names, tickers or CIKs.")
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option("--metric", "-m", help="Names or formulas, one or more.")
    ] = None,
    find: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="Search the metrics and the company's own lines."),
    ] = None,
    segment: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For one product, region, segment or channel."),
    ] = None,
    period: PeriodOption = None,
    years: YearsOption = None,
    as_of: AsOf = None,
    list_metrics: Annotated[bool, typer.Option("--list", help="List the metrics.")] = False,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Show metrics or formulas for companies, with their sources."""
    from finance_crew.market.lookup import find_metrics, look_up_metrics
    from finance_crew.text.arguments import read_period

    if list_metrics:
        if json or out:
            raise UsageError("--list prints a table. Leave out --json and --out.")
        from finance_crew.reports.plain import catalogue_markdown

        print(catalogue_markdown())
        return
    if find is not None:
        companies = companies or []
        if metric or segment or years or len(companies) > 1:
            raise UsageError("--find takes one company, and no -m, --segment or --years.")
        market = _market(offline, as_of)
        timeframe = read_period(period, market, companies)
        _print_and_exit(
            find_metrics(market, next(iter(companies), None), find, timeframe), json, out
        )
    if not companies and metric and len(metric) == 2:
        companies = [metric.pop()]  # As in `-m revenue AAPL`.
    if not companies or not metric:
        raise UsageError(
            "Name the companies, then the metrics: finance-crew metrics AAPL -m revenue"
        )
    market = _market(offline, as_of)
    timeframe = read_period(period, market, companies, years)
    _print_and_exit(look_up_metrics(market, companies, metric, timeframe, segment), json, out)


def segments(
    company: Annotated[str, typer.Argument(help="A name, ticker or CIK.")],
    by: Annotated[
        Literal["product", "geography", "segment", "channel"], typer.Option(case_sensitive=False)
    ] = "product",
    metric: Annotated[
        list[str] | None,
        typer.Option("--metric", "-m", help="Names or formulas, in place of revenue and profit."),
    ] = None,
    period: PeriodOption = None,
    years: YearsOption = None,
    as_of: AsOf = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Show a company's revenue and profit by product, region, reportable segment or channel."""
    from finance_crew.market.lookup import look_up_segments
    from finance_crew.text.arguments import read_period

    market = _market(offline, as_of)
    timeframe = read_period(period, market, [company], years)
    _print_and_exit(look_up_segments(market, company, by, timeframe, metric or ()), json, out)


def statements(
    company: Annotated[str, typer.Argument(help="A name, ticker or CIK.")],
    period: Annotated[
        str | None, typer.Option(help="FY2024, 2024Q3, quarter or FY2020-FY2024.")
    ] = None,
    years: YearsOption = None,
    as_of: AsOf = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Show a company's statements as it filed them, by default for every year at hand."""
    from finance_crew.market.lookup import look_up_statements
    from finance_crew.text.arguments import read_period

    market = _market(offline, as_of)
    is_limited = period is not None or years is not None
    timeframe = read_period(period, market, [company], years) if is_limited else None
    _print_and_exit(look_up_statements(market, company, timeframe), json, out)


def _market(offline: bool, as_of: str | None) -> "Market":
    from finance_crew.market.market import Market
    from finance_crew.settings import Settings

    gc.freeze()  # At exit Python would scan all that was imported: a tenth of this command's time.
    day = read_date(as_of)
    return Market(Settings.load(offline=offline), day)


def _print_and_exit(found: "Lookup", json: bool, out: Path | None) -> NoReturn:
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.reports.content import lookup_content
    from finance_crew.reports.plain import as_plain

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
        say(f"Saved {out}")
    raise typer.Exit(EXIT_CODES[found.status])


def value(
    company: Annotated[str, typer.Argument(help="A name, ticker or CIK.")],
    assumptions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A YAML file of assumptions and cases.")
    ] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="An assumption: growth=8%. Repeatable."),
    ] = None,
    price: Annotated[
        str | None, typer.Option(metavar="P", help="The share price, in place of a quote.")
    ] = None,
    peer: Annotated[
        list[str] | None, typer.Option(metavar="COMPANY", help="Compare with this. Repeatable.")
    ] = None,
    as_of: AsOf = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Value a company by discounted cash flow and by multiples."""
    from finance_crew.finance.figures import EXIT_CODES
    from finance_crew.reports.export import save_valuation
    from finance_crew.reports.plain import as_plain
    from finance_crew.reports.valuation import valuation_content
    from finance_crew.valuation.assumptions import read_file, read_pairs
    from finance_crew.valuation.valuer import Valuer

    overrides, cases = read_file(assumptions) if assumptions else ({}, {})
    overrides |= read_pairs([*(pairs or []), *[f"price={price}"] * (price is not None)])
    market = _market(offline, as_of)
    valuer = Valuer(market, market.companies.resolve(company), peer or ())
    valuation = valuer.value(overrides, cases)
    if json:
        print_json(valuation.to_json())
    else:
        content = valuation_content(valuation)
        answer = f"{content.title}\n\n{content.answer.fill(content.answer.markdown)}"
        print_content(lambda: content, lambda: f"{answer}\n\n{as_plain(content)}")
    if out:
        save_valuation(out, valuation)
        say(f"Saved {out}")
    raise typer.Exit(EXIT_CODES[valuation.status])


def check(
    file: Annotated[
        str, typer.Argument(help="A PDF, Office or text file, or - for standard input.")
    ],
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="DOCUMENT", help="Also check against this document. Repeatable."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Have this model list the claims. Default: no model.")
    ] = None,
    as_of: AsOf = None,
    out: Out = None,
    json: Json = False,
    offline: Offline = False,
) -> None:
    """Fact-check a text's figures against the filings."""
    from finance_crew.checker.factcheck import FactCheck
    from finance_crew.market.market import Market
    from finance_crew.reports.plain import verdicts_text
    from finance_crew.settings import BUILTIN, Settings

    name = "Standard input" if file == "-" else file
    document = _read(file, name)
    if out and out.resolve() in map(Path.resolve, [Path(file), *(against or [])]):
        raise UsageError(f"--out would overwrite {out}, which is being read. Choose another name.")
    others = {path: _read(str(path), str(path)) for path in against or []}
    settings, lister = Settings.load(offline=offline), None
    if model := None if (model or BUILTIN).lower() == BUILTIN else model:
        from finance_crew.models.claim_listing import ClaimLister

        lister = ClaimLister(model, settings)
    market = Market(settings, read_date(as_of))
    checked = FactCheck.of_document(document, market, name, others, lister)
    if json:
        print_json(checked.to_json())
    else:
        print(verdicts_text(checked))
    if out:
        from finance_crew.reports.export import save_check
        from finance_crew.reports.marked_text import marked_content

        content = marked_content(checked, Path(name).name, market.as_of, model)
        save_check(out, content, checked.to_json())
        say(f"Saved {out}")
    for note in checked.notes:
        typer.echo(note, err=True)
    raise typer.Exit(3 if checked.is_contradicted else 0)


def _read(file: str, name: str) -> "Document":
    from finance_crew.documents.formats import read_file, read_stream, reading

    with reading(name):
        return read_stream(sys.stdin.buffer) if file == "-" else read_file(Path(file))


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
    from finance_crew.documents.knowledge import check_query, search_knowledge
    from finance_crew.reports.plain import hits_text
    from finance_crew.settings import Settings

    check_query(query)
    settings = Settings.load(offline=offline)
    results = search_knowledge(settings, query, top, document, say)
    for warning in results.warnings():
        say(f"warning: {warning}")
    if results.notice:
        say(f"warning: {results.notice}")
    if json:
        print_json(results.to_json())
    else:
        typer.echo(hits_text(results.hits))
    if document and results.skipped:
        raise typer.Exit(3 if results.hits else 1)
