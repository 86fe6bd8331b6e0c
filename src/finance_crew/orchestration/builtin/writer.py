"""A plain answer, written by rule from the ledger. The checker reads it like any other draft."""

import re
from collections.abc import Iterable, Iterator, Sequence

from finance_crew.evidence.ledger import Ledger
from finance_crew.finance.display import title
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.language.request import Request
from finance_crew.market.names import short_name
from finance_crew.reports.tables import grouped

#: The tables have the rest.
MAX_METRICS = 9
MAX_PASSAGES = 4
MAX_MATCHES = 10


class Writer:
    def __init__(self, request: Request, ledger: Ledger) -> None:
        self._request = request
        self._ledger = ledger
        self._ids = {figure: id for id, figure in ledger.figures.items()}
        self._names = {id: short_name(company.name) for id, company in ledger.companies.items()}

    def answer(self) -> str:
        whole = [figure for figure in self._ids if not figure.segment]
        if self._request.portfolio:
            whole = [f for f in whole if f.metric not in ("price", "position_value", "shares_held")]
        if self._request.conditions:
            paragraphs = [self._matches(whole)]
        else:
            by_metric = list(grouped(whole, lambda figure: figure.metric).values())[:MAX_METRICS]
            paragraphs = [*self._segments(), *self._metrics(by_metric)]
        passages = list(self._ledger.passages.items())[:MAX_PASSAGES]
        paragraphs.append("\n".join(f'- "{passage.text}" {{{id}}}' for id, passage in passages))
        return "\n\n".join(filter(None, paragraphs))

    def _metrics(self, by_metric: Sequence[list[Figure]]) -> list[str]:
        paragraphs = [self._metric(figures) for figures in by_metric]
        if len(paragraphs) > 3 and not any("\n" in paragraph for paragraph in paragraphs):
            return [_listed(paragraphs)]
        return paragraphs

    def _metric(self, figures: Sequence[Figure]) -> str:
        companies = grouped(sorted(figures, key=lambda f: f.period_end), lambda f: f.company)
        asked = [companies[c.id] for c in self._request.companies if c.id in companies]
        ranking = self._ranking(list(companies.values()))
        histories = [self._history(own) for own in asked or companies.values()][:MAX_MATCHES]
        if not ranking:
            return _listed(histories) if len(histories) > 2 else " ".join(histories)
        lead = self._ranked(ranking[0], self._request.order)
        if self._request.peers or len({figure.metric for figure in self._ids}) > 3:
            own = [f for f in ranking[1:] if any(f in series for series in asked)]
            last = (
                ranking[-1] if len(ranking) > 2 and ranking[-1].value != ranking[-2].value else None
            )
            other_end = "lowest" if self._request.order == "highest" else "highest"
            said = (self._ranked(f, other_end) if f is last else self._stated(f) for f in own)
            return " ".join([*said, lead])
        if len(figures) > 2 * len(companies):
            return f"{lead}\n\n{_listed(histories)}"
        rest = [f"{self._names[figure.company]}: {self._at(figure)}" for figure in ranking[1:]]
        return f"{lead}\n\n{_listed(rest)}"

    def _ranking(self, companies: Sequence[list[Figure]]) -> list[Figure]:
        """One figure each, for periods that line up. Other currencies or years are not ranked."""
        timeframes = self._request.timeframes
        anchor = min((own[-1] for own in companies), key=lambda figure: figure.period_end)
        chosen = [_nearest(own, anchor) for own in companies]
        apart = max(abs((figure.period_end - anchor.period_end).days) for figure in chosen)
        if any(timeframe.last for timeframe in timeframes):
            chosen = [own[-1] for own in companies]
            if len(timeframes) > 1 or len({figure.period for figure in chosen}) > 1:
                return []
        if len(chosen) < 2 or len({figure.unit for figure in chosen}) > 1 or apart > 340:
            return []
        ranked = sorted(chosen, key=lambda f: f.value, reverse=self._request.order == "highest")
        return ranked if ranked[0].value != ranked[1].value else []

    def _history(self, figures: Sequence[Figure]) -> str:
        first, last = figures[0], figures[-1]
        kinds = {period.kind for f in (first, last) if (period := Period.parse(f.period))}
        if first is last:
            return self._stated(last)
        if first.unit != last.unit or first.value == last.value or len(kinds) > 1:
            return f"{self._stated(first)} {self._stated(last)}"
        if self._request.superlative and len(figures) > 2 and len(self._request.companies) == 1:
            pick = min if self._request.order == "lowest" else max
            extreme = pick(figures, key=lambda figure: figure.value)
            subject, order = self._subject(extreme), self._request.order
            return f"{subject} was {order} in {extreme.period}, at {self._cite(extreme)}."
        moved = "rose" if last.value > first.value else "fell"
        return f"{self._subject(last)} {moved} from {self._at(first)} to {self._at(last)}."

    def _segments(self) -> Iterator[str]:
        parts = sorted((f for f in self._ids if f.segment), key=lambda figure: figure.period_end)
        if phrases := self._request.segment_phrases:
            named = (f for f in parts if any(names_segment(phrase, f) for phrase in phrases))
            series = grouped(named, lambda figure: (figure.company, figure.segment, figure.metric))
            yield " ".join(map(self._history, series.values()))
            return
        for own in grouped(parts, lambda figure: (figure.company, figure.by)).values():
            yield self._leading_segment([f for f in own if f.period == own[-1].period])

    def _leading_segment(self, parts: Sequence[Figure]) -> str:
        by_metric, order = grouped(parts, lambda figure: figure.metric), self._request.order
        pick = min if order == "lowest" else max
        leaders = {metric: pick(own, key=lambda f: f.value) for metric, own in by_metric.items()}
        top, share, growth = (
            leaders["revenue"],
            leaders["revenue_share"],
            leaders.get("revenue_growth"),
        )
        noun = "region" if top.by == "geography" else "product line"
        size = "smallest" if order == "lowest" else "largest"
        text = (
            f"{_possessive(self._names[top.company])} {size} {noun} in {top.period} was "
            f"{top.segment}, with revenue of {self._cite(top)} and a revenue share of "
            f"{self._cite(share)}."
        )
        if growth:
            text += f" {growth.segment} had the {order} revenue growth, {self._cite(growth)}."
        return text

    def _matches(self, figures: Sequence[Figure]) -> str:
        companies = list(grouped(figures, lambda figure: figure.company).values())[:MAX_MATCHES]
        return "\n".join(f"- {' '.join(map(self._stated, own))}" for own in companies)

    def _ranked(self, figure: Figure, order: str) -> str:
        return f"{self._names[figure.company]} had the {order} {title(figure)}, {self._at(figure)}."

    def _stated(self, figure: Figure) -> str:
        return f"{self._subject(figure)} was {self._at(figure)}."

    def _subject(self, figure: Figure) -> str:
        return f"{_possessive(self._names[figure.company])} {title(figure)}"

    def _at(self, figure: Figure) -> str:
        if figure.period == "TTM":
            return f"{self._cite(figure)} over the trailing twelve months"
        return (
            f"{self._cite(figure)} {'in' if Period.parse(figure.period) else 'on'} {figure.period}"
        )

    def _cite(self, figure: Figure) -> str:
        return f"{{{self._ids[figure]}}}"


def names_segment(phrase: str, figure: Figure) -> bool:
    """Whether a phrase such as "sales in Japan" names this figure's segment."""
    noise = {"revenue", "sale", "net", "total", "growth", "in", "from", "of", "for", "the", "and"}
    wanted, named = (_stems(text) - noise for text in (phrase, figure.segment or ""))
    return bool(wanted) and wanted <= named


def _listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}


def _nearest(figures: Sequence[Figure], anchor: Figure) -> Figure:
    return min(figures, key=lambda figure: abs((figure.period_end - anchor.period_end).days))


def _possessive(name: str) -> str:
    if name.endswith(("'s", "\u2019s")):
        return name
    return f"{name}'" if name.endswith("s") else f"{name}'s"
