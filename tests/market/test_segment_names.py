import pytest

from finance_crew.market.segment_names import best_matches

PARTS = {
    "north": ["United States and Canada (UCAN)", "UnitedStatesAndCanadaMember"],
    "us": ["U.S.", "US"],
    "china": ["China", "CN"],
    "greater": ["Greater China", "GreaterChinaSegmentMember"],
    "ads": ["YouTube ads", "YouTubeAdvertisingRevenueMember"],
    "chips": ["Compute & Networking", "ComputeAndNetworkingSegmentMember"],
}


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("china", ["china"]),
        ("GREATER china segment", ["greater"]),
        ("aapl:GreaterChinaSegmentMember", ["greater"]),
        ("youtubeadvertisingrevenuemember", ["ads"]),
        ("youtube", ["ads"]),
        ("YouTube advertising", ["ads"]),
        ("ucan", ["north"]),
        ("US & Canada", ["north"]),
        ("united states", ["us"]),
        ("compute and networking", ["chips"]),
        ("network", ["chips"]),
        ("chin", ["china", "greater"]),
        ("Zune", []),
        ("the", []),
    ],
)
def test_a_name_means_the_part_that_it_fits_most_exactly(typed, found):
    assert best_matches(typed, PARTS) == found
