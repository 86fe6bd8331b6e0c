"""Anyone's text against the filings."""

from bisect import bisect_right
from re import finditer

from finance_crew.evidence.claims import Finding
from finance_crew.evidence.filings import Filings
from finance_crew.evidence.judge import judge
from finance_crew.evidence.statements import statements
from finance_crew.market.market import Market


def check_text(text: str, market: Market) -> list[Finding]:
    """A verdict on every claim, in order."""
    filings = Filings(market)
    breaks = [match.end() for match in finditer(r"\r\n?|\n", text)]
    return [
        Finding(
            statement.text, claim.words, bisect_right(breaks, statement.piece.start) + 1, verdict
        )
        for statement in statements(text, filings.lexicon())
        for claim in statement.claims
        if claim.quantity or not claim.forecast
        for verdict in [judge(claim, filings)]
    ]
