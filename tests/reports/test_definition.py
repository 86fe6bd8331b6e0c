"""Reading reports.yaml."""

import re
from pathlib import Path

import pytest

from finance_crew.errors import UsageError
from finance_crew.reports.definition import PLACEHOLDERS, fill_arguments, load_reports

OWN = """\
mine:
  title: "{company}"
  sections:
    - title: Sales
      lead: revenue
      lookups:
        - tool: metrics
          companies: [{companies}, MSFT]
          metrics: revenue
          period: {period}
"""


def load(text):
    Path("reports.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_reports(Path())


def test_a_project_with_no_file_or_an_empty_one_has_the_shipped_reports():
    assert "comps" in load_reports(Path())
    assert "comps" in load("# Nothing yet.\n")


def test_a_users_report_is_added_or_replaces_the_one_of_its_name():
    assert {"mine", "comps"} <= load(OWN).keys()
    assert load(OWN.replace("mine", "Comps"))["comps"].spec.sections[0].title == "Sales"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(encoding):
    saved = OWN.replace("\n", "\r\n").encode(encoding)
    assert load(saved)["mine"].spec == load(OWN)["mine"].spec


def test_placeholders_need_no_quotes_and_one_with_no_value_is_left_out():
    [lookup] = load(OWN)["mine"].spec.sections[0].lookups
    values = PLACEHOLDERS | {"companies": ["NKE", "DECK"], "period": None}
    expected = {"companies": ["NKE", "DECK", "MSFT"], "metrics": "revenue"}
    assert fill_arguments(lookup, values) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lead:", "leed:", ':5: unknown key "leed". Did you mean "lead"?'),
        ("lead: revenue", "lead: revenu", ':5: unknown metric "revenu"'),
        ("{period}", "{peroid}", ':10: unknown placeholder "peroid". Did you mean "period"?'),
        ("- title: Sales\n      lead", "- lead", ':4: item 1 of "sections" needs a "title"'),
        ("- tool: metrics\n          comp", "- comp", ':7: item 1 of "lookups" needs a "tool"'),
        ("  sections:", "  companies: two\n  sections:", ":3: \"companies\" should be 'one'"),
        (
            "      lookups:",
            "      lookups:\n        - metrics",
            ':7: item 1 of "lookups" needs',
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, message):
    with pytest.raises(UsageError, match=re.escape(f"reports.yaml{message}")):
        load(OWN.replace(old, new))


def test_the_manuals_report_is_complete(cli, sec_home, config):
    page = Path(__file__).parents[2] / "docs/reports.md"
    [report] = re.findall(r"(?s)```yaml\n(payout:.*?)```", page.read_text())
    (config / "reports.yaml").write_text(report)
    outcome = cli("ask", "How does Apple return cash?", "--offline", "--json")
    assert [section["title"] for section in outcome.json["sections"]] == ["Cash returned", "Yield"]
    assert outcome.code == 0
