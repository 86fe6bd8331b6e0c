"""A question and a company's page in the warm workspace, as ratios to the commands beside them.

Run: uv run python -m benchmarks.workspace

The workspace's time runs from sending the form to having the report's page, as a browser would.
"""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx

from benchmarks.shared_data import imported_home

COMMAND = Path(sys.executable).with_name("finance-crew")
ROUNDS = 3
#: Each with a number that its answer must have.
QUESTIONS = {
    "What was Apple's revenue in FY2025?": "416,161",
    "What was Apple's best-performing product line in FY2025?": "209,586",
    "Compare the operating margins of Nike and Walmart in FY2025": "8.0%",
}
#: Each with its latest revenue. The command looks up only that, and the page five years of twelve.
COMPANIES = {"AAPL": "416,161", "JPM": "182,447"}


@contextmanager
def workspace():
    """A client of a server that is a process of its own."""
    command = [COMMAND, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip()
        options = {"follow_redirects": True, "trust_env": False, "timeout": 120}
        try:
            with httpx.Client(base_url=address.partition("/?")[0], **options) as client:
                client.get(address)
                yield client
        finally:
            server.terminate()


def ask_in(client, question):
    run = client.post("/runs", data={"question": question}).url.path
    client.get(f"{run}/events")
    return client.get(run).text


def company_page(client, company):
    """Its frame, and then its figures and charts, as the script asks for them."""
    client.get(f"/companies/{company}")
    return client.get(f"/companies/{company}", headers={"X-Partial": "tab"}).text


def printed_by(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True).stdout


def compare(name, ours, theirs, must_have):
    """The medians of alternating rounds, after one that warms the server."""
    ours()
    times = [], []
    for _ in range(ROUNDS):
        for own, work in zip(times, (ours, theirs), strict=True):
            started = time.perf_counter()
            assert must_have in work()
            own.append(time.perf_counter() - started)
    page, command = map(median, times)
    print(f"{name}: {page:.2f} s against {command:.2f} s, {page / command:.2f} of it", flush=True)


def main():
    with imported_home() as home:
        os.environ |= {"FINANCE_CREW_HOME": str(home), "FINANCE_CREW_OFFLINE": "1"}
        os.environ["MODEL"] = "builtin"
        with workspace() as client:
            for question, number in QUESTIONS.items():
                compare(
                    question,
                    lambda question=question: ask_in(client, question),
                    lambda question=question: printed_by("ask", question, "--no-review"),
                    number,
                )
            for company, number in COMPANIES.items():
                compare(
                    f"The page of {company}",
                    lambda company=company: company_page(client, company),
                    lambda company=company: printed_by("metrics", company, "-m", "revenue"),
                    number,
                )


if __name__ == "__main__":
    main()
