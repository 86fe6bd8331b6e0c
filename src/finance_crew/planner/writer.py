"""A plain answer, written by rule from the ledger. The checker reads it like any other draft."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from finance_crew.evidence import Ledger
from finance_crew.finance.catalogue import label
from finance_crew.finance.display import part_noun, title
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import Period
from finance_crew.market.segment_names import best_matches
from finance_crew.planner.valuation import NO_VALUE, write_valuations
from finance_crew.reports.labels import listed
from finance_crew.reports.tables import grouped
from finance_crew.text.lookups import is_amount
from finance_crew.text.question import Request
from finance_crew.text.words import possessive

#: The tables have the rest.
MAX_METRICS = 9
MAX_PASSAGES = 4
MAX_MATCHES = 10
MAX_PLACES = 2
_ORDINALS = ("", "second-", "third-", "fourth-", "fifth-")


def write_answer(request: Request, ledger: Ledger) -> str:
    """A draft that cites the ledger, or nothing if the ledger holds nothing to say."""
    if any(figure.kind for figure in ledger.figures.values()):
        valued = write_valuations(ledger)
        if valued or request.valuation is not None:
            return valued or NO_VALUE
    return _Writer(request, ledger).answer()


class _Writer:
    def __init__(self, request: Request, ledger: Ledger) -> None:
        self._request = request
        self._ledger = ledger
        self._names = {id: company.common_name for id, company in ledger.companies.items()}
        # A model's calculation across companies belongs to none of them, and stays in the tables.
        facts = {f: id for id, f in ledger.figures.items() if not f.kind}
        self._ids = {f: id for f, id in facts.items() if f.company in self._names}

    def answer(self) -> str:
        whole = [figure for figure in self._ids if not figure.segment]
        if self._request.portfolio:
            whole = [f for f in whole if f.metric not in ("price", "position_value", "shares_held")]
        if self._request.conditions:
            paragraphs = [self._matches(whole)]
        else:
            by_metric = list(grouped(whole, lambda figure: figure.metric).values())
            paragraphs = [*self._segments(), *self._metrics(by_metric)]
        passages = list(self._ledger.fetched.items())[:MAX_PASSAGES]
        paragraphs.append("\n".join(f'- "{passage.text}" {{{id}}}' for id, passage in passages))
        return "\n\n".join(filter(None, paragraphs))

    def _metrics(self, by_metric: Sequence[list[Figure]]) -> list[str]:
        request = self._request
        rankings = [self._ranking(list(_by_company(figures).values())) for figures in by_metric]
        is_wide = request.peers or (len(by_metric) > 3 and not request.operation)
        if is_wide and (standing := self._standing([own for own in rankings if own])):
            return [standing]
        if len(by_metric) > 2 and (summary := self._summary(by_metric[:MAX_METRICS])):
            return [summary]
        pairs = list(zip(by_metric, rankings, strict=True))
        if request.operation in ("change", "yearly") and len(request.companies) == 1:
            # "Rose from ... to ..." leads. Its size follows, as a rate where it has one.
            amounts = {f"change({own[0].metric}" for own in by_metric if is_amount(own[0].metric)}
            pairs = [p for p in pairs if re.split(r"[,)]", p[0][0].metric)[0] not in amounts]
            pairs.sort(key=lambda pair: len(pair[0]) == 1)
        paragraphs = [self._metric(*pair) for pair in pairs[:MAX_METRICS]]
        if any("\n" in paragraph for paragraph in paragraphs):
            return paragraphs
        return [_listed(paragraphs) if len(paragraphs) > 3 else " ".join(paragraphs)]

    def _summary(self, by_metric: Sequence[list[Figure]]) -> str:
        """One sentence, if the figures are all one company's for one period."""
        figures = [figure for own in by_metric for figure in own]
        first = figures[0]
        if len({(f.company, f.period) for f in figures}) > 1 or not Period.parse(first.period):
            return ""
        said = listed([f"{title(figure)} of {self._cite(figure)}" for figure in figures])
        return f"In {first.period}, {self._names[first.company]} had {said}."

    def _standing(self, rankings: Sequence[list[Figure]]) -> str:
        """Where a company stands among its peers, or else who leads on what."""
        if self._request.order == "lowest":
            rankings = [ranking[::-1] for ranking in rankings]
        subject = self._request.companies[0].id if self._request.peers else None
        places: dict[tuple[str, str], list[Figure]] = {}
        for ranking in rankings:
            figure = (
                next((f for f in ranking if f.company == subject), None) if subject else ranking[0]
            )
            if figure and [f.value for f in ranking].count(figure.value) == 1:
                place = _place(ranking.index(figure), len(ranking))
                if place:
                    places.setdefault((figure.company, place), []).append(figure)
        if subject:  # Its extremes say the most.
            ordered = sorted(places.items(), key=lambda item: ("-" in item[0][1], -len(item[1])))
            places = dict(ordered[: MAX_PLACES if len(rankings) > 3 else None])
        sentences = []
        if self._request.names_peers:
            peers = [name for id, name in self._names.items() if id != subject]
            sentences.append(f"The peers found are {listed(peers)}.")
        for number, ((company, place), figures) in enumerate(places.items()):
            said = listed([f"the {place} {title(f)} ({self._cite(f)})" for f in figures])
            periods = {figure.period for figure in figures}
            when = [f"in {period}" for period in periods if len(periods) == 1]
            opening = " ".join([*["among its peers"] * bool(subject), *when])
            name = f"{opening[:1].upper()}{opening[1:]}{', ' * bool(opening)}{self._names[company]}"
            sentences.append(f"{'It' if subject and number else name} had {said}.")
        return " ".join(sentences)

    def _metric(self, figures: Sequence[Figure], ranking: list[Figure]) -> str:
        companies = _by_company(figures)
        asked = [companies[c.id] for c in self._request.companies if c.id in companies]
        histories = [self._history(own) for own in asked or companies.values()][:MAX_MATCHES]
        if not ranking:
            return _listed(histories) if len(histories) > 2 else " ".join(histories)
        lead = self._ranked(ranking[0], self._request.order)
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
        if first.unit != last.unit or len(kinds) > 1:
            return f"{self._stated(first)} {self._stated(last)}"
        if self._request.superlative and len(figures) > 2 and len(self._request.companies) == 1:
            pick = min if self._request.order == "lowest" else max
            extreme = pick(figures, key=lambda figure: figure.value)
            subject, order = self._subject(extreme), self._request.order
            return f"{subject} was {order} in {extreme.period}, at {self._cite(extreme)}."
        is_quarterly = kinds == {"quarter"} and len(figures) > 2
        if is_quarterly and self._request.operation == "sequential":
            return self._move(figures[-2], last)
        # Quarters have seasons, so the last is also set against the same one a year earlier.
        alike = [f for f in figures[1:-1] if is_quarterly and f.period[-2:] == last.period[-2:]]
        if self._request.operation == "yearly" and len(figures) > 2:
            alike = alike or [first if is_quarterly else figures[-2]]
            if self._request.timeframes[0].count == 1:
                return self._move(alike[-1], last)
        starts = dict.fromkeys([*alike[-1:], first])
        return " ".join(self._move(start, last) for start in starts)

    def _move(self, first: Figure, last: Figure) -> str:
        if first.value == last.value:
            return f"{self._stated(first)} {self._stated(last)}"
        moved = "rose" if last.value > first.value else "fell"
        return f"{self._subject(last)} {moved} from {self._at(first)} to {self._at(last)}."

    def _segments(self) -> Iterator[str]:
        parts = sorted((f for f in self._ids if f.segment), key=lambda figure: figure.period_end)
        if self._request.parts:
            yield self._named_parts(parts)
            return
        for own in grouped(parts, lambda figure: (figure.company, figure.by)).values():
            # A subtotal is not ranked beside its parts, and eliminations are no business.
            latest = [f for f in own if f.period == own[-1].period and not f.role]
            yield " ".join(self._leading_parts(grouped(latest, lambda figure: figure.metric)))

    def _named_parts(self, parts: Sequence[Figure]) -> str:
        """The parts that were asked for. A breakdown may have brought the others along."""
        names = {f.segment: [f.segment or ""] for f in parts}
        asked = {name for typed in self._request.parts for name in best_matches(typed, names)}
        metrics = {"revenue_share", *(m for own in self._request.lookups for m in own.metrics)}
        named = (f for f in parts if f.metric in metrics and (f.segment in asked or not asked))
        once = {(f.company, f.segment, f.metric, f.period): f for f in named}.values()
        series = grouped(once, lambda figure: (figure.company, figure.segment, figure.metric))
        return " ".join(map(self._history, series.values()))

    def _leading_parts(self, by_metric: Mapping[str, list[Figure]]) -> Iterator[str]:
        """Which part of one breakdown leads in size and growth, or in the metrics asked for."""
        order = self._request.order
        pick = min if order == "lowest" else max
        leaders = {metric: pick(own, key=lambda f: f.value) for metric, own in by_metric.items()}
        others = [m for m in self._request.segment_metrics if m in leaders]
        if (top := leaders.get("revenue")) and (share := leaders.get("revenue_share")):
            size = "smallest" if order == "lowest" else "largest"
            said = [
                (
                    f"{possessive(self._names[top.company])} {size} {part_noun(top.by)} "
                    f"in {top.period} was {top.segment}, with revenue of {self._cite(top)} "
                    f"and a revenue share of {self._cite(share)}."
                )
            ]
            if growth := leaders.get("revenue_growth"):
                said.append(f"{growth.segment} had the {order} revenue growth, {self._at(growth)}.")
            yield from reversed(said) if self._request.operation else said
            return
        for figure in map(leaders.__getitem__, others):
            yield (
                f"Of {possessive(self._names[figure.company])} {part_noun(figure.by)}s, "
                f"{figure.segment} had the {order} {label(figure.metric)}, {self._at(figure)}."
            )

    def _matches(self, figures: Sequence[Figure]) -> str:
        companies = list(grouped(figures, lambda figure: figure.company).values())[:MAX_MATCHES]
        return "\n".join(f"- {' '.join(map(self._stated, own))}" for own in companies)

    def _ranked(self, figure: Figure, order: str) -> str:
        return f"{self._names[figure.company]} had the {order} {title(figure)}, {self._at(figure)}."

    def _stated(self, figure: Figure) -> str:
        return f"{self._subject(figure)} was {self._at(figure)}."

    def _subject(self, figure: Figure) -> str:
        return f"{possessive(self._names[figure.company])} {title(figure)}"

    def _at(self, figure: Figure) -> str:
        if figure.period == "TTM":
            return f"{self._cite(figure)} over the trailing twelve months"
        return (
            f"{self._cite(figure)} {'in' if Period.parse(figure.period) else 'on'} {figure.period}"
        )

    def _cite(self, figure: Figure) -> str:
        return f"{{{self._ids[figure]}}}"


def _listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _by_company(figures: Sequence[Figure]) -> dict[str, list[Figure]]:
    return grouped(sorted(figures, key=lambda f: f.period_end), lambda figure: figure.company)


def _place(index: int, count: int) -> str:
    """A place in a ranking from the highest, counted from its nearer end: `second-lowest`."""
    steps, end = min((index, "highest"), (count - 1 - index, "lowest"))
    return f"{_ORDINALS[steps]}{end}" if steps < len(_ORDINALS) else ""


def _nearest(figures: Sequence[Figure], anchor: Figure) -> Figure:
    return min(figures, key=lambda figure: abs((figure.period_end - anchor.period_end).days))
