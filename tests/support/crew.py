"""Scripts for a crew on the fictional market."""

import sys

from tests.support.model import call, plan

COMMAND = [sys.executable, "-m", "finance_crew"]
QUESTION = "Compare the revenue of Fizzwick and Sandlewick"
FETCH = [[call("metrics", companies=["FZWK", "SNDL"], metrics=["revenue"])], "Fetched."]
TRUE = "Fizzwick's revenue was {E1} in FY2025."
PRINTED = "Fizzwick's revenue was $701 million [1] in FY2025."
USUAL = {"manager": [plan(financial_research="Revenue.")], "analyst": FETCH, "writer": [TRUE]}


def once(*calls):
    """An agent that makes these calls and then reports, however often it is started."""

    def reply(request):
        has_called = any(message["role"] == "tool" for message in request.json["messages"])
        return "Done." if has_called else list(calls)

    return [reply]


def managing(request):
    """A manager that sends both specialists, by a plan or by delegating."""
    if not request.json.get("tools"):
        return plan(financial_research="Revenue.", web_research="Filings.")
    roles = ("Web researcher", "Financial data analyst")
    handed = (call("delegate_work_to_coworker", coworker=r, task="Go.", context="") for r in roles)
    return once(*handed)[0](request)


#: Both specialists find figures, so that ids would show which of them was first.
BOTH = {
    "manager": [managing],
    "analyst": once(FETCH[0][0]),
    "researcher": once(call("metrics", companies=["PLMW"], metrics=["net_income"])),
    "writer": [TRUE + " PLMW had net income of {E3} in FY2025."],
}


def give_the_researcher_figures(config):
    agents = config / "agents.yaml"
    agents.write_text(agents.read_text().replace("- web_search", "- metrics\n    - web_search"))
