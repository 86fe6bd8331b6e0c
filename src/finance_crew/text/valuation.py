"""Reading a request for a valuation, with the assumptions that it states."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from finance_crew.text.numbers import find_numbers
from finance_crew.text.words import Mention, Span, any_of

#: These ask for a valuation whatever else is said.
_METHOD = any_of(
    r"dcf( (model|valuation|analysis))?|intrinsic(ally)?( value| worth)?",
    r"discounted[ -]cash[ -]flows?( (model|valuation|analysis))?",
)
#: These do so where nothing else is asked.
_VALUE = any_of(r"(really|actually|truly) worth|fair (share )?(value|price)|^value")
#: These need an assumption too, since a company's worth is otherwise its market cap.
_WORTH = any_of(
    r"worth|valued?|implied (share )?price|(share|stock) price(?= (be )?at)|trad(e|ed|es|ing)"
)
_AROUND = any_of(
    r"run|do|build|perform|calculate|compute|estimate|assum\w+|using|use|would|if|reverse|multiple",
    r"valuation|value|(a|per|each|one) share|shares?|stock|how much|about",
    r"(a|per) year|annually",
)
_LASTING = "(terminal|perpetual|perpetuity|long[ -](term|run))"
#: The words for an assumption, with the names that they set and the kinds of number they take.
_RATES = {
    rf"{_LASTING} growth( rate)?|(growth )?in perpetuity|terminal(?! \w)": "terminal_growth",
    r"wacc|discount rate|discounted|cost of capital": "cost_of_capital",
    r"cost of equity": "cost_of_equity",
    r"risk[ -]free( rate)?": "risk_free_rate",
    r"(equity )?risk premium|erp": "equity_risk_premium",
    rf"(target|{_LASTING}) (operating )?margins?": "target_margin",
    r"(operating |ebit )?margins?": "margin target_margin",
    r"((revenue|sales) )?(growth( rate)?|grow(s|ing)?|grew)": "growth",
    r"tax( rate)?": "tax_rate terminal_tax_rate",
    r"roe|return on equity": "return_on_equity",
}
_MULTIPLES = {
    r"p/?e( ratio)?|price[ -]to[ -]earnings|earnings|eps": "price_to_earnings",
    r"(ev ?(/|to) ?)?ebitda": "ev_to_ebitda",
    r"ev ?(/|to) ?(sales|revenue)": "ev_to_sales",
    r"p/s|(price[ -]to[ -])?(sales|revenues?)": "price_to_sales",
    r"p/b|(price[ -]to[ -])?book( value)?": "price_to_book",
    r"fcf|free cash flow": "price_to_free_cash_flow",
    r"ffo": "price_to_ffo",
    r"beta": "beta",
}
_TERMS = {
    "percent": _RATES,
    "multiple": _MULTIPLES,
    "plain": {
        r"p/?e( ratio)?": "price_to_earnings",
        "beta": "beta",
        "shares": "shares",
        "debt": "debt",
    },
    "money": {r"((share|stock) )?price|(a|per) share": "price", "debt": "debt", "cash": "cash"},
}


@dataclass(frozen=True, slots=True)
class AskedValuation:
    #: The words that can be neither a company nor anything else that the question asks for.
    terms: list[Span]
    #: Ordinary words that a valuation also answers.
    around: list[Span]
    #: Values by name, as the formula language writes them.
    assumptions: dict[str, str]
    #: Whether it asks for a valuation even if some of its words are left over.
    is_certain: bool


def read_valuation(question: str, is_continued: bool = False) -> AskedValuation | None:
    """After a valuation, an assumption alone asks for another."""
    method, stated = list(_METHOD.finditer(question)), _unambiguous(question)
    value = list(_VALUE.finditer(question))
    if not (method or value or (stated and (is_continued or _WORTH.search(question)))):
        return None
    assumptions = {each.value[0]: _written(*each.value) for each in stated}
    around = [*_WORTH.finditer(question), *_AROUND.finditer(question)]
    return AskedValuation([*method, *value, *stated], [*around], assumptions, bool(method))


def _unambiguous(question: str) -> list[Mention[tuple[str, Decimal]]]:
    """The assumptions but those given two values, whose words are then left unread."""
    stated = list(find_assumptions(question))
    own = {each.start: each for each in reversed(stated)}.values()
    named = {each.value[0] for each in own}
    # "A 20% margin" sets the target margin too, unless that has words of its own.
    stated = [each for each in stated if each in own or each.value[0] not in named]
    values = Counter(name for name, _ in {each.value for each in stated})
    return [each for each in stated if values[each.value[0]] == 1]


def _written(name: str, amount: Decimal) -> str:
    is_rate = any(name in names.split() for names in _RATES.values())
    return f"{amount.normalize():%}" if is_rate else f"{amount.normalize():f}"


def find_assumptions(text: str) -> Iterator[Mention[tuple[str, Decimal]]]:
    """Each number that has an assumption's words before it or, failing that, after it."""
    for none in re.finditer(r"(?i)\b(no|zero) debt\b", text):
        yield Mention(*none.span(), ("debt", Decimal(0)))
    taken = 0
    for number in find_numbers(text):
        terms = _TERMS.get(number.value.kind, {})
        before, after = text[taken : number.start], text[number.end :]
        leading = {
            found.start(): names
            for words, names in reversed(terms.items())
            if (
                found := re.search(
                    rf"(?i)\b({words})( multiple)?( of| at| by| is| ?[=:])? ?$", before
                )
            )
        }
        trailing = {
            found.end(): names
            for words, names in reversed(terms.items())
            if (found := re.match(rf"(?i) ?(annual |trailing |its |of |in )?({words})\b", after))
        }
        if leading:
            start, end, names = taken + min(leading), number.end, leading[min(leading)]
        elif trailing:
            start, end, names = number.start, number.end + max(trailing), trailing[max(trailing)]
        else:
            continue
        taken = end
        if number.value.upto is None:  # A range is no one assumption.
            yield from (Mention(start, end, (name, number.value.value)) for name in names.split())
