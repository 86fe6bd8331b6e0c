"""The status and the lead of the built-in planner's answer to each of an analyst's questions.

Whether an answer is right is for the reader to judge.

Run: uv run python -m benchmarks.questions
"""

import os
from pathlib import Path

import finance_crew
from benchmarks.shared_data import imported_home


def main() -> None:
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    questions = [line for line in lines if line and not line.startswith("#")]
    with imported_home("", "../sec-more") as home:
        os.environ["FINANCE_CREW_HOME"] = str(home)
        for number, question in enumerate(questions, start=1):
            answer = finance_crew.ask(question, model="builtin", offline=True)
            lead = next(line for line in answer.report.splitlines() if line[:1] not in "#*")
            print(f"{number}. {question}\n   {answer.status}: {lead[:300]}", flush=True)


if __name__ == "__main__":
    main()
