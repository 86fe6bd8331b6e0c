import os
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest

from finance_crew.errors import UsageError
from finance_crew.market.company_index import CompanyIndex
from finance_crew.market.importing import Importer
from finance_crew.settings import Settings
from finance_crew.sources.cache import Cache
from finance_crew.watch import Item, WatchJob, WatchStore, load_watchlists
from tests.support.servers import Server

TODAY = date.today()


class Edgar(Server):
    """A synthetic list of 8-Ks for a company of the fictional market."""

    def __init__(self, home):
        super().__init__()
        self.home, self.days = home, []

    def file(self, days_ago):
        """Adds an 8-K, and lets an hour pass for the stored list."""
        self.days.append(TODAY - timedelta(days_ago))
        with closing(sqlite3.connect(self.home / "responses.db")) as database, database:
            database.execute("UPDATE responses SET stored = stored - 3600")

    def respond(self, request):
        if request.path != "/submissions/CIK0009900001.json":
            return 404, ""
        filed = sorted(((day, n) for n, day in enumerate(self.days)), reverse=True)
        recent = {
            "form": ["8-K"] * len(filed),
            "items": ["5.02"] * len(filed),
            "filingDate": [str(day) for day, _ in filed],
            "accessionNumber": [f"0009900001-99-{n:06d}" for _, n in filed],
        }
        return {"cik": "9900001", "name": "Marrowfield Devices Inc.", "filings": {"recent": recent}}


@pytest.fixture
def edgar(demo_home):
    with Edgar(demo_home) as server:
        os.environ |= {"SEC_USER_AGENT": "Tests tests@example.com", "SEC_BASE_URL": server.url}
        yield server


@pytest.fixture
def webhook():
    with Server(lambda request: {}) as server:
        os.environ["FINANCE_CREW_NOTIFY"] = server.url.replace("http", "json")
        yield server


@pytest.fixture
def watch(cli):
    """Watches the company, and returns how many days ago each new filing was made."""

    def run(*flags, code=0, names=("MRWF",)):
        outcome = cli("report", "watch", *names, "--json", *flags)
        assert outcome.code == code, outcome.out + outcome.err
        return [(TODAY - date.fromisoformat(p["published"])).days for p in outcome.json["passages"]]

    return run


def test_each_filing_is_told_once_even_on_the_day_of_the_last_look(edgar, watch):
    edgar.file(40)
    edgar.file(0)
    assert watch() == [0]
    assert watch() == []
    edgar.file(0)
    assert watch() == [0]


def test_an_outage_or_an_offline_run_loses_no_news(edgar, watch):
    edgar.file(5)
    watch()
    edgar.file(1)
    assert watch("--offline", code=3) == []
    edgar.override = lambda request: (500, "")
    assert watch(code=3) == []
    edgar.override = lambda request: None
    assert watch() == [1]


def test_a_resumed_watch_counts_its_news_as_told(edgar, watch, cli):
    edgar.file(2)
    assert cli("report", "watch", "MRWF", "--max-seconds", "0", "--json").json["resumable"]
    assert len(cli("runs", "resume", "--json").json["passages"]) == 1
    assert watch() == []


def test_a_look_at_the_past_or_since_a_day_leaves_the_memory_alone(edgar, watch):
    edgar.file(40)
    edgar.file(2)
    assert watch("--as-of", TODAY) == [2]
    assert watch("--since", TODAY - timedelta(40)) == [2, 40]
    assert watch() == [2]
    assert watch("--since", TODAY - timedelta(3)) == [2]


def test_news_is_sent_once_even_if_a_run_by_hand_saw_it_first(edgar, watch, webhook):
    edgar.file(2)
    watch()
    assert webhook.requests == []
    for _ in range(2):
        watch("--scheduled")
    [message] = (request.json for request in webhook.requests)
    assert message["title"] == "watch: 1 new"
    assert f"MRWF: 8-K of {TODAY - timedelta(2)}: directors or officers" in message["message"]


def test_a_lost_notification_is_sent_again(edgar, watch, webhook):
    edgar.file(2)
    webhook.override = lambda request: (400, "no")
    watch("--scheduled", code=3)
    webhook.override = lambda request: None
    assert watch("--scheduled") == [2]
    assert [request.json["title"] for request in webhook.requests] == ["watch: 1 new"] * 2


