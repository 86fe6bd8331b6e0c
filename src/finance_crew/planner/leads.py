"""The sentences that lead a report's section when no model writes it."""

from collections.abc import Iterator, Sequence

from finance_crew.evidence import Entries, Ledger
from finance_crew.finance.catalogue import read_metric
from finance_crew.finance.display import title
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.finance.statistics import MEDIAN, is_statistic
from finance_crew.market.company_index import Company
from finance_crew.planner.valuation import write_valuations
from finance_crew.planner.writer import write_answer
from finance_crew.reports.tables import grouped
from finance_crew.text.question import Request
from finance_crew.text.words import possessive


def write_lead(metrics: Sequence[str], companies: Sequence[Company], ledger: Ledger) -> str:
    """A draft on these metrics. If there are none, on the first that no table of records holds."""
    if not metrics and any(note.is_answer for note in ledger.notes):
        return ""  # A tool has said it.
    if not metrics and (concluded := write_valuations(ledger)):
        return concluded
    figures = _leading(list(map(read_metric, metrics)), ledger)
    if any(map(is_statistic, ledger.figures.values())):
        by_metric = grouped(figures, lambda figure: figure.metric).values()
        return " ".join(filter(None, (_against_median(own, ledger) for own in by_metric)))
    chosen = Entries(tuple(_ends(figures)), companies=tuple(ledger.companies.values()))
    has_peers = len({figure.company for figure in figures}) > len(companies) == 1
    draft = write_answer(Request(list(companies), peers=has_peers), Ledger(chosen))
    return ledger.recite(draft, chosen)


def _leading(metrics: Sequence[str], ledger: Ledger) -> list[Figure]:
    figures = list(ledger.figures.values())
    if named := [figure for metric in metrics for figure in figures if figure.metric == metric]:
        return named
    if not any(map(is_statistic, figures)):
        laid_out = ledger.laid_out
        figures = [figure for figure in figures if figure not in laid_out]
    if figures and figures[0].segment:
        return figures
    return [figure for figure in figures if figure.metric == figures[0].metric]


def _ends(figures: Sequence[Figure]) -> Iterator[Figure]:
    """Of a run of quarters, the last and the earliest of its season. One sentence spans those."""
    for own in grouped(figures, lambda f: (f.company, f.segment, f.metric)).values():
        ordered = sorted(own, key=lambda figure: figure.period_end)
        season = [f for f in ordered if f.period[-2:] == ordered[-1].period[-2:]]
        is_quarterly = (period := Period.parse(ordered[-1].period)) and period.kind == "quarter"
        yield from [season[0], season[-1]] if is_quarterly and len(season) > 1 else own


def _against_median(figures: Sequence[Figure], ledger: Ledger) -> str:
    """Where one company stands among its peers, or else which of a group is highest and lowest."""
    if not (median := next((f for f in figures if f.company == MEDIAN), None)):
        return ""

    def name(figure: Figure) -> str:
        return ledger.companies[figure.company].common_name

    def cite(figure: Figure) -> str:
        return f"{{{ledger.add_figure(figure)}}}"

    own = figures[0]
    if own not in median.inputs and not is_statistic(own):
        subject = f"{possessive(name(own))} {title(own)}"
        return f"{subject} was {cite(own)}, against a peer median of {cite(median)}."
    lowest, *_, highest = sorted(median.inputs, key=lambda figure: figure.value)
    among = "Of those with a figure, " * (len(median.inputs) < len(ledger.companies))
    return (
        f"{among}{name(highest)} had the highest {title(highest)}, {cite(highest)}, "
        f"and {name(lowest)} the lowest, {cite(lowest)}. The median was {cite(median)}."
    )
