"""Texts against the real filings."""

import tomllib
from pathlib import Path

import pytest

from benchmarks import checker as benchmark
from finance_crew.checker.factcheck import check_text

CASES = Path(__file__).with_name("texts.txt").read_text(encoding="utf-8").splitlines()[1:]


@pytest.mark.parametrize("case", CASES)
def test_verdicts(case, market):
    expected, text = case.replace("¶", "\n").split(" ", 1)
    findings = check_text(text, market)
    assert ("".join(f.verdict.outcome[0] for f in findings) or "-") == expected, findings


@pytest.mark.parametrize(
    ("text", "now"),
    [
        ("Kraft Heinz's net income was $10,999 million in 2017.", "$10,941 million"),
        ("Nvidia's diluted EPS was $11.93 in fiscal 2024.", "$1.19"),
    ],
)
def test_value_as_first_filed_is_supported_with_its_restatement(text, now, market):
    (finding,) = check_text(text, market)
    assert finding.verdict.outcome == "supported"
    assert f"restated to {now}" in finding.verdict.reason


def test_benchmark_meets_its_targets_on_a_small_sample(market):
    phrasings = tomllib.loads(benchmark.PHRASINGS.read_text(encoding="utf-8"))["tuned"]
    counts, _ = benchmark.run(market, phrasings[::8], cases=1, seed=2)
    true, corrupted = counts["true"], counts["all corrupted"]
    assert true["check"] >= 0.95 * true["texts"] > 0
    assert corrupted["check"] <= 0.01 * corrupted["texts"] < corrupted["baseline"]


def test_the_period_that_is_compared_with_is_not_carried_to_the_next_sentence(market):
    text = (
        "Netflix had a banner 2024. Operating margin reached 26.7%, up from 20.6% in 2023. "
        "Net income was $9.7 billion."
    )
    assert check_text(text, market)[-1].verdict.figure.period == "FY2024"


def test_a_multiple_of_the_year_before_is_given_in_words(market):
    (finding,) = check_text("Nvidia's revenue more than doubled in fiscal 2025.", market)
    assert "revenue as a multiple of FY2024's" in finding.verdict.reason
