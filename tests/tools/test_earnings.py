"""The `quarter` tool and the earnings report, on the morning of each release."""

import gzip
import json
import shutil
from datetime import date
from decimal import Decimal

import pytest

from finance_crew.checker.drafts import check_draft
from finance_crew.evidence import RecordTable
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.market.market import Market
from finance_crew.market.quarter import Quarter
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.tools import TOOLS
from finance_crew.tools.tool import ToolContext
from tests.tables.printed import as_html

#: Each company's CIK, the day of its release, and the releases at hand on that day.
MORNINGS = {
    "NVDA": (1045810, "2026-05-20", ["2026-04-26", "2026-01-25"]),
    "AAPL": (320193, "2026-01-29", ["2025-12-27", "2025-09-27", "2024-09-28"]),
    "GOOGL": (1652044, "2026-02-04", ["2025-12-31", "2025-09-30"]),
    "TSLA": (1318605, "2026-01-28", ["2025-12-31"]),
    "JPM": (19617, "2025-07-15", ["2025-06-30"]),
    "BKE": (885245, "2024-11-22", []),
}
AFTER_A_SPLIT = """
Consolidated Statements of Income
(In thousands, except per share amounts)
| Three Months Ended ~
| November 2, 2024 | October 28, 2023
Net sales | $ 293,618 | $ 303,457
Costs | 249,446 | 251,695
Net income | $ 44,172 | $ 51,762
Diluted earnings per share | $ 0.44 | $ 0.52
Diluted weighted average shares | 100,594 | 99,874
"""


@pytest.fixture(scope="module")
def mornings(shared, tmp_path_factory):
    """A home with the releases, and with no fact that was filed on their day or later."""
    home, files = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("files")
    shutil.copy(shared / "sec" / "company_tickers.json.gz", files)
    for ticker, (cik, day, ends) in MORNINGS.items():
        name = f"CIK{cik:010d}.json"
        facts = json.loads(gzip.decompress((shared / f"sec/companyfacts/{name}.gz").read_bytes()))
        for tag in (tag for taxonomy in facts["facts"].values() for tag in taxonomy.values()):
            for rows in tag["units"].values():
                rows[:] = [row for row in rows if "2023" < row["filed"] < day]
        (files / name).write_text(json.dumps(facts))
        for end in ends:
            shutil.copy(shared / f"sec-more/releases/{ticker}_{end}_ex99-1.htm.gz", files)
    Importer(Cache(home), CompanyIndex(home)).load(files)
    return home


@pytest.fixture(scope="module")
def look(mornings):
    """Calls the tool, and returns its ledger."""
    settings = Settings(home=mornings, config=mornings, offline=True)
    market = Market(settings)

    def call(company, **arguments):
        context = ToolContext(settings, market)
        TOOLS["quarter"](tool_context=context).run(companies=[company], **arguments)
        return context.ledger

    return call


@pytest.fixture
def morning_home(mornings, home):
    shutil.copytree(mornings, home, ignore=shutil.ignore_patterns("*-shm"), dirs_exist_ok=True)


def rows(table: RecordTable):
    """Each row's values by its name: money in millions, and rates in percent."""

    def value(cell):
        if isinstance(cell, str):
            return cell
        factor = {"USD": Decimal("1e-6"), "percent": 100}.get(cell.unit, 1)
        return float(round(cell.value * factor, 2 if "share" in cell.unit else 1))

    return {name: list(map(value, cells)) for name, *cells in table.rows}


def quoted(excerpt):
    return " ".join(passage.text for passage in excerpt.passages)


@pytest.mark.parametrize(
    ("company", "revenue", "eps"),
    [
        ("NVDA", [81_615, 68_127, 44_062, 19.8, 85.2], [2.39, 1.76, 0.76]),
        ("AAPL", [143_756, 102_466, 124_300, 40.3, 15.7], [2.84, 1.85, 2.40]),
        ("GOOGL", [113_828, 102_346, 96_469, 11.2, 18.0], [2.82, 2.87, 2.15]),
        ("TSLA", [24_901, 28_095, 25_707, -11.4, -3.1], [0.24, 0.39, 0.60]),
        ("JPM", [44_912, 45_310, 50_200, -0.9, -10.5], [5.24, 5.07, 6.12]),
    ],
)
def test_a_quarter_is_compared_from_its_release(look, company, revenue, eps):
    [table] = look(company).tables
    assert rows(table)["Revenue"] == revenue
    assert rows(table)["Diluted EPS"][:3] == eps
    assert {row[1].source.form for row in table.rows} == {"earnings release"}


def test_a_year_ago_is_as_the_release_recasts_it(look):
    # Tesla first filed 2,317 for that quarter.
    assert rows(look("TSLA").tables[0])["Net income"][2] == 2_128


