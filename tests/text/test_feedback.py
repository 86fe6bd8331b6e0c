import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.text.feedback import amended, read_follow_up
from finance_crew.text.question import read_request

QUESTION = "Compare the revenue and net income of Walmart and Target in FY2024"
ASKED = ("WMT TGT", "revenue net_income", "FY2024")


def after(market, feedback, question=QUESTION):
    request = amended(read_request(question, market), feedback, market)
    return request and (
        " ".join(company.id for company in request.companies),
        " ".join(request.metrics),
        " ".join(map(str, request.timeframes)),
    )


@pytest.mark.parametrize(
    ("feedback", "companies", "metrics", "periods"),
    [
        ("add Costco", "WMT TGT COST", None, None),
        ("What about Costco?", "WMT TGT COST", None, None),
        ("Please include costco and $KR too.", "WMT TGT COST KR", None, None),
        ("Costco instead of Target", "WMT COST", None, None),
        ("use Costco rather than Target", "WMT COST", None, None),
        ("Replace Target with Costco", "WMT COST", None, None),
        ("I meant Costco, not Target", "WMT COST", None, None),
        ("I don't need Target", "WMT", None, None),
        ("only Walmart", "WMT", None, None),
        ("drop Target and add gross margin", "WMT", "revenue net_income gross_margin", None),
        ("operating margin instead", None, "operating_margin", None),
        ("no net income", None, "revenue", None),
        ("No, use FY2023", None, None, "FY2023"),
        ("add FY2022", None, None, "FY2024 FY2022"),
        ("make it the last 3 years", None, None, "last 3 years"),
        ("drop Target and show EPS", "WMT", "revenue net_income eps_diluted", None),
        ("also use EPS", None, "revenue net_income eps_diluted", None),
        ("change Target to Home Depot", "WMT HD", None, None),
        ("drop Target and use Costco instead", "WMT COST", None, None),
        ("leave Target out", "WMT", None, None),
        ("compare with FY2023", None, None, "FY2024 FY2023"),
        ("and FY2023", None, None, "FY2024 FY2023"),
        ("FY2023 instead of FY2024", None, None, "FY2023"),
        ("from 2020 to 2023", None, None, "FY2020-FY2023"),
        ("TTM please", None, None, "TTM"),
    ],
)
def test_feedback_changes_what_it_names_and_no_more(market, feedback, companies, metrics, periods):
    changed = (companies, metrics, periods)
    assert after(market, feedback) == tuple(
        new or old for new, old in zip(changed, ASKED, strict=True)
    )


@pytest.mark.parametrize(
    "feedback",
    [
        "Shorter, please",
        "write it in French",
        "add Costco if its founder resigned",
        "use adjusted EBITDA",
        "drop Walmart and Target",
        "drop Costco",
        "not FY2024",
        "do not remove Target",
        "remove all but Walmart",
        "everything except revenue",
        "not just revenue, also EPS",
        "drop net income for Target",
        "drop Target, FY2023",
        "add Costco and drop FY2023",
        "from 2019",
        "go back to 2018",
        "add Costco or Kroger",
    ],
)
def test_what_is_not_wholly_understood_changes_nothing(market, feedback):
    assert after(market, feedback) is None


def test_a_company_joins_or_leaves_the_peers(market):
    question = "How is JetBlue doing against its competitors?"
    companies = after(market, "add Costco, drop SkyWest", question)[0].split()
    assert (companies[0], companies[-1], "SKYW" in companies) == ("JBLU", "COST", False)
    assert "ALGT" in companies


def test_an_unknown_company_that_is_added_is_named(market):
    request = amended(read_request(QUESTION, market), "add Zzyzx Corp", market)
    assert "Zzyzx" in str(request.unresolved[0])


def test_named_peers_keep_their_subject(market):
    question = "How does Walmart compare with its peers on operating margin?"
    assert after(market, "use Costco and Target as peers", question)[0] == "WMT COST TGT"


def test_one_end_of_a_range_moves_alone(market):
    question = "How much did Apple's revenue grow from 2020 to 2024?"
    assert after(market, "2019 instead of 2020", question)[2] == "FY2019-FY2024"


def test_a_breakdown_can_be_changed(market):
    request = read_request("What is Apple's best product line?", market)
    assert amended(request, "by region", market).segments == ["geography"]


@pytest.mark.parametrize(
    ("feedback", "screen"),
    [
        ("net margin over 30%", "revenue_growth > 20% and net_margin > 30%"),
        ("net margin below 10% instead", "revenue_growth > 20% and net_margin < 10%"),
        ("only ROE above 30%", "return_on_equity > 30%"),
        ("only tech", "revenue_growth > 20% and net_margin > 20% tech"),
        ("or ROE above 30%", None),
        ("ROE above 30% instead", None),
        ("not tech", None),
    ],
)
def test_a_screen_takes_conditions_and_sectors(market, feedback, screen):
    question = "Find companies with revenue growth above 20% and net margin above 20%"
    changed = amended(read_request(question, market), feedback, market)
    assert (changed and " ".join([" and ".join(changed.conditions), *changed.sectors])) == screen


@pytest.mark.parametrize(
    ("message", "companies"),
    [
        ("without Target", ["WMT"]),
        ("replace Target with Costco", ["WMT", "COST"]),
        ("FY2023 instead", ["WMT", "TGT"]),
        ("Did Target's revenue drop?", ["TGT"]),
        ("drop Costco", []),
    ],
)
def test_a_follow_up_can_edit_the_last_question(market, message, companies):
    request = read_follow_up(message, market, read_request(QUESTION, market).context())
    assert [company.id for company in request.companies] == companies
    assert bool(request.not_understood) == (not companies)


WORDS = "add drop only not with instead of replace Costco Target revenue FY2023 Q5 peers 3 . \0 ("


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7))
def test_any_feedback_is_read_or_declined(market, words):
    request = amended(read_request(QUESTION, market), " ".join(words), market)
    assert request is None or request.wants_figures or request.unresolved
