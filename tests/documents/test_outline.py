"""Items and headings, in real annual reports and in synthetic ones for layouts that they lack."""

import gzip

import pytest

from finance_crew.documents.outline import Outline
from finance_crew.documents.structure import BUSINESS, RISKS
from finance_crew.errors import NoData

#: Each report's number of risk factors, and the first words of its business description.
REPORTS = {
    "nke": (39, "NIKE, Inc. was incorporated"),
    "JBLU_10-K_2022": (48, "JetBlue Airways Corporation, or JetBlue"),
    "nvda-2026": (24, "NVIDIA pioneered"),
    "TSBK": (29, "Timberland Bancorp, Inc."),
    "aapl-20250927": (27, "The Company designs"),
    "tsla": (40, "We design, develop"),
    "wmt": (24, "Walmart Inc."),
    "ABBV": (29, "AbbVie or"),
    "ATO": (22, "Atmos Energy Corporation"),
    "GM": (26, "General Motors Company"),
    "GOOGL": (28, "As our founders"),
    "JNJ": (20, "Johnson & Johnson and"),
    "MA_": (32, "Mastercard is"),
    "NFLX_10-K": (31, "Netflix, Inc."),
    "V_": (21, "Visa is"),
}
TEXT = "It would cost us dearly, and there is little that we could do about it in time. " * 2
HEADINGS = ["Fuel may cost more.", "Pilots may strike.", "Rivals may cut fares."]


@pytest.mark.parametrize("name", REPORTS)
def test_real_reports(shared, name):
    [path] = shared.glob(f"sec*/filings/{name}*")
    outline, (count, opening) = Outline(gzip.decompress(path.read_bytes())), REPORTS[name]
    risks = outline.topics(RISKS)
    assert len(risks) == count
    assert all(risk.body and len(risk.category) < 120 for risk in risks)
    assert not any("table of contents" in x.text.lower() for risk in risks for x in risk.body)
    assert outline.business()[0].text.startswith(opening)


def risks(body, title="<p>Item 1A. Risk Factors</p>", end="<p>Item 2. Properties</p>"):
    contents = "<p>Item 1A. Risk Factors 4</p><p>Item 2. Properties 9</p>"
    return Outline(f"<html><body>{contents}{title}{body}{end}<p>{TEXT}</p>".encode()).topics(RISKS)


@pytest.mark.parametrize(
    "layout",
    [
        "<p><b>{}</b></p><p>{}</p>",
        "<p><i>{}</i> {}</p>",
        '<div style="font: bold 10pt Times">{}</div><div>{}</div>',
        '<p style="color:#1060c0">{}</p><p>{}</p>',
        "<table><tr><td></td><td><u>{}</u></td></tr></table><p>{}</p>",
    ],
)
def test_a_heading_is_known_by_its_type(layout):
    found = risks("".join(layout.format(heading, TEXT) for heading in HEADINGS))
    assert [risk.heading for risk in found] == HEADINGS
    assert [[line.text for line in risk.body] for risk in found] == [[TEXT.strip()]] * 3


def test_a_group_in_the_same_type_is_no_risk():
    body = "".join(f"<p><b>{heading}</b></p><p>{TEXT}</p>" for heading in HEADINGS)
    found = risks(f"<p><b>Risks of flying</b></p>{body}")
    assert [(risk.category, risk.heading) for risk in found] == [
        ("Risks of flying", heading) for heading in HEADINGS
    ]


def test_a_report_without_item_numbers_is_read_by_its_titles():
    body = "".join(f"<p><i>{heading}</i></p><p>{TEXT}</p>" for heading in HEADINGS)
    found = risks(body, title="<h2>RISK FACTORS</h2>", end="<h2>LEGAL PROCEEDINGS</h2>")
    assert [len(risk.body) for risk in found] == [1, 1, 1]


def test_a_sentence_is_whole_across_a_page_break():
    page = '<p><b>{}</b></p><p>{}We may</p><p>{}</p><hr style="page-break-after:always">'
    page += "<p>Acme 10-K</p><p>fail {}.</p>"
    found = risks("".join(page.format(h, TEXT, n, "x" * n) for n, h in enumerate(HEADINGS * 2, 1)))
    assert [line.text for line in found[2].body] == [f"{TEXT}We may fail xxx."]


def test_what_cannot_be_told_is_a_gap():
    with pytest.raises(NoData, match="no headings"):
        risks(f"<p>{TEXT}</p>" * 4)
    with pytest.raises(NoData, match="text of its own"):
        risks("<p>Smaller reporting companies need not provide this.</p>")
    with pytest.raises(NoData, match="Business"):
        Outline(b"").topics(BUSINESS)