def test_a_row_with_an_unusual_label_is_known_by_its_filed_periods(look):
    [table] = look("NVDA", metrics=["capex", "free_cash_flow"]).tables
    assert [cells[0] for cells in rows(table).values()] == [1_757, 48_587]


@pytest.mark.parametrize(
    ("sentence", "is_true"),
    [
        ("Revenue rose {E5} on a year ago to {E1}, and {E4} on the quarter before.", True),
        ("Revenue grew {E4} sequentially and {E5} year over year.", True),
        ("Net income fell {E19} from the previous quarter.", True),
        ("Net income rose {E19} from the previous quarter.", False),
        ("Revenue grew {E4} year over year.", False),
        ("Revenue grew {E5} sequentially.", False),
        ("Revenue grew {E9} sequentially.", False),
    ],
)
def test_the_checker_tells_the_changes_apart(look, sentence, is_true):
    assert bool(check_draft(sentence, look("GOOGL"), "Alphabet: earnings")) != is_true


def test_a_margin_changes_by_points(look):
    [(_, *_, yearly)] = look("AAPL", metrics=["gross_margin"]).tables[0].rows
    assert (round(yearly.value, 4), yearly.in_points) == (Decimal("0.0128"), True)


def test_a_line_that_the_release_lacks_is_a_gap(look):
    ledger = look("JPM", metrics=["operating_cash_flow"])
    assert not ledger.figures
    assert "does not prove this line" in ledger.gaps[0].reason


def test_adjusted_figures_are_all_on_the_latest_definition(look):
    # The previous release had 1.62, before Nvidia began to count stock-based pay.
    assert rows(look("NVDA", part="adjusted").tables[0])["Adjusted diluted EPS"][:2] == [1.87, 1.59]


def test_segments_are_the_rows_that_add_up_to_revenue(look):
    products, regions = map(rows, look("AAPL", part="segments").tables)
    assert list(products) == [
        "iPhone",
        "Mac",
        "iPad",
        "Wearables, Home and Accessories",
        "Services",
    ]
    assert regions["Greater China"] == [25_526, 14_493, 18_513, 76.1, 37.9]


def test_segments_come_with_their_subtotals_and_their_profit(look):
    tables = {table.caption: rows(table) for table in look("GOOGL", part="segments").tables}
    assert tables["Alphabet, revenue by product line"]["· · YouTube ads"][0] == 11_383
    profit = tables["Alphabet, operating income by segment"]
    assert profit["Google Cloud"][:3] == [5_313, 3_594, 2_093]
    assert profit["Other Bets"][3:] == ["n/a", "n/a"]


def test_segments_that_are_only_in_prose_are_quoted_under_their_headings(look):
    ledger = look("NVDA", part="segments")
    [passage] = [p for p in ledger.passages.values() if "$75.2 billion" in p.text]
    assert passage.publisher == "Nvidia, Data Center"
    assert not ledger.tables


@pytest.mark.parametrize(
    ("company", "now", "before"),
    [("NVDA", "$91.0 billion", "$78.0 billion"), ("GOOGL", "$175 to $185", "$91 billion to $93")],
)
def test_the_outlook_stands_beside_the_previous_one(look, company, now, before):
    latest, previous = map(quoted, look(company, part="outlook").excerpts)
    assert now in latest
    assert before in previous
    assert "forward-looking" not in latest + previous


def test_a_company_that_gives_no_outlook_is_said_to(look):
    ledger = look("AAPL", part="outlook")
    assert not (ledger.excerpts or ledger.gaps)
    assert ledger.notes[0].text.startswith("No outlook was found")


def test_a_missing_previous_release_is_a_gap(look):
    [gap] = look("TSLA", part="outlook").gaps
    assert (gap.period, gap.incidental) == ("2025Q3", False)


def test_reasons_and_the_officers_whole_speech_are_quoted(look):
    reasons, speech = look("GOOGL", part="reasons").excerpts
    assert "led by 17% growth in Google Search" in quoted(reasons)
    assert len(speech.passages) == 3


def test_a_segments_reason_is_not_passed_off_as_the_companys(look):
    passages = look("JPM", part="reasons").passages.values()
    [passage] = [p for p in passages if "$9.9 billion" in p.text]
    assert "CONSUMER & COMMUNITY BANKING" in passage.publisher


def import_buckle(cli, tmp_path, body):
    """A synthetic release for Buckle's third quarter of 2024."""
    opening = (
        "<p>Exhibit 99.1</p><p>November 22, 2024. Buckle (NYSE: BKE) today announced results for "
        "the third quarter ended November 2, 2024. Net income was $44 million.</p>"
    )
    (tmp_path / "release.htm").write_text(f"<html>{opening}{body}</html>")
    assert cli("data", "import", tmp_path / "release.htm").code == 0


