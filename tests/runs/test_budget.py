import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from finance_crew.runs.budget import Budget, Charge, Halted, Meter
from tests.support.crew import BOTH, FETCH, PRINTED, TRUE
from tests.support.model import call, completion

PRICED = ("--model", "gpt-4.1-mini")


@given(st.lists(st.integers(1, 500), max_size=12), st.integers(0, 8), st.integers(0, 2000))
def test_parallel_calls_never_pass_a_limit(sizes, calls, tokens):
    meter, passed = Meter(Budget(max_calls=calls, max_tokens=tokens)), []

    def spend(size):
        with suppress(Halted), meter.charging(Charge(size, 0)):
            passed.append(size)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(spend, sizes))
    assert len(passed) <= calls
    assert sum(passed) <= tokens
    assert bool(meter.spent) == (len(sizes) > calls or sum(sizes) > tokens)


def test_time_spent_waiting_for_the_person_is_free():
    meter = Meter(Budget(max_seconds=0.3))
    with meter.paused():
        threading.Event().wait(0.4)
        meter.check()
    with pytest.raises(Halted, match="time"):
        meter.in_time(threading.Event().wait)


@pytest.mark.parametrize("limit", range(4))
def test_a_spent_budget_of_calls_leaves_the_rest_to_the_builtin_planner(ask, model, limit):
    outcome = ask("--max-calls", limit)
    assert (outcome.code, len(model.requests), outcome.json["resumable"]) == (3, limit, True)
    assert "Sandlewick Kitchens had the highest revenue" in outcome.json["report"]
    assert f"budget for model calls (--max-calls {limit})" in outcome.json["report"]
    assert len(outcome.json["gaps"]) == 1
    assert "usable" not in outcome.json["report"]  # Nobody is blamed who was never asked.


def test_a_budget_that_just_suffices_is_not_spent(ask):
    assert ask("--max-calls", 4).code == 0


def test_a_draft_that_cannot_be_corrected_within_the_budget_keeps_its_true_claims(ask):
    outcome = ask("--max-calls", 4, writer=[f"{TRUE} Its net income was $5 billion."])
    assert (PRINTED in outcome.out, "$5 billion" in outcome.out, outcome.code) == (True, False, 3)


@pytest.mark.parametrize(("flag", "key"), [("--max-tokens", "tokens"), ("--max-cost", "cost_usd")])
def test_tokens_and_dollars_are_checked_before_the_call(ask, flag, key):
    whole = ask(*PRICED, **BOTH).json["usage"][key]
    limit = type(whole)(whole * 0.7)
    outcome = ask(*PRICED, flag, limit, **BOTH)
    assert outcome.code == 3
    assert 0 < outcome.json["usage"][key] <= limit
    assert flag in outcome.json["report"]


def test_the_time_budget_does_not_wait_for_a_reply(ask):
    released = threading.Event()
    outcome = ask("--max-seconds", 8, writer=[lambda request: released.wait(100) and TRUE])
    released.set()
    assert (outcome.code, "budget for time" in outcome.json["report"]) == (3, True)


def test_the_yaml_sets_a_budget_and_a_flag_overrides_it(ask, config):
    (config / "crew.yaml").write_text("max_calls: 2")
    assert (ask().code, ask("--max-calls", 9).code) == (3, 0)


def test_the_cost_is_the_tokens_at_the_models_price(ask, cli):
    outcome = ask(*PRICED)
    calls = [c for c in cli("runs", "show", "--json").json["calls"] if c["kind"] == "model"]
    cost = sum(c["input_tokens"] * 0.4 + c["output_tokens"] * 1.6 for c in calls) / 1e6
    usage = outcome.json["usage"]
    assert usage["cost_usd"] == pytest.approx(cost)
    assert f"4 model calls, {usage['tokens']:,} tokens, ${cost:.4f}" in outcome.err.splitlines()[-1]


