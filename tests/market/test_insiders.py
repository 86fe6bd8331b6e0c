"""Forms 4: real ones, and synthetic amendments made from them."""

import gzip
import re
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.checker.drafts import check_draft
from finance_crew.market import insiders
from finance_crew.market.company_index import Company, CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.reports.calculation import Calculation
from finance_crew.reports.footnotes import Sources
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.sources.form4 import read_form4
from finance_crew.tools import TOOLS
from finance_crew.tools.tool import ToolContext

APPLE = Company("AAPL", "Apple Inc.", cik=320193)
LEVINSON = "AAPL_2024-11-15_Levinson"


@pytest.fixture(scope="module")
def form(shared):
    return lambda name: gzip.decompress((shared / f"sec-more/form4/{name}.xml.gz").read_bytes())


@pytest.fixture
def stored(shared, home):
    Importer(Cache(home), CompanyIndex(home)).load(shared / "sec-more/form4")
    return lambda as_of=None: Market(Settings.load(offline=True), as_of)


def trades(market, name, since=date(2000, 1, 1)):
    return market.insider_trades(market.companies.resolve(name), since).trades


def summary(found):
    return sorted((trade.kind, trade.shares.value) for trade in found)


def test_import_stores_every_form_and_names_a_damaged_one(cli, shared, form, tmp_path):
    outcome = cli("data", "import", shared / "sec-more/form4", "--json")
    assert outcome.json["loaded"] == {"Forms 4": 18}
    (tmp_path / "in").mkdir()
    (tmp_path / "in/good.XML").write_bytes(b"\xef\xbb\xbf" + form(LEVINSON))
    (tmp_path / "in/short.xml").write_bytes(form(LEVINSON)[:900])
    (tmp_path / "in/form3.xml").write_bytes(form(LEVINSON).replace(b"tType>4<", b"tType>3<"))
    (tmp_path / "in/feed.xml").write_text("<feed/>")
    outcome = cli("data", "import", "in", "--json")
    assert outcome.json["damaged"] == {"in/short.xml": "it is cut short"}
    assert outcome.json["ignored"] == 2


def test_sales_stand_apart_from_vesting_withholding_and_grants(stored):
    found = trades(stored(date(2023, 10, 31)), "AAPL", since=date(2023, 10, 1))
    assert summary(found) == [
        ("exercise", 511_000),
        ("grant", 73_010),
        ("grant", 219_030),
        ("sale", 55_664),
        ("sale", 85_682),
        ("sale", 99_223),
        ("tax withholding", 270_431),
    ]
    # The form's box is not ticked, but the sales' footnote names the plan.
    assert {trade.kind for trade in found if trade.is_planned} == {"sale"}


def test_a_gift_to_ones_own_trust_counts_once(stored):
    assert summary(trades(stored(), "LRCX")) == [("gift", 3690)]


def test_totals_are_computed_from_each_line(stored):
    bought = trades(stored(), "1512673")
    value = insiders.total_value(bought, "value bought")
    assert value.value == 121_266 * Decimal("56.8591") + 313_139 * Decimal("57.8226")
    price = insiders.average_price(value, insiders.total_shares(bought, "shares bought"), "price")
    assert all(Calculation.of(figure) for figure in (price, *price.inputs))
    assert [source.tag[:15] for source in value.sources()] == ["Table I, line 1", "Table I, line 2"]


def amendment(body, keep, *changes):
    """Levinson's three sales, amended to give only some of the lines."""
    lines = re.findall(rb"(?s)<nonDerivativeTransaction>.*?</nonDerivativeTransaction>", body)
    for number, line in enumerate(lines):
        body = body if number in keep else body.replace(line, b"")
    original = b"<dateOfOriginalSubmission>2024-11-19</dateOfOriginalSubmission>"
    body = body.replace(b">4</documentType>", b">4/A</documentType>" + original)
    for old, new in [(b"2024-11-19</signatureDate", b"2024-12-02</signatureDate"), *changes]:
        body = body.replace(old, new)
    return body


