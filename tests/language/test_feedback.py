import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.language.feedback import amended
from finance_crew.language.request import read_request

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


def test_a_screen_takes_a_new_bound(market):
    request = read_request("Find stocks with revenue over $1B and net margin over 20%", market)
    changed = amended(request, "make it net margin over 30%", market)
    assert changed.conditions == [request.conditions[0], request.conditions[1].replace("20", "30")]


WORDS = "add drop only not with instead of replace Costco Target revenue FY2023 Q5 peers 3 . \0 ("


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7))
def test_any_feedback_is_read_or_declined(market, words):
    request = amended(read_request(QUESTION, market), " ".join(words), market)
    assert request is None or request.wants_figures or request.unresolved
