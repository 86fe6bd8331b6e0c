"""What a run's report calls things: its short title, and its quarters as people write them."""

import re
import textwrap
from dataclasses import replace

from finance_crew.evidence import CITATION, Ledger
from finance_crew.finance.catalogue import METRICS
from finance_crew.finance.display import part_noun, title
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import period_label
from finance_crew.finance.statistics import is_statistic
from finance_crew.reports.content import Content
from finance_crew.reports.tables import Table

MAX_TITLE = 80
MAX_NAMED = 3
_QUOTED = re.compile(r'("[^"\n]*")')


def short_title(question: str, draft: str, ledger: Ledger) -> str:
    """`Tesla: net income, FY2021 to FY2025`, from the figures that the answer cites."""
    cited = [ledger.figures[id] for id in CITATION.findall(draft) if id in ledger.figures]
    companies = [c for c in ledger.companies.values() if any(f.company == c.id for f in cited)]
    shown = {figure.company for figure in ledger.figures.values()}
    if not companies or ledger.passages:
        return textwrap.shorten(question, MAX_TITLE, placeholder=" ...") or question[:MAX_TITLE]
    names = [company.common_name for company in ledger.companies.values() if company.id in shown]
    if len(names) > MAX_NAMED:
        names = [names[0], f"{len(names) - 1} others"]
    if any(figure.kind for figure in cited):
        return f"{listed(names)}: valuation"
    periods = list(dict.fromkeys(f.period for f in sorted(cited, key=lambda f: f.period_end)))
    is_mixed = periods[0].startswith("FY") != periods[-1].startswith("FY")
    when = (" and " if is_mixed else " to ").join(dict.fromkeys([periods[0], periods[-1]]))
    metrics = {figure.metric for figure in cited}
    compared = [f for f in ledger.figures.values() if f.metric in metrics and not is_statistic(f)]
    is_shared = {f.company for f in compared} == {f.company for f in compared if f.period == when}
    if len(names) > 1 and not is_shared:
        when = ""  # Their fiscal years may differ.
    subject = ", ".join(filter(None, [_subject(cited, len(names) > 1), period_label(when)]))
    return f"{listed(names)}: {subject}"


def listed(items: list[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def with_year_ranges(text: str) -> str:
    """A text with `FY2021 to FY2025` for a list of three or more years in a row."""

    def as_range(match: re.Match[str]) -> str:
        years = list(map(int, re.findall(r"\d+", match[0])))
        is_in_a_row = years == list(range(years[0], years[-1] + 1))
        return f"FY{years[0]} to FY{years[-1]}" if is_in_a_row else match[0]

    return re.sub(r"(?<!Q\d )FY\d{4}(?:, FY\d{4}){2,}", as_range, text)


def with_period_labels(content: Content) -> Content:
    """A report with `Q1 FY2027` for `2027Q1`. Its figures, and what it quotes, keep their own."""
    parts = _QUOTED.split(content.answer.markdown)
    parts[::2] = map(period_label, parts[::2])
    return replace(
        content,
        title=period_label(content.title),
        answer=replace(content.answer, markdown="".join(parts)),
        tables=list(map(_labelled, content.tables)),
        notes=list(map(period_label, content.notes)),
        missing=list(map(period_label, content.missing)),
        sections=list(map(with_period_labels, content.sections)),
    )


def _subject(cited: list[Figure], is_comparison: bool) -> str:
    if len({figure.segment for figure in cited}) > 1 and cited[0].segment:
        return f"results by {part_noun(cited[0].by)}"
    # A change or an average goes by the name of what it sums up.
    plain = [figure for figure in cited if figure.metric in METRICS or "(" not in figure.metric]
    measures = list(dict.fromkeys(map(title, plain or cited)))
    if len(measures) > MAX_NAMED or len(listed(measures)) > MAX_TITLE * 3 // 4:
        return "a comparison" if is_comparison else "key figures"
    return listed(measures)


def _labelled(table: Table) -> Table:
    rows = [[period_label(c) if isinstance(c, str) else c for c in row] for row in table.rows]
    header = list(map(period_label, table.header))
    return replace(table, caption=period_label(table.caption), header=header, rows=rows)
