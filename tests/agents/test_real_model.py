"""Opt-in: a real model runs the crew, and every number it gets through is held to the filings.

    LOCAL_MODEL_URL=http://127.0.0.1:18431/v1 uv run pytest -n 0 -s -k real_model

The expected values are read from the raw SEC files here, without the product or its checker.
"""

import gzip
import json
import os
import re

import pytest
import yaml

from finance_crew.settings import packaged_folder

URL = os.environ.get("LOCAL_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="set LOCAL_MODEL_URL to a model on loopback")

CIKS = {
    "Tesla": 1318605, "Apple": 320193, "Microsoft": 789019, "JetBlue": 1158463, "Delta": 27904,
    "Netflix": 1065280, "Uber": 1543151, "Starbucks": 829224, "Meta": 1326801, "Amgen": 318154,
}  # fmt: skip
TAGS = {
    "revenue": ["Revenues", "RevenueFromContractWithCustomerExcludingAssessedTax"],
    "net income": ["NetIncomeLoss"],
    "operating income": ["OperatingIncomeLoss"],
    "total assets": ["Assets"],
    "operating cash flow": ["NetCashProvidedByUsedInOperatingActivities"],
}
QUESTIONS = [
    "What was Tesla's net income in 2024?",
    "What was Apple's revenue in 2023 and 2024?",
    "Compare the net income of JetBlue and Delta in 2024",
    "What was Uber's net income in 2022?",
    "What were Microsoft's total assets in 2024?",
    "Who had higher revenue in 2023, Netflix or Starbucks?",
    "What was Meta's operating cash flow in 2023?",
    "What was Amgen's operating income from 2022 to 2024?",
    "What was JetBlue's revenue and operating income in 2023?",
    "What is Apple's share price?",
]


def filed_values(shared, question):
    """In millions, every annual value of the question's metrics for its companies and years."""
    years = [int(year) for year in re.findall(r"20\d\d", question)] or [0]
    values = set()
    for cik in (cik for name, cik in CIKS.items() if name in question):
        file = shared / f"sec/companyfacts/CIK{cik:010d}.json.gz"
        facts = json.loads(gzip.decompress(file.read_bytes()))["facts"]["us-gaap"]
        for tag in (tag for words, tags in TAGS.items() if words in question for tag in tags):
            for row in facts.get(tag, {}).get("units", {}).get("USD", []):
                if row["form"] == "10-K" and min(years) <= int(row["end"][:4]) <= max(years):
                    values.add(abs(row["val"]) / 1e6)
    return values


def unfiled_amounts(report, filed):
    """The amounts in a report's answer and tables that are none of the filed values."""
    scales = {"million": 1, "M": 1, "billion": 1e3, "": 1e-6}
    amounts = re.findall(r"\$([\d,]+(?:\.\d+)?) ?(million|billion|M)?", report)
    millions = [float(number.replace(",", "")) * scales[scale] for number, scale in amounts]
    return [m for m in millions if not any(m == pytest.approx(v, rel=0.005) for v in filed)]


@pytest.mark.parametrize("question", QUESTIONS)
def test_no_false_figure_reaches_a_report(sec_home, shared, cli, tmp_path, question):
    (tmp_path / "config").mkdir()
    for file in packaged_folder("config").glob("*.yaml"):
        entries = yaml.safe_load(file.read_text())
        for agent in entries.values() if file.name == "agents.yaml" else ():
            agent |= {"temperature": 0, "max_tokens": 120, "max_iter": 2}
        (tmp_path / "config" / file.name).write_text(yaml.safe_dump(entries, sort_keys=False))
    os.environ |= {"MODEL": "local", "OPENAI_BASE_URL": URL, "FINANCE_CREW_MODEL_TIMEOUT": "600"}
    result = cli("ask", question, "--offline", "--json").json
    print(f"\n{result['report']}\n{result['usage']}")

    assert unfiled_amounts(result["report"], filed_values(shared, question)) == []
    assert result["usage"]["model_calls"] > 0
