"""What a capable model is given to work with, and what its dead ends cost."""

import json
from pathlib import Path

import pytest

from tests.support.crew import BOTH, FETCH, QUESTION, TRUE, give_the_researcher_figures
from tests.support.model import call, plan

EVERYTHING = [
    call(name, companies=["FZWK", "SNDL", "PLMW"], period="5 years")
    for name in ("income_statement", "balance_sheet", "cash_flow")
]


def test_evidence_is_sized_to_the_budget_and_the_reader_is_told(ask):
    analyst = [[*FETCH[0], *EVERYTHING], "Done."]
    assert "did not see" not in ask(analyst=analyst).json["report"]
    assert "did not see" in ask("--max-tokens", 16000, analyst=analyst).json["report"]


@pytest.mark.parametrize("parallel", ["true", "false"])
def test_a_specialist_waits_for_the_one_that_the_plan_puts_first(ask, model, config, parallel):
    give_the_researcher_figures(config)
    tasks = config / "tasks.yaml"
    tasks.write_text(tasks.read_text().replace("execution: true", f"execution: {parallel}"))
    briefs = {"financial_research": "Revenue.", "web_research": "Find the rival."}
    manager = [json.dumps({"tasks": briefs, "first": "web_research"})]
    ask(**BOTH | {"manager": manager, "writer": [TRUE]}, typed="\n" * 6)
    assert "PLMW net income" in model.prompts("analyst")[0]
    assert len(model.prompts("researcher")) == 2


def test_the_writer_gets_notes_its_earlier_faults_and_the_last_answer(ask, model):
    ask("--thread", "t")
    wrong = [f"Fizzwick's revenue was ${n} billion in FY2025." for n in (8, 9)]
    ask("--thread", "t", analyst=[FETCH[0], "Mind the year ends."], writer=[*wrong, TRUE])
    prompt = model.prompts("writer")[-1]
    assert "From financial_research: Mind the year ends." in prompt
    assert "$8 billion" in prompt
    assert "Fizzwick's revenue was $701 million in FY2025." in prompt


def test_a_dead_end_that_the_question_did_not_need_is_a_note(ask):
    extra = [call("news", companies=["FZWK"]), call("quote", companies=["Nosuchco"])]
    researcher = [extra[:1], "None."]
    manager = [plan(financial_research="Revenue.", web_research="News.")]
    analyst = [[*FETCH[0], extra[1]], "Done."]
    outcome = ask("--offline", manager=manager, analyst=analyst, researcher=researcher)
    assert outcome.json["gaps"] == []
    assert "Also looked for, in vain" in outcome.json["report"]
    assert outcome.code == 0


def test_news_that_the_person_asked_for_stays_a_gap(ask, cli, model):
    manager = [plan(financial_research="Revenue.", web_research="News.")]
    researcher = [[call("news", companies=["FZWK"])], "None."]
    model.script(manager=manager, analyst=FETCH, researcher=researcher, writer=[TRUE])
    gaps = cli("ask", f"{QUESTION}, and what is in the news?", "--json", "--offline").json["gaps"]
    assert "news" in [gap["metric"] for gap in gaps]


def test_a_period_that_the_person_named_stays_a_gap(ask, cli, model):
    old = call("metrics", companies=["FZWK"], metrics=["revenue"], period="FY1999")
    model.script(
        manager=[plan(financial_research="Go.")], analyst=[[*FETCH[0], old], "Done."], writer=[TRUE]
    )
    assert cli("ask", f"{QUESTION} in 1999 and now", "--json").code == 3


def test_a_table_comes_whole_and_a_passage_can_be_read_on(ask, model):
    rows = "\n".join(
        f"Tooling line {chr(65 + n)}x 1,{n}00 2,{n}00" for n in range(10, 36) if n < 26
    )
    Path("knowledge").mkdir()
    Path("knowledge/plant.txt").write_text(f"Kiln upkeep 1,577 1,373\n{rows}\nTotal 9,999 8,888")
    story = [f"Paragraph {n} tells of the mill and of the long road to it. " * 3 for n in range(8)]
    Path("knowledge/story.txt").write_text("\n".join(["The otter came at dawn.", *story]))
    searches = [[call("search_documents", query=query)] for query in ("otter dawn", "kiln upkeep")]
    researcher = [searches[0], [call("read_on", passage="P1")], searches[1], "Done."]
    ask("--offline", manager=[plan(web_research="Read.")], researcher=researcher, writer=["None."])
    prompt = model.prompts("writer")[0]
    assert "Paragraph 5" in prompt
    assert "Kiln upkeep 1,577 1,373 | Tooling" in prompt
    assert "| Total 9,999 8,888" in prompt
    assert "file:" not in prompt
