import gzip
import math
import os
from datetime import date, timedelta

import pytest

from tests.support.servers import Server


class Tiingo(Server):
    """Synthetic prices in the recorded shape. A stock moves `BETAS` times as much as SPY."""

    KEY = "tiingo-key-not-to-be-seen"
    PRICES = {"SPY": 600, "AAPL": 250, "MSFT": 480, "GOOGL": 300, "META": 650, "HSBC": 70}  # noqa: RUF012
    BETAS = {"AAPL": 1.6}  # noqa: RUF012

    def respond(self, request):
        symbol = request.path.split("/")[3]
        if request.headers.get("authorization") != f"Token {self.KEY}":
            return 403, {"detail": "Invalid token."}
        if symbol not in self.PRICES:
            return 404, {"detail": f"Error: Ticker '{symbol}' not found"}
        today, beta = date.today(), self.BETAS.get(symbol, 1)
        ages = range(0, (today - date.fromisoformat(request.query["startDate"])).days, 7)
        return [
            {
                "date": f"{today - timedelta(days=age)}T00:00:00.000Z",
                "close": self.PRICES[symbol] * math.exp(beta * (math.sin(age) / 100 - age / 5000)),
                "splitFactor": 1.0,
            }
            for age in reversed(ages)
        ]


@pytest.fixture
def tiingo():
    with Tiingo() as server:
        os.environ |= {"TIINGO_API_KEY": server.KEY, "TIINGO_BASE_URL": server.url}
        yield server


@pytest.fixture
def treasury(shared):
    """Serves the recorded curve for any year."""
    curve = gzip.decompress((shared / "markets/treasury_par_yield_2025.csv.gz").read_bytes())
    with Server(lambda request: curve) as server:
        os.environ["TREASURY_BASE_URL"] = server.url
        yield server


@pytest.fixture
def published():
    """Damodaran's example of Amazon, on 1 February 2024."""
    return {
        **{"revenue": "574785M", "growth": "12%", "terminal_growth": "4.08%"},
        **{"margin": "65139 / 574785", "target_margin": "14%"},
        **{"tax_rate": "19%", "terminal_tax_rate": "25%"},
        **{"sales_to_capital": 1.5, "reinvestment_lag": 1},
        **{"cost_of_capital": "8.6%", "terminal_cost_of_capital": "8.19%"},
        **{"terminal_return_on_capital": "8.19%", "shares": "10,492M"},
        **{"debt": "161574M", "cash": "86780M"},
        **{"non_operating_assets": "2954M", "preferred_stock": 0, "minority_interests": 0},
    }
