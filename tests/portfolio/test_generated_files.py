"""Files are written from known positions, and must give those positions or a refusal."""

import csv
import random
from collections import Counter
from decimal import Decimal

import pytest
from openpyxl import Workbook

from finance_crew.errors import UsageError
from finance_crew.portfolio.broker_files import read_export

FILES = 400
#: Each ticker's spellings, and its names.
STOCKS = {
    "AAPL": (["AAPL", "aapl", "NASDAQ:AAPL", "AAPL.US"], ["Apple", "APPLE INC"]),
    "BRK-B": (["BRK.B", "BRK/B", "BRK B", "BRKB"], ["Berkshire Hathaway Class B"]),
    "F": (["F", "F US Equity"], ["Ford", "FORD MOTOR CO"]),
    "T": (["T", "NYSE:T"], ["AT&T", "AT&T Inc."]),
    "DAL": (["DAL"], ["Delta Air Lines"]),
    "KO": (["KO"], ["Coca-Cola", "The Coca-Cola Company"]),
}
HEADINGS = {
    "symbol": ["Symbol", "Ticker", "TICKER SYMBOL", "Instrument"],
    "name": ["Name", "Description", "Security Name"],
    "quantity": [*["Quantity", "Qty", "Shares", "No. of shares", "Units"] * 2, "Amount", "Anzahl"],
    "price": ["Price", "Last Price"],
    "value": ["Value", "Market Value"],
    "type": ["Security Type", "Asset Class"],
    "side": ["Side", "Long/Short"],
    "exchange": ["Exchange", "Listing Exch"],
    "currency": ["Currency", "CCY"],
    "level": ["DataDiscriminator", "Level"],
    "date": ["Date", "Trade Date", "Acquired"],
    "action": ["Action", "Type", "Transaction Type", "What"],
    "account": ["Account", "Account Number"],
}
#: Rows that are no US stock, each after the columns of which a file needs one to show that.
DECOYS = [
    (["symbol"], {"symbol": "AAPL270115C00300000", "name": "AAPL Jan 2027 300 Call"}),
    (["symbol"], {"symbol": "912000AA0", "name": "Treasury bill"}),
    (["symbol"], {"symbol": "USD", "name": "US dollars"}),
    (["type", "name"], {"symbol": "F", "name": "F 01/15/2027 Put $9", "type": "Option"}),
    (["type", "name"], {"symbol": "T", "name": "AT&T 4.5% 2035", "type": "Fixed Income"}),
    (["exchange", "currency"], {"symbol": "DAL", "name": "Datalogic", "exchange": "MIL"}),
    (["symbol"], {"symbol": "TSE:T", "name": "Telus", "exchange": "TSE"}),
    (["quantity"], {"symbol": "MSFT", "name": "Microsoft", "quantity": Decimal(0)}),
]


