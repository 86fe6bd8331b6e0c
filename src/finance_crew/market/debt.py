"""Debt from one balance sheet, where tags overlap and none is the total for everyone.

Debt is borrowings, with finance leases where a company reports the two as one line. Operating
leases are not debt. A total must cover its largest part, its principal and its maturities, and
must fit within liabilities.
"""

from decimal import Decimal

from finance_crew.finance.figures import Doubt
from finance_crew.market.readings import (
    NOTHING,
    Page,
    Reading,
    is_round,
    largest,
    sums_of,
    tags_of,
    total,
)

NONCURRENT = """LongTermDebtAndCapitalLeaseObligations | LongTermDebtNoncurrent
    | LongtermBorrowings | LongTermNotesAndLoans"""
CURRENT = "DebtCurrent | CurrentBorrowingsAndCurrentPortionOfNoncurrentBorrowings"
MATURING = """LongTermDebtAndCapitalLeaseObligationsCurrent | LongTermDebtCurrent
    | CurrentPortionOfLongtermBorrowings | ConvertibleDebtCurrent | ConvertibleNotesPayableCurrent
    | NotesPayableCurrent | SeniorNotesCurrent"""
MATURING_KINDS = (
    "NotesAndLoansPayableCurrent | LoansPayableCurrent | LoansPayableToBankCurrent",
    "SecuredDebtCurrent",
    "UnsecuredDebtCurrent",
    "OtherLongTermDebtCurrent",
)
SHORT_TERM = "ShortTermBorrowings | ShorttermBorrowings"
SHORT_TERM_KINDS = (
    "CommercialPaper",
    "ShortTermBankLoansAndNotesPayable | LinesOfCreditCurrent | OtherShortTermBorrowings",
)
#: Long-term debt with the part that matures within a year.
WHOLE_LONG_TERM = "LongTermDebtAndCapitalLeaseObligationsIncludingCurrentMaturities | LongTermDebt"
TOTAL = "DebtLongtermAndShorttermCombinedAmount | DebtAndCapitalLeaseObligations | Borrowings"
CONVERTIBLES = "ConvertibleDebtNoncurrent | ConvertibleLongTermNotesPayable"
CREDIT_LINES = "LongTermLineOfCredit | LineOfCredit"
#: Some balance sheets list each kind of borrowing and no total.
KINDS = (
    f"{CONVERTIBLES} | ConvertibleNotesPayable | ConvertibleDebt",
    "LongTermNotesPayable | SeniorLongTermNotes | SeniorNotes"
    " | NotesPayable | NotesAndLoansPayable",
    "SecuredLongTermDebt | SecuredDebt",
    "UnsecuredLongTermDebt | UnsecuredDebt",
    CREDIT_LINES,
    "AdvancesFromFederalHomeLoanBanks | FederalHomeLoanBankAdvancesLongTerm",
    "LongTermLoansPayable | LongTermLoansFromBank | LoansPayable | LoansPayableToBank",
    "JuniorSubordinatedNotes | SubordinatedLongTermDebt | SubordinatedDebt",
    "OtherLongTermDebtNoncurrent | OtherLongTermDebt",
)
BONDS = "NoncurrentPortionOfNoncurrentBondsIssued"
PRINCIPAL = "DebtInstrumentCarryingAmount"
DISCOUNT = """DebtInstrumentUnamortizedDiscountPremiumAndDebtIssuanceCostsNet
    | DebtInstrumentUnamortizedDiscount | DebtInstrumentUnamortizedDiscountPremiumNet"""
_DUE = "LongTermDebtMaturitiesRepaymentsOfPrincipal"
DUE_NEXT_YEAR = f"{_DUE}InNextTwelveMonths"
DUE_LATER = (
    *(f"{_DUE}InYear{n}" for n in ("Two", "Three", "Four", "Five")),
    f"{_DUE}AfterYearFive",
)

#: A filing with none of these has no debt to read.
LONG_TERM_TAGS = tags_of(NONCURRENT, WHOLE_LONG_TERM, TOTAL, *KINDS, PRINCIPAL)
SHORT_TERM_TAGS = tags_of(CURRENT, MATURING, SHORT_TERM, *SHORT_TERM_KINDS, *MATURING_KINDS)

#: Debt is carried at no less than this share of what is owed, after discounts and costs of issue.
CARRIED = Decimal("0.8")

UNTOTALLED = "debt is the sum of the kinds that are tagged, as no total is; there may be others"
NO_SHORT_TERM = "no short-term debt is tagged"
BELOW_MATURITIES = "debt is well below its table of maturities, which may include interest"
LESS_MATURITIES = "long-term debt is all debt less what matures within a year"
AT_PRINCIPAL = "debt is the principal owed, as the amount on the balance sheet is not tagged"