@pytest.mark.parametrize(
    ("keep", "changes", "expected"),
    [
        ((0, 1, 2), [], [50_000, 75_000, 75_000]),
        ((2,), [(b">50000<", b">5000<")], [5000, 75_000, 75_000]),
        ((2,), [(b"<value>2024-11-19<", b"<value>2024-11-20<")], [50_000, 75_000, 75_000]),
        (
            (2,),
            [
                (b"<value>2024-11-19<", b"<value>2024-11-20<"),
                (b">50000<", b">7<"),
                (b"229.", b"9."),
            ],
            [7, 50_000, 75_000, 75_000],
        ),
    ],
    ids=["all again", "shares corrected", "day corrected", "line added"],
)
def test_an_amendment_replaces_only_the_lines_that_it_gives(
    stored, form, home, keep, changes, expected
):
    insiders.store_form4(Cache(home), CompanyIndex(home), amendment(form(LEVINSON), keep, *changes))
    since = date(2024, 11, 19)
    assert [shares for _, shares in summary(trades(stored(), "AAPL", since))] == expected
    assert not any(t.is_amended for t in trades(stored(date(2024, 12, 1)), "AAPL", since))


def test_offline_the_last_stored_year_is_read_and_others_are_a_gap(stored):
    context = ToolContext(Settings.load(offline=True), stored())
    answer = TOOLS["insider_trades"](tool_context=context).run(companies=["AAPL"])
    traded, others = context.ledger.tables
    assert traded.caption.endswith("filed from 2023-11-20 to 2024-11-19")
    assert [row[0] for row in traded.rows][::4] == ["Cook Timothy D", "All insiders"]
    assert traded.rows[-1][5].value == 779_701
    assert Sources().marks(traded.rows[-1][5]) == "[1-5]"
    assert others.header[2:] == ("Exercised or vested", "Withheld for tax", "Given away")
    assert "only the Forms 4 that are stored" in answer


def test_listed_forms_are_downloaded_once_as_xml(sec, form, home):
    folder = "/Archives/edgar/data/320193/000032019324000130"
    address = f"{folder}/wk-form4_1732059096.xml"
    sec.override = lambda request: form(LEVINSON) if request.path == address else None
    insiders.store_form4(Cache(home), CompanyIndex(home), form(LEVINSON))
    for _ in range(2):
        found = Market(Settings.load(), date(2024, 11, 30)).insider_trades(
            APPLE, date(2024, 11, 19)
        )
    assert sec.paths().count(address) == 1
    assert summary(found.trades) == [("sale", 50_000), ("sale", 75_000), ("sale", 75_000)]
    assert folder in found.trades[0].shares.source.url
    [gap] = found.gaps
    assert gap.reason.startswith("1 of the 2 Forms 4 since 2024-11-19 could not be read.")


def test_a_form_filed_as_another_companys_owner_is_left_out(sec, form):
    sec.override = lambda r: form("MSFT_2024-03-11_Hogan") if r.path.endswith(".xml") else None
    found = Market(Settings.load(), date(2024, 11, 30)).insider_trades(APPLE, date(2024, 11, 19))
    assert (found.trades, found.gaps) == ([], [])


@given(st.integers(0, 7000), st.integers(0, 40), st.binary(max_size=8))
def test_a_damaged_form_is_read_or_refused(form, start, length, patch):
    body = form(LEVINSON)
    try:
        assert read_form4(body[:start] + patch + body[start + length :]).owners
    except ValueError as error:
        assert str(error).startswith(("it ", "its "))


@pytest.mark.parametrize(
    ("sentence", "is_sound"),
    [
        ("Cook sold {E1} at an average price of {E2}.", True),
        ("Apple's chief executive, Tim Cook, sold shares worth {E3}.", True),
        ("Insiders sold {E13}, worth {E15}.", True),
        ("Timothy Cook sold shares worth {E6}.", False),
    ],
)
def test_a_draft_may_not_give_one_insiders_trade_to_another(stored, sentence, is_sound):
    context = ToolContext(Settings.load(offline=True), stored())
    TOOLS["insider_trades"](tool_context=context).run(companies=["AAPL"])
    assert (not check_draft(sentence, context.ledger, "Apple: overview")) == is_sound