class BrokerFile:
    """One random file. `truth` is what its owner holds of US stocks."""

    def __init__(self, seed):
        self.random = chance = random.Random(seed)
        self.truth = {
            ticker: self.quantity() * chance.choice([1, 1, 1, -1])
            for ticker in chance.sample(list(STOCKS), chance.randint(1, 5))
        }
        self.decimal_comma = chance.random() < 0.3
        self.grouping = chance.choice(["", ","])
        self.layout = chance.choice([self.positions, self.lots, self.history, self.both])
        self.rows = [["My broker"], []] * chance.randint(0, 1) + self.layout()

    def quantity(self):
        return Decimal(self.random.randint(3, 4000)) / self.random.choice([1, 1, 10, 1000])

    def parts(self, quantity):
        first = (quantity * self.random.choice([1, 2, 3]) / 4).quantize(Decimal("0.001"))
        return [first, quantity - first]

    def columns(self, *required, optional="name price value type side exchange currency account"):
        identity = self.random.choice(["symbol"] * 4 + ["name"])
        extra = [column for column in optional.split() if self.random.random() < 0.4]
        columns = list(dict.fromkeys([identity, "quantity", *required, *extra]))
        self.random.shuffle(columns)
        return columns

    def stock(self, ticker, columns):
        symbol, name = (self.random.choice(options) for options in STOCKS[ticker])
        price = Decimal(self.random.randint(500, 50000)) / 100
        row = {"symbol": symbol, "name": name, "price": price, "account": "Z1"}

        def holding(quantity, **more):
            shown = abs(quantity) if "side" in columns else quantity
            side = "Short" if quantity < 0 else "Long"
            value = round(shown * price, 2)
            return row | {"quantity": shown, "side": side, "value": value} | more

        return holding

    def table(self, columns, rows):
        usual = {"type": "Equity", "exchange": "NYSE", "currency": "USD"}
        header = [self.random.choice(HEADINGS[column]) for column in columns]
        return [header, *([(usual | row).get(column, "") for column in columns] for row in rows)]

    def decoys(self, columns):
        return [
            {"quantity": self.quantity(), "currency": "EUR" if "exchange" in row else "USD"} | row
            for telling, row in self.random.sample(DECOYS, 3)
            if set(telling) & set(columns)
        ]

    def positions(self):
        columns = self.columns()
        rows = []
        for ticker, quantity in self.truth.items():
            holding = self.stock(ticker, columns)
            rows += map(holding, self.random.choice([[quantity], self.parts(quantity)]))
        rows += self.decoys(columns)
        self.random.shuffle(rows)
        total = {"symbol": "Total", "name": "Total", "quantity": sum(self.truth.values())}
        return self.table(columns, rows + [total] * self.random.randint(0, 1))

    def lots(self):
        """Lots are told from their summary by a column, a date, an empty symbol, or nothing."""
        columns = self.columns(*self.random.choice([["level"], ["date"], []]))
        blank = self.random.choice([{}, {}, {"symbol": "", "name": ""}])
        rows = []
        for ticker, quantity in self.truth.items():
            holding = self.stock(ticker, columns)
            rows.append(holding(quantity, level="Summary"))
            for month, part in enumerate(self.parts(quantity), start=1):
                rows.append(holding(part, level="Lot", date=f"2025-0{month}-14", **blank))
        return self.table(columns, rows)

    def history(self):
        columns = self.columns("action", "date", optional="name price currency account")
        rows = []
        for ticker, quantity in (self.truth | {"NKE": 0}).items():
            holding = self.stock(ticker if quantity else "KO", columns)
            closed = {} if quantity else {"symbol": "NKE", "name": "Nike"}
            extra, sign = self.quantity(), self.random.choice([1, -1])
            steps = [("Buy", max(quantity, 0) + extra), ("Sell", extra * sign)]
            if quantity < 0:
                steps.append(("Sell short", -quantity))
            elif quantity and self.random.random() < 0.1:
                half = self.parts(quantity)
                steps = [("Buy", half[0]), (self.random.choice(["Split", "Journal"]), half[1])]
            for month, (action, shares) in enumerate(steps, start=1):
                rows.append(holding(shares, action=action, date=f"2025-0{month}-14", **closed))
            if quantity > 0 and self.random.random() < 0.5:
                dividend = {"action": "Dividend", "date": "2025-09-14", "price": Decimal("0.26")}
                rows.append(holding(quantity, **dividend))
        rows.sort(key=lambda row: row["date"], reverse=self.random.random() < 0.5)
        return self.table(columns, rows)

    def both(self):
        first, second = self.random.sample([self.positions(), self.history()], 2)
        return [*first, [], *second]

    def text(self, cell):
        if not isinstance(cell, Decimal):
            return cell
        written = f"{cell.normalize():{self.grouping}f}"
        return written.translate(str.maketrans(",.", ".,")) if self.decimal_comma else written

    def save(self, folder):
        if self.random.random() < 0.1:
            book = Workbook()
            for row in self.rows:
                book.active.append(row)
            book.save(path := folder / "p.xlsx")
            return path
        delimiter = self.random.choice(";\t" if self.decimal_comma else ",,;\t|")
        encoding = self.random.choice(["utf-8", "utf-8-sig", "utf-16"])
        with (path := folder / "p.csv").open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(map(self.text, r) for r in self.rows)
        return path


@pytest.fixture(scope="module")
def outcomes(companies, tmp_path_factory):
    """Each file with its US holdings as they were read, or with None if it was refused."""
    folder, found = tmp_path_factory.mktemp("generated"), []
    for seed in range(FILES):
        file = BrokerFile(seed)
        try:
            holdings = read_export(file.save(folder), companies).holdings
            found.append((file, {h.ticker: h.quantity for h in holdings if h.ticker != "DAL.MI"}))
        except UsageError:
            found.append((file, None))
    return found


def test_a_file_gives_the_true_positions_or_a_refusal(outcomes):
    for file, held in outcomes:
        assert held in (None, file.truth), "\n".join(map(str, file.rows))


@pytest.mark.parametrize("layout", ["positions", "lots", "history", "both"])
def test_refusing_is_not_the_usual_answer(outcomes, layout):
    read = Counter(held is not None for file, held in outcomes if file.layout.__name__ == layout)
    assert read[True] > read[False]


def test_a_damaged_file_is_read_or_refused_but_never_crashes(companies, tmp_path):
    refused = 0
    for seed in range(FILES):
        file = BrokerFile(seed)
        content = bytearray((path := file.save(tmp_path)).read_bytes())
        for _ in range(4):
            start = file.random.randrange(len(content))
            content[start : start + file.random.randint(0, 9)] = file.random.choice(
                [b"", b",", b"\n", b'"', b"-", b"0", b":", b"\xff"]
            )
        path.write_bytes(content)
        try:
            assert read_export(path, companies).holdings
        except UsageError:
            refused += 1
    assert 0 < refused < FILES