def read_short_term_debt(page: Page) -> Reading:
    if everything := page.first(CURRENT):
        # Some companies use the total's tag for borrowings alone, beside a larger maturing part.
        maturing = _maturing(page)
        is_part = maturing.value > everything.value * Decimal("1.1")
        return maturing + everything if is_part else everything
    maturing, borrowings = _maturing(page), _short_term_borrowings(page)
    # One line of the balance sheet often carries both tags.
    is_same = any(abs(r.value - maturing.value) * 100 < maturing.value for r in borrowings)
    return total(borrowings) if is_same else maturing + total(borrowings)


def read_debt_due(page: Page) -> Reading:
    """Short-term debt, unless the balance sheet counts it as long-term for being refinanced."""
    due, whole = read_short_term_debt(page), page.first(WHOLE_LONG_TERM)
    _require_net_debt_covered(page)
    if due and whole.equals(page.first(NONCURRENT)) and _is_refinanced(page, whole):
        raise Doubt("what is tagged as due does not fit the total, and is among the long-term debt")
    return due


def read_long_term_debt(page: Page) -> Reading:
    long, everything = _long_term(page), read_total_debt(page)
    current, due = read_short_term_debt(page), page.first(DUE_NEXT_YEAR)
    is_classified = page.line("current_liabilities")
    if is_classified and due.value and not current and not page.first(NONCURRENT):
        holds_due = abs((_maturities(page) - everything).value) * 3 < due.value
        if everything and holds_due:
            return (everything - due).noted(LESS_MATURITIES)
    if long and (long + current).value >= everything.value * CARRIED:
        return long if page.first(NONCURRENT) else long.noted(long.note or everything.note)
    return everything and _without(everything, current)


def read_total_debt(page: Page) -> Reading:
    """The total that the tags give, or if that is too small for its parts, one that is not."""
    _require_net_debt_covered(page)
    debt, owed = _as_tagged(page), _least_owed(page)
    liabilities = page.first("Liabilities | LiabilitiesAndStockholdersEquity - StockholdersEquity")

    def fits(reading: Reading) -> bool:
        is_within = not liabilities or reading.value <= liabilities.value
        return bool(reading) and is_within and reading.value >= owed * CARRIED

    if fits(debt) or _is_stated_twice(debt, page):
        return _with_convertibles(debt, page)
    borrowings, kinds = total(_short_term_borrowings(page)), _kinds(page)
    others = [
        *page.all(TOTAL),
        # Beside a line of the balance sheet, this tag may total the maturities with their interest.
        *(whole + borrowings for whole in page.all(WHOLE_LONG_TERM) if not page.first(NONCURRENT)),
        *(long + read_short_term_debt(page) for long in page.all(NONCURRENT)),
        # A kind that is larger than the total cannot be among it.
        (total(kind for kind in kinds if kind.value > debt.value) + debt).noted(UNTOTALLED),
        _principal(page) and (_principal(page) + borrowings).noted(AT_PRINCIPAL),
    ]
    if found := next(filter(fits, others), NOTHING):
        return found
    if page.first(NONCURRENT) and debt.value < owed == _due(page).value < debt.value * 2:
        return debt.noted(BELOW_MATURITIES)
    if debt:
        raise Doubt("what is tagged as debt does not fit its parts, maturities or the liabilities")
    return NOTHING


def _require_net_debt_covered(page: Page) -> None:
    """Where a company states its net debt, the borrowings and leases must come to as much."""
    if (net := page.first("NetDebt")) and (debt := _as_tagged(page)):
        owed = debt + page.first("LeaseLiabilities") - page.line("cash")
        if (net - owed).value * 20 > debt.value:
            raise Doubt("what is tagged as debt does not fit the company's own net debt")


def _as_tagged(page: Page) -> Reading:
    """Total debt, taking each tag at its word."""
    whole, stated = page.first(WHOLE_LONG_TERM), page.first(TOTAL)
    if not page.first(NONCURRENT):
        if whole and not _excludes_current(page, whole):
            summed = whole + total(_short_term_borrowings(page))
            if stated.value * CARRIED > summed.value:
                return stated
            is_whole = read_short_term_debt(page) or not page.line("current_liabilities")
            return summed if is_whole or stated.equals(summed) else summed.noted(NO_SHORT_TERM)
        if not whole and stated:
            return stated
    if not (long := _long_term(page)):
        return NOTHING
    if not (current := read_short_term_debt(page)):
        if whole.value > long.value:
            return whole
        return stated or (long + _due_beside(long, page)).noted(long.note or NO_SHORT_TERM)
    if whole and whole.value == long.value and _is_refinanced(page, whole):
        return long
    return long + current