def test_an_unknown_price_is_shown_as_unknown_and_cannot_be_capped(ask, model, config):
    refused = ask("--max-cost", 1)
    assert (refused.code, "price" in refused.err, model.requests) == (2, True, [])
    outcome = ask()
    assert (outcome.json["usage"]["cost_usd"], "cost unknown" in outcome.err) == (None, True)
    (config / "crew.yaml").write_text("max_cost: $1\nprices: {scripted: {input: 2, output: 2}}")
    usage = ask().json["usage"]
    assert usage["cost_usd"] == pytest.approx(usage["tokens"] * 2e-6)


def test_a_server_that_counts_no_tokens_is_still_held_to_a_budget(ask):
    silent = [lambda request: (200, completion(request, "{}") | {"usage": None})]
    assert ask(manager=silent, analyst=silent, writer=silent).json["usage"]["tokens"] > 1000


@pytest.mark.parametrize("value", ["-1", "nan", "inf"])
def test_a_budget_is_a_sensible_number(ask, value):
    outcome = ask(f"--max-cost={value}")
    assert (outcome.code, "--max-cost" in outcome.err) == (2, True)


def wrong(name="metrics", **arguments):
    return [[call(name, **arguments)]]


@pytest.mark.parametrize(
    ("analyst", "said"),
    [
        (wrong(tickers=["FZWK"], metrics=["revenue"]), 'unknown argument "tickers"'),
        (wrong(companies=["FZWK"], metrics=["revenue"], year=2023), 'unknown argument "year"'),
        (wrong(companies={"a": 1}, metrics=["revenue"]), '"companies" is wrong'),
        (wrong("stock_lookup"), "kept calling tools"),
        ([[{"name": "metrics", "arguments": "{not json"}]], "kept calling tools"),
        ([""], "returned nothing"),
        ([(429, {"error": {"message": "Rate limit reached"}})], "HTTP 429"),
    ],
)
def test_a_model_that_never_gets_it_right_ends_with_a_clear_result(ask, model, analyst, said):
    outcome = ask(analyst=analyst)
    assert outcome.code in (1, 3)
    assert said in outcome.json["report"]
    assert len(model.requests) == outcome.json["usage"]["model_calls"] <= 9


@pytest.mark.parametrize("analyst", [[FETCH[0]], [(429, {"error": {}})]])
def test_loops_and_retries_count_in_the_budget(ask, model, analyst):
    outcome = ask("--max-calls", 3, analyst=analyst)
    assert (outcome.code, len(model.requests)) == (3, 3)


def test_a_wrong_argument_is_explained_and_can_be_corrected(ask, model):
    outcome = ask(analyst=[*wrong(company=["FZWK"], metrics=["revenue"]), *FETCH])
    assert 'Did you mean "companies"?' in model.prompts("analyst")[1]
    assert outcome.code == 0


def test_a_passing_failure_is_retried_after_the_wait_that_was_asked_for(ask, model):
    outcome = ask(writer=[(429, {"error": {}}, {"retry-after": "0.3"}), TRUE])
    assert outcome.code == 0
    assert model.requests[-1].at - model.requests[-2].at >= 0.3


def test_a_request_that_timed_out_is_charged_and_one_refused_is_not(ask, monkeypatch):
    assert ask(manager=[(503, {"error": {}})]).json["usage"]["tokens"] == 0
    monkeypatch.setenv("FINANCE_CREW_MODEL_TIMEOUT", "0.1")
    assert (
        ask(manager=[lambda request: threading.Event().wait(1) or ""]).json["usage"]["tokens"] > 0
    )


def test_summarizing_a_conversation_that_outgrew_the_window_is_metered(ask, model):
    overflow = (
        400,
        {"error": {"message": "maximum context length", "code": "context_length_exceeded"}},
    )
    model.override = lambda r: (
        None
        if "You are Re" in r.body.decode() or "You are Fi" in r.body.decode()
        else completion(r, "A summary.")
    )
    outcome = ask(analyst=[FETCH[0], overflow, "Fetched."])
    assert (outcome.code, outcome.json["usage"]["model_calls"]) == (0, len(model.requests))
    assert len(model.requests) > 5
