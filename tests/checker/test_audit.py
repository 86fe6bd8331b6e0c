import pytest

from finance_crew.checker.audit import sentences_to_audit
from finance_crew.evidence import Entries, Ledger, Passage

TEXTS = (
    "We opened stores in Ohio, and closed a warehouse.",
    "Margins narrowed on higher discounts and changes in channel mix.",
)
RETOLD = "The cause was higher discounting and a change in the channel mix."


def related(draft):
    passages = (Passage(text, "Report", "https://a.example/r", "Acme") for text in TEXTS)
    return sentences_to_audit(draft, Ledger(Entries(passages=tuple(passages))), "Why?")[0].related


@pytest.mark.parametrize(
    ("draft", "evidence"),
    [
        (RETOLD, ("P2",)),
        ("The cause was a fire at a warehouse, and a strike.", ()),
        (f"{RETOLD} It opened stores {{P1}}.", ("P1",)),
    ],
)
def test_only_a_draft_that_cites_nothing_is_audited_beside_the_passage_it_retells(draft, evidence):
    assert related(draft) == evidence