def test_a_release_of_words_alone_is_quoted_and_gives_no_figure(morning_home, cli, tmp_path):
    import_buckle(cli, tmp_path, "<p>We expect sales to grow 3% next year.</p>")
    outcome = cli("report", "earnings", "BKE", "--json", "--offline")
    sections = {section["title"]: section["text"] for section in outcome.json["sections"]}
    assert outcome.code == 3
    assert "2024Q3" not in {figure["period"] for figure in outcome.json["figures"]}
    assert "no table that proves it" in sections["Results"]
    assert "We expect sales to grow 3% next year." in sections["Outlook"]


def test_after_a_split_the_quarter_before_is_not_compared(morning_home, cli, tmp_path):
    import_buckle(cli, tmp_path, as_html(AFTER_A_SPLIT))
    market = Market(Settings.load(offline=True))
    eps, [gap] = Quarter(market, market.companies.resolve("BKE")).compared("eps_diluted")
    assert (eps.year_ago.value, eps.before) == (Decimal("0.52"), None)
    assert "recasts" in gap.reason


def test_the_report_is_complete_on_the_morning(morning_home, cli):
    outcome = cli("report", "earnings", "Alphabet", "--json", "--offline")
    results = outcome.json["sections"][0]["text"]
    assert outcome.code == 0
    assert "revenue rose from $96,469 million" in results


def test_the_day_before_the_report_is_of_the_previous_quarter(mornings):
    market = Market(Settings(home=mornings, config=mornings, offline=True), date(2025, 7, 14))
    quarter = Quarter(market, market.companies.resolve("JPM"))
    assert (str(quarter.period), quarter.release) == ("2025Q1", None)


@pytest.fixture
def estimates(morning_home, fmp):
    """Sets synthetic rows of (day, actual EPS, estimate), and returns the tool's ledger."""

    def call(company, *announcements, period=None):
        listed = [
            {"symbol": company, "date": day, "epsActual": actual, "epsEstimated": estimate}
            for day, actual, estimate in announcements
        ]
        fmp.override = lambda request: listed if request.path.endswith("/earnings") else []
        context = ToolContext(Settings.load(), Market(Settings.load()))
        tool = TOOLS["quarter"](tool_context=context)
        tool.run(companies=[company], part="estimates", period=period)
        return context.ledger

    return call


def test_recorded_estimates_give_a_beat(morning_home, fmp):
    context = ToolContext(Settings.load(), Market(Settings.load()))
    TOOLS["quarter"](tool_context=context).run(companies=["AAPL"], part="estimates")
    assert context.ledger.notes[0].text == (
        "Revenue beat the consensus by 3.9%. GAAP diluted EPS beat the consensus by $0.17."
    )


@pytest.mark.parametrize(
    ("announcements", "verdict"),
    [
        ([("2026-05-20", 1.87, 1.90)], "Adjusted diluted EPS missed the consensus by $0.03."),
        ([("2026-05-20", 1.80, 1.80)], "EPS on the analysts' basis met the consensus."),
        (
            [("2026-05-20", None, 1.77), ("2026-02-25", 1.62, 1.54)],
            "Adjusted diluted EPS beat the consensus by $0.10.",
        ),
    ],
)
def test_a_consensus_is_compared_with_eps_on_its_own_basis(estimates, announcements, verdict):
    assert estimates("NVDA", *announcements).notes[0].text == verdict


@pytest.mark.parametrize("earlier", [[], [("2026-02-25", 1.76, 1.54)]])
def test_with_the_basis_in_doubt_there_is_no_verdict(estimates, earlier):
    ledger = estimates("NVDA", ("2026-05-20", None, 1.77), *earlier)
    assert not ledger.notes
    assert "GAAP or an adjusted basis" in ledger.gaps[-1].reason


@pytest.mark.parametrize(("words", "verdicts"), [("", 1), ("Excluding a fine, EPS was $0.50.", 0)])
def test_eps_that_is_adjusted_in_words_puts_it_in_doubt(estimates, cli, tmp_path, words, verdicts):
    import_buckle(cli, tmp_path, f"<p>{words}</p>{as_html(AFTER_A_SPLIT)}")
    ledger = estimates("BKE", ("2024-11-22", None, 0.42), ("2024-08-23", 0.78, 0.80))
    assert len(ledger.notes) == verdicts


@pytest.mark.parametrize(("company", "is_flattered"), [("NVDA", True), ("AAPL", False)])
def test_profit_from_outside_operations_is_pointed_out(look, company, is_flattered):
    assert any("outside operations" in note.text for note in look(company).notes) == is_flattered


def test_quotations_that_were_cut_off_say_so(look):
    assert any("only the first" in note.text for note in look("JPM", part="segments").notes)
