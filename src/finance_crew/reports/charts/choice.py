"""The charts that figures call for. One axis never holds two units or two kinds of period."""

from collections.abc import Iterator, Sequence
from itertools import islice

from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.finance.units import currency_of
from finance_crew.reports.charts.shapes import Bar, Bars, Chart, Columns, Line, Lines
from finance_crew.reports.content import Content
from finance_crew.reports.series import basis, series
from finance_crew.reports.tables import grouped, heading

MAX_CHARTS = 6
MAX_BARS = 12
MAX_COLUMNS = 6
#: As many as there are colours that can be told apart.
MAX_LINES = 6
#: Periods that end further apart than this are not the same period.
SAME_PERIOD_DAYS = 14
#: These depend on how many shares there happen to be, so companies are not ranked by them.
PRICES = ("price", "year_high", "year_low")


def choose_charts(content: Content) -> list[Chart]:
    """Segments first, then the metrics that the answer cites, then the rest."""
    return list(islice(_Chooser(content).charts(), MAX_CHARTS))


class _Chooser:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._figures = list(content.figures.values())
        companies = list(dict.fromkeys(figure.company for figure in self._figures))
        few = len(companies) <= MAX_LINES
        self._colours = {company: n for n, company in enumerate(companies) if few}

    def charts(self) -> Iterator[Chart]:
        parts = (figure for figure in self._figures if figure.segment)
        for own in grouped(parts, lambda figure: (figure.company, figure.by)).values():
            yield from _segments(own, self._name(own[0].company))
        metrics = grouped((f for f in self._figures if not f.segment), lambda f: f.metric)
        cited = (each.figure.metric for each in self._content.answer.cited if each.figure)
        for metric in dict.fromkeys([*cited, *metrics]):
            groups = list(grouped(metrics.get(metric, []), basis).values())
            if groups and not self._colours:  # Among many, a stray currency gets no chart.
                groups = [max(groups, key=len)]
            for alike in groups:
                yield from self._metric(alike, metrics[metric])

    def _metric(self, alike: list[Figure], every: list[Figure]) -> Iterator[Chart]:
        companies = grouped(alike, lambda figure: figure.company)
        histories = {company: series(own) for company, own in companies.items()}
        lines = [Line(id, own, self._colours.get(id, 0)) for id, own in histories.items() if own]
        others = [figure for figure in every if figure.unit != alike[0].unit]
        if alike[0].metric in PRICES:
            yield from (_prices(line, self._name(line.label)) for line in lines)
        elif len(lines) == len(companies) == 1:
            yield _trend(lines[0], self._name(lines[0].label), _left_out(others))
        elif 1 < len(lines) <= MAX_LINES:
            others += [own[0] for company, own in companies.items() if not histories[company]]
            caption = _caption("By the day each period ended", _unit(alike[0]), _left_out(others))
            yield Lines(heading(alike[0].metric), caption, lines)
        elif len(companies) > 1:
            yield self._peers(list(companies.values()), others)

    def _peers(self, companies: list[list[Figure]], others: list[Figure]) -> Bars:
        # The latest period that all have reached, and each company's nearest to it.
        anchor = min(max(figure.period_end for figure in own) for own in companies)
        chosen = [min(own, key=lambda f: abs(f.period_end - anchor)) for own in companies]
        drawn = sorted(chosen[:MAX_BARS], key=lambda figure: figure.value, reverse=True)
        first, ends = drawn[0], [figure.period_end for figure in drawn]
        differ = len({f.period for f in drawn}) > 1
        differ |= (max(ends) - min(ends)).days > SAME_PERIOD_DAYS
        bars = [
            Bar(f.company, f, _when(f) if differ else "", colour=self._colours.get(f.company, 0))
            for f in drawn
        ]
        present = {figure.company for figure in [*chosen, *others]}
        lacking = (gap.company for gap in self._content.gaps if gap.metric == first.metric)
        absent = [id for id in dict.fromkeys(lacking) if id in self._content.names]
        bars += [Bar(id, None) for id in absent if id and id not in present]
        caption = _caption(
            "Periods differ" if differ else first.period,
            _unit(first),
            f"the first {MAX_BARS} of {len(chosen):,}" * (len(chosen) > MAX_BARS),
            _left_out(others),
        )
        return Bars(heading(first.metric), caption, bars[:MAX_BARS])

    def _name(self, company: str) -> str:
        return self._content.names.get(company, company)


def _trend(line: Line, name: str, left_out: str) -> Chart:
    first = line.figures[0]
    title, caption = heading(first.metric), _caption(name, _unit(first), left_out)
    if len(line.slots) > MAX_COLUMNS:
        return Lines(title, caption, [line])
    bars: list[Bar] = []
    for figure in line.slots:
        before = Period.parse(bars[-1].label) if bars else None
        label = figure.period if figure else str(before.back(-1)) if before else ""
        bars.append(Bar(label, figure, colour=line.colour))
    return Columns(title, caption, bars)


def _prices(line: Line, name: str) -> Lines:
    first = line.figures[0]
    sampled = f"sampled on {len(line.figures)} days"
    return Lines(heading(first.metric), _caption(name, _unit(first), sampled), [line], False)


def _segments(figures: Sequence[Figure], company: str) -> Iterator[Chart]:
    """The latest mix, its growth, and each part's history."""
    newest = max(figures, key=lambda figure: figure.period_end)
    latest = grouped((f for f in figures if f.period == newest.period), lambda f: f.metric)
    shares = {figure.segment: figure for figure in latest.pop("revenue_share", [])}
    names = list(dict.fromkeys(f.segment for own in latest.values() for f in own))
    colours = {name: n for n, name in enumerate(names) if len(names) <= MAX_LINES}
    noun = "region" if newest.by == "geography" else "product line"
    for metric, own in latest.items():
        found = {figure.segment: figure for figure in own}
        asides = shares if metric == "revenue" else {}
        bars = [Bar(n or "", found.get(n), "", asides.get(n), colours.get(n, 0)) for n in names]
        shared = "with each one's share" * bool(asides)
        caption = _caption(company, newest.period, _unit(own[0]), shared)
        if len(own) > 1 and len(set(map(basis, own))) == 1:
            yield Bars(f"{heading(metric)} by {noun}", caption, bars)
    revenues = [figure for figure in figures if figure.metric == "revenue"]
    histories = {name: series(own) for name, own in grouped(revenues, lambda f: f.segment).items()}
    lines = [Line(name or "", histories.get(name, []), n) for name, n in colours.items()]
    if lines and all(line.slots for line in lines) and len(set(map(basis, revenues))) == 1:
        caption = _caption(company, _unit(revenues[0]))
        yield Lines(f"Revenue by {noun}, over time", caption, lines)


def _when(figure: Figure) -> str:
    is_day = basis(figure)[2] == "day"
    return figure.period if is_day else f"{figure.period}, {figure.period_end:%b %Y}"


def _unit(figure: Figure) -> str:
    """Labels carry the dollar and percent signs. Any other unit is named once."""
    plain = figure.unit in ("percent", "ratio") or currency_of(figure.unit) == "USD"
    return "" if plain else f"in {figure.unit}"


def _left_out(figures: Sequence[Figure]) -> str:
    names = list(dict.fromkeys(f"{figure.company} ({figure.unit})" for figure in figures))
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return f"not drawn: {', '.join(names[:3])}{more}" if names else ""


def _caption(*parts: str) -> str:
    return " \N{MIDDLE DOT} ".join(filter(None, parts))
