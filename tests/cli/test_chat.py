import pytest

pytestmark = pytest.mark.usefixtures("demo_home")


def test_questions_follow_on_and_the_thread_reopens(cli, typing):
    typing(f"What is Fizzwick's revenue?\n\n{'?' * 2001}\nand its net margin?\nexit\nunread\n")
    first = cli("chat", "--thread", "drinks")
    assert (first.code, first.out.count("Written on")) == (0, 2)
    assert "net margin was 9.7%" in first.out
    assert "metrics: FZWK" in first.err
    assert "Shorten it" in first.err
    typing("And Sandlewick?")
    second = cli("chat", "--thread", "drinks")
    assert "Earlier: and its net margin?" in second.err
    assert "Sandlewick" in second.out.partition("net margin was")[0].rpartition("\n")[2]


def test_a_chat_with_no_name_is_told_the_one_it_got(cli, typing):
    typing("What is Fizzwick's revenue?\n")
    told = cli("chat").err.split('"')[1]
    assert cli("runs", "list", "--json").json["runs"][0]["thread"] == told
