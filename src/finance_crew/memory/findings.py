"""What is worth keeping of an answer."""

from finance_crew.evidence.ledger import CITATION, Ledger
from finance_crew.finance.display import show, title
from finance_crew.memory.store import MAX_TEXT


def findings(checked_draft: str, ledger: Ledger) -> dict[str, str]:
    """By company, the figures that the answer cited.

    Code words them, so nothing that a model or a page wrote can get into memory.
    """
    figures, companies = ledger.figures, ledger.companies
    found: dict[str, str] = {}
    for id in dict.fromkeys(CITATION.findall(checked_draft)):
        if (figure := figures.get(id)) and figure.company in companies:
            so_far = found.get(figure.company, f"{companies[figure.company]}:")
            longer = f"{so_far} {title(figure)} {figure.period} {show(figure)};"
            if len(longer) <= MAX_TEXT:
                found[figure.company] = longer
    return {company: f"{text[:-1]}." for company, text in found.items()}