def _long_term(page: Page) -> Reading:
    if noncurrent := page.first(NONCURRENT):
        bonds = page.first(BONDS)  # Larger than the borrowings, they cannot be among them.
        return noncurrent + bonds if bonds.value > noncurrent.value else noncurrent
    if whole := page.first(WHOLE_LONG_TERM):
        return whole if _excludes_current(page, whole) else whole - _maturing(page)
    return total(_kinds(page)).noted(UNTOTALLED)


def _kinds(page: Page) -> list[Reading]:
    """The kinds of borrowing, without one that only repeats another or is the sum of others."""
    kinds: list[Reading] = []
    drawn = page.first(CREDIT_LINES)  # A round sum, which equals a note's only by chance.
    for kind in sorted(page.each(KINDS), key=lambda kind: kind.value):
        parts = (part for part in sums_of(kinds, 4) if part and drawn not in (part, kind))
        if not any(abs((part - kind).value) * 100 <= kind.value for part in parts):
            kinds.append(kind)
    maturing = _maturing(page)
    return [kind for kind in reversed(kinds) if not kind.equals(maturing)]


def _least_owed(page: Page) -> Decimal:
    """The most that any part, the principal or the maturities show to be owed."""
    liabilities = page.first("Liabilities | Assets")
    witnesses = [
        # A round credit line may be its limit, and not what is drawn.
        *(kind for kind in page.each(KINDS) if not ("Credit" in kind.tag and is_round(kind.value))),
        *page.all(TOTAL),
        page.first(PRINCIPAL) - abs(page.first(DISCOUNT)),
        _due(page),
    ]
    possible = (w for w in witnesses if not liabilities or w.value <= liabilities.value)
    return largest(possible).value


def _maturities(page: Page) -> Reading:
    return total(page.each([DUE_NEXT_YEAR, *DUE_LATER]))


def _due(page: Page) -> Reading:
    """The maturities, less the discount at which the debt is carried."""
    return _maturities(page) - abs(page.first(DISCOUNT))


def _principal(page: Page) -> Reading:
    """The principal, if the maturities show it to be that of all the debt."""
    principal = page.first(PRINCIPAL)
    return (
        principal if abs((principal - _maturities(page)).value) * 20 < principal.value else NOTHING
    )


def _is_stated_twice(debt: Reading, page: Page) -> bool:
    """Whether a sum of the balance sheet's lines equals a total that the company states."""
    totals = page.all(f"{TOTAL} | {WHOLE_LONG_TERM}")
    is_sum = len(debt.terms) > 1 and debt.value >= largest(page.each(KINDS)).value * CARRIED
    return is_sum and any(t.tag != debt.tag and t.equals(debt) for t in totals)


def _with_convertibles(debt: Reading, page: Page) -> Reading:
    """Add convertible notes that have a line of their own, as the principal owed shows."""
    notes = page.first(CONVERTIBLES)
    if not notes or notes.tag in {fact.tag for _, fact in debt.terms}:
        return debt
    owed = max(page.first(PRINCIPAL).value, _maturities(page).value)
    return debt + notes if abs(owed - (debt + notes).value) * 4 < notes.value else debt


def _due_beside(long: Reading, page: Page) -> Reading:
    """What matures next year, if the later maturities alone make up the long-term debt."""
    due, later = page.first(DUE_NEXT_YEAR), total(page.each(DUE_LATER))
    is_apart = abs((later - long).value) * 3 < due.value and not long.note
    return due if is_apart else NOTHING


def _without(whole: Reading, part: Reading) -> Reading:
    """A sum less some lines, which cancel where it holds them."""
    kept = tuple(term for term in whole.terms if term not in part.terms)
    return Reading(kept, whole.note) - Reading(tuple(t for t in part.terms if t not in whole.terms))


def _maturing(page: Page) -> Reading:
    return page.largest(MATURING) or total(page.each(MATURING_KINDS))


def _short_term_borrowings(page: Page) -> list[Reading]:
    if everything := page.first(SHORT_TERM):
        return [everything]
    return list(filter(None, map(page.first, SHORT_TERM_KINDS)))


def _excludes_current(page: Page, whole: Reading) -> bool:
    """Whether a company uses the tag for all long-term debt for the noncurrent part alone."""
    stated = page.first(f"{TOTAL} | {PRINCIPAL}")
    if not (current := page.first(CURRENT)):
        maturing, owed = _maturing(page), stated or _maturities(page)
        return bool(owed) and abs((owed - whole - maturing).value) * 4 < maturing.value
    if not stated:
        return not _maturing(page)
    return abs((stated - whole - current).value) < abs((stated - whole).value)


def _is_refinanced(page: Page, whole: Reading) -> bool:
    """Whether debt due within a year sits among the long-term, as the principal owed shows."""
    principal = page.first(PRINCIPAL)
    return bool(principal) and abs((principal - whole).value) * 2 < read_short_term_debt(page).value
