"""Debt from one balance sheet, where tags overlap and none is the total for everyone.

Debt is borrowings, with finance leases where a company reports the two as one line. Operating
leases are not debt.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal

from finance_crew.market.facts import Fact
from finance_crew.market.readings import Reading, Tagged

NONCURRENT = (
    "LongTermDebtAndCapitalLeaseObligations",
    "LongTermDebtNoncurrent",
    "LongtermBorrowings",
    "LongTermNotesAndLoans",
)
ALL_CURRENT = ("DebtCurrent", "CurrentBorrowingsAndCurrentPortionOfNoncurrentBorrowings")
MATURING = (
    "LongTermDebtAndCapitalLeaseObligationsCurrent",
    "LongTermDebtCurrent",
    "CurrentPortionOfLongtermBorrowings",
    "ConvertibleDebtCurrent",
    "ConvertibleNotesPayableCurrent",
    "NotesPayableCurrent",
    "SeniorNotesCurrent",
)
ALL_SHORT_TERM = ("ShortTermBorrowings", "ShorttermBorrowings")
SHORT_TERM_KINDS = (
    ("CommercialPaper",),
    ("ShortTermBankLoansAndNotesPayable", "LinesOfCreditCurrent", "OtherShortTermBorrowings"),
)
#: Long-term debt with the part that matures within a year.
WHOLE_LONG_TERM = (
    "LongTermDebtAndCapitalLeaseObligationsIncludingCurrentMaturities",
    "LongTermDebt",
)
EVERYTHING = (
    "DebtLongtermAndShorttermCombinedAmount",
    "DebtAndCapitalLeaseObligations",
    "Borrowings",
)
#: Some balance sheets list each kind of borrowing and no total.
LONG_TERM_KINDS = (
    ("ConvertibleDebtNoncurrent", "ConvertibleLongTermNotesPayable"),
    ("LongTermNotesPayable", "SeniorLongTermNotes", "SeniorNotes"),
    ("SecuredLongTermDebt", "SecuredDebt"),
    ("UnsecuredLongTermDebt", "UnsecuredDebt"),
    ("LongTermLineOfCredit", "LineOfCredit"),
)
BONDS = "NoncurrentPortionOfNoncurrentBondsIssued"
PRINCIPAL = "DebtInstrumentCarryingAmount"
TAGS = (
    *(NONCURRENT + ALL_CURRENT + MATURING + ALL_SHORT_TERM + WHOLE_LONG_TERM + EVERYTHING),
    *(tag for kind in SHORT_TERM_KINDS + LONG_TERM_KINDS for tag in kind),
    BONDS,
    PRINCIPAL,
)
UNTOTALLED = "debt is the sum of the kinds that are tagged, as no total is; there may be others"


def short_term(tagged: Tagged) -> Reading | None:
    facts = _current(tagged)
    return Reading.of(*facts) if facts else None


def long_term(tagged: Tagged) -> Reading | None:
    if noncurrent := _first(tagged, NONCURRENT):
        bonds = tagged.get(BONDS)  # Larger than the borrowings, they cannot be among them.
        return Reading.of(noncurrent, bonds if bonds and bonds.value > noncurrent.value else None)
    if whole := _first(tagged, WHOLE_LONG_TERM):
        maturing = None if _excludes_current(tagged, whole) else _maturing(tagged)
        return Reading(((1, whole), (-1, maturing))) if maturing else Reading.of(whole)
    kinds = [fact for kind in LONG_TERM_KINDS if (fact := _first(tagged, kind))]
    return Reading.of(*kinds, note=UNTOTALLED) if any(fact.value for fact in kinds) else None


def total(tagged: Tagged) -> Reading | None:
    whole = _first(tagged, WHOLE_LONG_TERM)
    if not _first(tagged, NONCURRENT):
        if whole and not _excludes_current(tagged, whole):
            return Reading.of(whole, *_borrowings(tagged))
        if not whole and (everything := _first(tagged, EVERYTHING)):
            return Reading.of(everything)
    if not (long := long_term(tagged)):
        return None
    current = _current(tagged)
    if not current and whole and whole.value > long.value:
        return Reading.of(whole)
    if not current and (everything := _first(tagged, EVERYTHING)):
        return Reading.of(everything)
    if whole and whole.value == long.value and _refinanced(tagged, whole):
        return long
    note = long.note or (None if current else "no short-term debt is tagged")
    return Reading(long.terms + Reading.of(*current).terms, note)


READERS: dict[str, Callable[[Tagged], Reading | None]] = {
    "short_term_debt": short_term,
    "long_term_debt": long_term,
    "total_debt": total,
}


def _current(tagged: Tagged) -> list[Fact]:
    if everything := _first(tagged, ALL_CURRENT):
        return [everything]
    maturing, borrowings = _maturing(tagged), _borrowings(tagged)
    if not maturing:
        return borrowings
    # One line of the balance sheet often carries both tags.
    same = [fact for fact in borrowings if abs(fact.value - maturing.value) * 100 < maturing.value]
    return borrowings if same else [maturing, *borrowings]


def _maturing(tagged: Tagged) -> Fact | None:
    facts = (tagged[tag] for tag in MATURING if tag in tagged)
    return max(facts, key=lambda fact: fact.value, default=None)


def _borrowings(tagged: Tagged) -> list[Fact]:
    if everything := _first(tagged, ALL_SHORT_TERM):
        return [everything]
    return [fact for kind in SHORT_TERM_KINDS if (fact := _first(tagged, kind))]


def _excludes_current(tagged: Tagged, whole: Fact) -> bool:
    """Whether a company uses the tag for all long-term debt for the noncurrent part alone."""
    if not (current := _first(tagged, ALL_CURRENT)):
        return False
    if not (stated := _first(tagged, (*EVERYTHING, PRINCIPAL))):
        return _maturing(tagged) is None
    return abs(stated.value - whole.value - current.value) < abs(stated.value - whole.value)


def _refinanced(tagged: Tagged, whole: Fact) -> bool:
    """Whether debt due within a year sits among the long-term, as the principal owed shows."""
    principal = tagged.get(PRINCIPAL)
    current = sum((fact.value for fact in _current(tagged)), Decimal(0))
    return bool(principal and abs(principal.value - whole.value) * 2 < current)


def _first(tagged: Tagged, tags: Sequence[str]) -> Fact | None:
    return next((tagged[tag] for tag in tags if tag in tagged), None)
