"""Insiders' trades, from the Forms 4 that name a company as the issuer."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import takewhile
from typing import Literal, NamedTuple

from finance_crew.errors import NoData, SourceFailure, Unavailable
from finance_crew.finance.figures import Figure, Gap, Source, combined_source
from finance_crew.market.company_index import Company, CompanyIndex, readable
from finance_crew.sources.cache import Cache
from finance_crew.sources.form4 import Form4, OtherForm, Transaction, read_form4
from finance_crew.sources.sec import INSIDER, Sec, Submission, form4_key

TradeKind = Literal["purchase", "sale", "grant", "exercise", "tax withholding", "gift", "other"]
#: By the codes in Form 4's instruction 8. P and S also cover private purchases and sales.
KINDS: dict[str, TradeKind] = {
    "P": "purchase",
    "S": "sale",
    "A": "grant",
    "F": "tax withholding",
    "G": "gift",
    **dict.fromkeys("MXOC", "exercise"),
}
YEAR = timedelta(days=365)
#: Each form is a request, and the SEC allows ten a second.
MAX_FORMS = 200
WHAT = "insider trades"


@dataclass(frozen=True, slots=True)
class Trade:
    """One line of a Form 4, as last amended."""

    insider: str
    role: str
    kind: TradeKind
    day: date
    #: For an imported form, which does not say, the day on which it was signed.
    filed: date
    shares: Figure
    price: Figure | None
    #: Whether it followed a Rule 10b5-1 plan, which is set up in advance.
    is_planned: bool
    is_amended: bool

    @property
    def is_open_market(self) -> bool:
        return self.kind in ("purchase", "sale")


class InsiderTrades(NamedTuple):
    """The trades reported from one day to another, newest first, and what could not be read."""

    since: date
    until: date
    trades: list[Trade]
    gaps: list[Gap]


class _Filed(NamedTuple):
    form: Form4
    day: date
    source: Source


class _Line(NamedTuple):
    filed: _Filed
    transaction: Transaction


def store_form4(cache: Cache, company_index: CompanyIndex, body: bytes) -> bool:
    """Store an imported file if it is a Form 4, and say whether it is one."""
    if b"<ownershipDocument" not in body:
        return False
    try:
        form = read_form4(body)
    except OtherForm:
        return False
    except ValueError as error:
        raise NoData(str(error)) from None
    cache.store(form4_key(form.issuer_cik, hashlib.sha256(body).hexdigest()[:16]), body)
    company_index.add_cover(form.issuer_cik, form.issuer, form.symbol)
    return True


class Insiders:
    """A company's insider trades. With `as_of`, only those filed by that day."""

    def __init__(self, company: Company, sec: Sec, as_of: date | None) -> None:
        if not company.cik:
            raise NoData("it is not among the SEC's filers at hand")
        self._company = company
        self._cik = company.cik
        self._sec = sec
        self._until = as_of or date.today()

    def trades(self, since: date | None = None) -> InsiderTrades:
        """The trades filed on a day or after it.

        With no day, those of the last year or, if the SEC cannot be asked, the last year stored.
        """
        imported = [filed for filed in self._imported() if filed.day <= self._until]
        until = self._until
        if not since and not self._sec.reachable:
            stored = (s.filed for s in self._listed(date.min)[0] if self._is_stored(s))
            until = max([*stored, *(filed.day for filed in imported)], default=until)
        since = since or until - YEAR
        forms, gaps = self._forms(since, imported)
        lines = as_amended([filed for filed in forms if filed.form.issuer_cik == self._cik])
        trades = [t for line in lines if line.filed.day >= since and (t := self._trade(*line))]
        trades.sort(key=lambda trade: trade.day, reverse=True)
        return InsiderTrades(since, until, trades, gaps)

    def line_of(self, figure: Figure) -> tuple[Form4, Transaction]:
        """The form and the line from which a trade's shares or its price were read."""
        day, url = figure.source.filed, figure.source.url
        listed = self._listed(day)[0] if day else []
        cited = (s for s in listed if self._sec.filing_url(self._cik, s.accession) == url)
        for filed in (*map(self._download, cited), *self._imported()):
            for line in filed.form.transactions:
                trade = self._trade(filed, line)
                is_cited = trade and trade.shares.source == figure.source
                if is_cited and figure.value in (line.shares, line.price):
                    return filed.form, line
        raise NoData(f"That Form 4 is not stored. {self._sec.how_to_get}")

    def _forms(self, since: date, imported: list[_Filed]) -> tuple[list[_Filed], list[Gap]]:
        """The listed forms and the imported ones, each once, and why any others are missing."""
        listed, unlisted = self._listed(since)
        forms = {filed.form: filed for filed in imported}
        at_hand = Counter(form.period for form in forms)
        unread: Counter[tuple[str, type[Unavailable]]] = Counter()
        for submission in listed[:MAX_FORMS]:
            try:
                filed = self._download(submission)
                forms[filed.form] = filed
            except Unavailable as error:
                if submission.period_end and at_hand[submission.period_end] > 0:
                    at_hand[submission.period_end] -= 1
                else:
                    unread[str(error), type(error)] += 1
        problems = [
            kind(f"{count} of the {len(listed)} Forms 4 since {since} could not be read. {reason}")
            for (reason, kind), count in unread.items()
        ]
        if len(listed) > MAX_FORMS:
            problems.append(NoData(f"only the latest {MAX_FORMS} of {len(listed)} forms were read"))
        if problems and isinstance(unlisted, NoData):
            unlisted = None  # The count says more.
        gaps = [Gap.of(p, self._company.id, WHAT) for p in filter(None, [unlisted, *problems])]
        return list(forms.values()), gaps

    def _listed(self, since: date) -> tuple[list[Submission], Unavailable | None]:
        """The forms in the SEC's list, newest first, and why the list may lack some."""
        listed: list[Submission] = []
        try:
            filings = self._sec.submissions(self._cik, INSIDER, since)
            for submission in takewhile(lambda s: s.filed >= since, filings):
                listed += [submission] * (submission.filed <= self._until)
        except SourceFailure as error:
            return listed, error
        except NoData as error:
            if self._sec.reachable:
                return listed, error
        if self._sec.reachable:
            return listed, None
        reason = f"only the Forms 4 that are stored, if any, were read. {self._sec.how_to_get}"
        return listed, NoData(reason)

    def _is_stored(self, submission: Submission) -> bool:
        return self._sec.has_form4(self._cik, submission.accession)

    def _download(self, submission: Submission) -> _Filed:
        url = self._sec.filing_url(self._cik, submission.accession)
        source = Source("SEC", url, submission.filed, f"Form {submission.form}")
        return _Filed(self._sec.form4(self._cik, submission), submission.filed, source)

    def _imported(self) -> Iterator[_Filed]:
        for form in self._sec.imported_forms4(self._cik):
            owner = form.owners[0]
            url = self._sec.listing_url(owner.cik, "4", form.signed + timedelta(days=3))
            name = f"Form 4{'/A' * bool(form.amends)} of {readable(owner.name)}"
            yield _Filed(
                form, form.signed, Source("SEC", url, None, f"{name}, signed {form.signed}")
            )

    def _trade(self, filed: _Filed, line: Transaction) -> Trade | None:
        """None for a line with no shares, and for the far side of an exercise or of a gift."""
        kind = KINDS.get(line.code, "other")
        is_far_side = (
            line.is_acquisition if kind == "gift" else kind == "exercise" and line.is_derivative
        )
        if not line.shares or is_far_side:
            return None
        if line.is_derivative and kind in ("purchase", "sale"):
            kind = "other"  # Options and notes are not added to shares.
        place = f"Table {'II' if line.is_derivative else 'I'}, line {line.line}: {line.security}"
        source, owners = replace(filed.source, tag=place), filed.form.owners

        def figure(metric: str, label: str, value: Decimal, unit: str) -> Figure:
            day = line.day
            return Figure(self._company.id, metric, str(day), day, value, unit, source, label=label)

        price = line.price and figure("insider_price", "price per share", line.price, "USD/share")
        return Trade(
            readable(owners[0].name) + " and others" * (len(owners) > 1),
            owners[0].role,
            kind,
            line.day,
            filed.day,
            figure("insider_shares", "shares", line.shares, "shares"),
            price or None,
            line.is_planned,
            bool(filed.form.amends),
        )