def test_a_watch_does_not_overlap_itself_and_says_so(edgar, cli, webhook):
    with WatchJob(Settings.load(), "").guarded():
        second = cli("report", "watch", "MRWF", "--scheduled")
    assert second.code == 1
    assert "still running" in webhook.requests[0].json["message"]


def test_the_portfolio_and_a_watchlist_each_have_a_memory(edgar, watch, cli, config, tmp_path):
    edgar.file(2)
    (tmp_path / "held.csv").write_text("Symbol,Quantity\nMRWF,10\n")
    cli("portfolio", "import", "held.csv")
    (config / "watchlists.yaml").write_text("Mine:\n  companies: Marrowfield\n")
    assert watch(names=()) == [2]
    assert watch(names=("--watchlist", "mine")) == [2]
    assert watch(names=("--watchlist", "portfolio")) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["watch"], "No portfolio is stored"),
        (["watch", "--watchlist", "chps"], 'Did you mean "chips"'),
        (["watch", "MRWF", "--watchlist", "chips"], "either companies or a watchlist"),
        (["watch", "MRWF", "--notify"], "FINANCE_CREW_NOTIFY"),
        (["earnings", "MRWF", "--scheduled"], "keeps no watch"),
    ],
)
def test_a_wrong_request_says_what_to_do(cli, arguments, message):
    outcome = cli("report", *arguments)
    assert outcome.code == 2
    assert message in outcome.err


def test_a_watchlist_with_a_schedule_gets_a_crontab_line(cli, config):
    (config / "watchlists.yaml").write_text('my chips:\n  companies: NVDA\n  schedule: "@daily"\n')
    line = cli("schedule", "show", "--json").json["lines"][-2]
    assert line.startswith("@daily ")
    assert " report watch --watchlist 'my chips' --scheduled " in line


def test_companies_may_be_listed_on_one_line(config):
    (config / "watchlists.yaml").write_text("a:\n  companies: NVDA, Tesla, Inc.; AMD\n")
    assert load_watchlists(config)["a"].companies == ["NVDA", "Tesla, Inc.", "AMD"]


def test_a_wrong_schedule_is_refused_with_its_line(config):
    (config / "watchlists.yaml").write_text("a:\n  companies: NVDA\n  schedule: daily at 7\n")
    with pytest.raises(UsageError, match=r"watchlists.yaml:3: .* is not a schedule"):
        load_watchlists(config)


@pytest.mark.parametrize(("has_gap", "days"), [(False, 60), (True, 400)])
def test_the_start_moves_only_where_nothing_was_missed(home, monkeypatch, has_gap, days):
    monkeypatch.setattr("finance_crew.watch.FIRST_LOOK", timedelta(400))
    memory = WatchStore(home, "a")
    memory.since(1)
    news = [Item("old", TODAY - timedelta(300), None), Item("new", TODAY, None)]
    memory.found("run", 1, news, has_gap)
    memory.mark_told("run", is_sent=False)
    assert memory.since(1) == TODAY - timedelta(days)
    assert ("old" in memory.told(1)) == has_gap


def test_across_two_dates_on_real_filings(shared, home, cli):
    importer = Importer(Cache(home), CompanyIndex(home))
    for pattern in (
        "sec/company_tickers.json.gz",
        "sec/*/CIK0000320193.json.gz",
        "sec/filings/aapl-202?092?.htm.gz",
        "sec-more/form4/AAPL_2024-1*",
        "sec-more/releases/AAPL_202?-09-2?_ex99*",
    ):
        for path in shared.glob(pattern):
            importer.load(path)

    def sections(day):
        outcome = cli("report", "watch", "AAPL", "--as-of", day, "--offline", "--json")
        return {section["title"]: section["text"] for section in outcome.json["sections"]}

    first, second, third = map(sections, ("2024-10-10", "2024-11-20", "2025-11-05"))
    assert "No new results" in first["Results"]
    assert "223,986 shares" in first["Insiders"]
    assert "$94,930M" in second["Results"]
    assert "Levinson" in second["Insiders"]
    assert "223,986 shares" not in second["Insiders"]
    assert "2024-09-10" in first["Filings"]
    assert "2024-09-10" not in second["Filings"]
    assert "| Apple | 10-K for FY2025 |" in third["Changes"]
    assert "$94,930M" not in third["Results"]
