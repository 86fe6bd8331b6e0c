"""The built-in planner's words on a valuation."""

from finance_crew.evidence import Ledger
from finance_crew.valuation.summary import conclusions

NO_VALUE = 'There is no value on these assumptions; "Not found" says what to set.'


def write_valuations(ledger: Ledger) -> str:
    """A draft with a paragraph for each company that the ledger values."""
    laid_out, paragraphs = ledger.laid_out, []
    ids = {figure: id for id, figure in ledger.figures.items() if figure in laid_out}
    for id, company in ledger.companies.items():
        sentences = conclusions(company.common_name, (f for f in ids if f.company == id))
        written = (
            "".join(p if isinstance(p, str) else f"{{{ids[p]}}}" for p in s) for s in sentences
        )
        paragraphs.append(" ".join(written))
    return "\n\n".join(filter(None, paragraphs))