def as_amended(forms: Sequence[_Filed]) -> list[_Line]:
    """Every form's lines. An amendment need only give those that it corrects or adds."""
    lines: list[_Line] = []
    for filed in sorted(forms, key=lambda filed: (bool(filed.form.amends), filed.day)):
        form = filed.form
        if form.amends:
            original = [
                line
                for line in lines
                if {o.cik for o in line.filed.form.owners} & {o.cik for o in form.owners}
                if line.filed.day == form.amends or line.filed.form.period == form.period
            ]
            replaced = _replaced(original, form.transactions)
            lines = [line for line in lines if line not in replaced]
        lines += [_Line(filed, transaction) for transaction in form.transactions]
    return lines


def _replaced(original: Sequence[_Line], amended: Sequence[Transaction]) -> list[_Line]:
    """The lines that an amendment gives again: all of a day's of one kind, or the most alike."""

    def group(line: Transaction) -> object:
        return line.is_derivative, line.day, line.code

    def likeness(old: Transaction, new: Transaction) -> int:
        fields = ("day", "code", "shares", "price", "held_after")
        same = sum(getattr(old, field) == getattr(new, field) for field in fields)
        return same * (old.is_derivative == new.is_derivative)

    before = Counter(group(line.transaction) for line in original)
    after = Counter(map(group, amended))
    whole = {key for key in before if after[key] >= before[key]}
    replaced = [line for line in original if group(line.transaction) in whole]
    for new in (line for line in amended if group(line) not in whole):
        scores = {old: likeness(old.transaction, new) for old in original if old not in replaced}
        if scores and max(scores.values()) >= 3:
            replaced.append(max(scores, key=scores.__getitem__))
    return replaced


def total_shares(trades: Sequence[Trade], label: str) -> Figure:
    """The shares of some trades, as reported: none is adjusted for a later split."""
    shares = [trade.shares for trade in trades]
    if len(shares) == 1:
        return replace(shares[0], label=label)
    steps = " ".join(["#0", *(f"#{n} +" for n in range(1, len(shares)))])
    total = sum((figure.value for figure in shares), Decimal(0))
    return _computed("insider_shares", label, total, "shares", "sum(shares)", shares, steps)


def total_value(trades: Sequence[Trade], label: str) -> Figure | None:
    """What some trades came to, or None unless each of them has a price."""
    pairs = [(trade.shares, trade.price) for trade in trades if trade.price]
    if len(pairs) < len(trades):
        return None
    steps = " ".join(f"#{2 * n} #{2 * n + 1} *{' +' * bool(n)}" for n in range(len(pairs)))
    total = sum((shares.value * price.value for shares, price in pairs), Decimal(0))
    inputs = [figure for pair in pairs for figure in pair]
    return _computed("insider_value", label, total, "USD", "sum(shares * price)", inputs, steps)


def average_price(value: Figure, shares: Figure, label: str) -> Figure:
    price, inputs = value.value / shares.value, [value, shares]
    formula = "value / shares"
    return _computed("insider_price", label, price, "USD/share", formula, inputs, "#0 #1 /")


def _computed(
    metric: str,
    label: str,
    value: Decimal,
    unit: str,
    formula: str,
    inputs: Sequence[Figure],
    steps: str,
) -> Figure:
    days = [part.period_end for figure in inputs for part in figure.lineage()]
    period = " to ".join(map(str, sorted({min(days), max(days)})))
    company, source = inputs[0].company, combined_source(inputs)
    figure = Figure(company, metric, period, max(days), value, unit, source, formula, tuple(inputs))
    return replace(figure, steps=steps, label=label)
