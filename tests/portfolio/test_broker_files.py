"""Synthetic exports, in the layouts that brokers and spreadsheets write."""

import zipfile
from decimal import Decimal
from pathlib import Path

import pytest
from openpyxl import Workbook

from finance_crew.errors import UsageError
from finance_crew.portfolio.broker_files import read_export


def shares(export):
    return " ".join(
        held.ticker if held.quantity is None else f"{held.ticker}={held.quantity.normalize():f}"
        for held in export.holdings
    )


@pytest.fixture
def read(companies):
    def run(text):
        Path("p.csv").write_text(text, encoding="utf-8", newline="")
        return read_export(Path("p.csv"), companies)

    return run


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("positions-then-trades", "AAPL=40 NKE=15"),
        ("trade-history", "AAPL=10"),
        ("summary-and-lots", "MSFT=30"),
        ("labels-and-non-stocks", "AAPL=12"),
        ("quantity-heading", "AAPL=12 NKE=7.5"),
        ("foreign-listings", "T.TO=100 DAL.MI=50"),
        ("names", "AAPL=10 NKE=20 F=30 KO=5 TSLA=2"),
    ],
)
def test_the_shared_cases_among_the_real_companies(shared, market, name, expected):
    path = shared.parent / "cases" / "portfolio" / f"{name}.csv"
    assert shares(read_export(path, market.companies)) == expected


BROKERS = {
    "fidelity": """\
Account Number,Account Name,Symbol,Description,Quantity,Last Price,Last Price Change,Current Value,Percent Of Account,Type
Z1,Individual,SPAXX**,HELD IN MONEY MARKET,,,,$335.70,1%,Cash,
Z1,Individual,AAPL,APPLE INC,10,$250.00,+$1.00,$2500.00,50%,Cash,
Z1,Individual,BRKB,BERKSHIRE HATHAWAY INC COM USD0.0033 CLASS B,3,$500.00,,$1500.00,30%,Margin,
Z1,Individual, -AAPL270115C300,AAPL JAN 15 2027 $300 CALL,-1,$4.20,,-$420.00,,Margin,
Z1,Individual,912000AA0,UNITED STATES TREAS BILLS ZERO CPN,5000,$99.10,,$4955.00,,Cash,
Z1,Individual,Pending activity,,,,,-$50.00,,
Z2,Roth IRA,AAPL,APPLE INC,2.5,$250.00,,$625.00,,Cash,

"The data and information in this spreadsheet is provided for your use, and is no advice."
"Date downloaded Oct-11-2026 7:04 p.m ET"
""",  # noqa: E501
    "schwab": """\
"Positions for All-Accounts as of 09:00 PM ET, 10/11/2026"

"Individual ...123"
"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","Security Type",
"AAPL","APPLE INC","10","$250.00","$2,500.00","Equity",
"AAPL 01/15/2027 300.00 C","CALL APPLE INC $300 EXP 01/15/27","-1","$4.20","-$420.00","Option",
"Cash & Cash Investments","--","--","--","$90.00","Cash and Money Market",
"Account Total","--","--","--","$2,170.00","--",

"Roth IRA ...456"
"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","Security Type",
"AAPL","APPLE INC","2.5","$250.00","$625.00","Equity",
"BRK/B","BERKSHIRE HATHAWAY CLASS B","3","$500.00","$1,500.00","Equity",
""",
    "vanguard": """\
Account Number,Investment Name,Symbol,Shares,Share Price,Total Value,
1,APPLE INC,AAPL,12.5,250,3125,
1,VANGUARD FEDERAL MONEY MARKET INVESTOR CL,VMFXX,90.12,1,90.12,
1,BERKSHIRE HATHAWAY INC CL B,BRK B,3,500,1500,


Account Number,Trade Date,Transaction Type,Investment Name,Symbol,Shares,Share Price,Net Amount,
1,2026-03-02,Buy,APPLE INC,AAPL,5,240,-1200,
1,2026-03-03,Sweep in,VANGUARD FEDERAL MONEY MARKET INVESTOR CL,VMFXX,0,1,-20,
""",
    "interactive brokers": """\
Statement,Header,Field Name,Field Value
Statement,Data,Title,Activity Statement
Mark-to-Market Performance Summary,Header,Asset Category,Symbol,Prior Quantity,Current Quantity
Mark-to-Market Performance Summary,Data,Stocks,AAPL,5,12.5
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Open,Quantity,Mult,Close Price,Value
Open Positions,Data,Summary,Stocks,USD,AAPL,-,12.5,1,250,3125
Open Positions,Data,Lot,Stocks,USD,AAPL,"2026-01-05, 10:15:00",5,,250,1250
Open Positions,Data,Lot,Stocks,USD,AAPL,"2026-02-05, 10:15:00",7.5,,250,1875
Open Positions,Data,Summary,Stocks,USD,BRK B,-,3,1,500,1500
Open Positions,Total,,Stocks,USD,,,,,,4625
Open Positions,Data,Summary,Bonds,USD,T 1 1/2 01/15/30,-,1000,1,98,980
Trades,Header,DataDiscriminator,Asset Category,Currency,Symbol,Date/Time,Quantity,T. Price
Trades,Data,Order,Stocks,USD,AAPL,"2026-02-05, 10:15:00",7.5,240
Change in Dividend Accruals,Header,Asset Category,Currency,Symbol,Date,Quantity
Change in Dividend Accruals,Data,Stocks,USD,AAPL,2026-02-09,12.5
""",  # noqa: E501
    "degiro": """\
Product,Symbol/ISIN,Amount,Closing,Local value,,Value in EUR
CASH & CASH FUND (EUR),,,,EUR,"10,00","10,00"
APPLE INC,US0000000001,"12,5","250,00",USD,"3125,00","2800,00"
BERKSHIRE HATHAWAY CLASS B,US0000000002,3,"500,00",USD,"1500,00","1344,00"
BP PLC,GB0000000003,60,"4,30",GBP,"258,00","300,00"
""",
    "e*trade": """\
Account Summary
Account,Net Account Value,Total Gain $
Brokerage -1,4700.00,20.14
Filters applied:
Symbol,Security type(s),Sort by,Sort order,
,All,Symbol,Asc,

Symbol,Last Price $,Change %,Quantity,Price Paid $,Value $
AAPL,250.00,-2.1,12.5000,180.88,3125.000
BRK.B,500.00,0.2,3.0000,50.00,1500.000
AAPL Jan 15 '27 $200 Put,0.60,0,1,2.35,60
CASH,,,,,15.00
TOTAL,,,,2411.00,4700.00
""",
    "robinhood": """\
"Activity Date","Settle Date","Instrument","Description","Trans Code","Quantity","Price","Amount"
"9/23/2026","9/23/2026","AAPL","Cash Div: 12.5 shares at 0.26","CDIV","","","$3.25"
"9/14/2026","9/15/2026","AAPL","Apple
CUSIP: 000000000","Sell","2.5","$250.00","$625.00"
"9/12/2026","9/12/2026","AAPL","AAPL 1/15/2027 Put $200.00","BTO","2","$1.79","($358.00)"
"9/10/2026","9/11/2026","AAPL","Apple
CUSIP: 000000000","Buy","15","$240.00","($3,600.00)"
"9/10/2026","9/11/2026","BRK.B","Berkshire Hathaway","Buy","3","$500.00","($1,500.00)"
"9/1/2026","9/1/2026","","ACH Deposit","ACH","","","$6,000.00"
"","","","","","","","","The data provided is for informational purposes only."
""",
    "trading 212": """\
Action,Time,ISIN,Ticker,Name,No. of shares,Price / share,Currency (Price / share),Total,Currency (Total)
Deposit,2026-01-02 11:45:06,,,,,,,5000.00,EUR
Market buy,2026-01-05 14:30:03,US0000000001,AAPL,Apple,15.0000000,240.00,USD,3300.00,EUR
Limit buy,2026-01-06 14:30:03,US0000000002,BRK.B,Berkshire Hathaway,3.0000000,500,USD,1380.00,EUR
Dividend (Dividend),2026-02-12 12:05:25,US0000000001,AAPL,Apple,15.0000000,0.22,USD,3.00,EUR
Market sell,2026-03-02 14:30:05,US0000000001,AAPL,Apple,2.5000000,250.00,USD,570.00,EUR
""",  # noqa: E501
}


@pytest.mark.parametrize("broker", BROKERS)
def test_each_brokers_layout_gives_the_same_holdings(read, broker):
    assert shares(read(BROKERS[broker])) == "AAPL=12.5 BRK-B=3"


#: In these, a slash with spaces around it ends a line.
READ = [
    # Shorts.
    ("Symbol,Side,Quantity / AAPL,Long,10 / NKE,Short,5", "AAPL=10 NKE=-5"),
    ("Symbol,Position,Shares / AAPL,Long,10 / NKE,Short,-5", "AAPL=10 NKE=-5"),
    ("Symbol,Quantity / AAPL,10 / Short positions / NKE,5", "AAPL=10 NKE=-5"),
    ("Symbol,Quantity / NKE,(5) / AAPL,2-", "NKE=-5 AAPL=-2"),
    ("Symbol,Term,Quantity / AAPL,Long,10 / NKE,Short,5", "AAPL=10 NKE=5"),
    ("Action,Symbol,Quantity / Sell short,NKE,5 / Buy to cover,NKE,2", "NKE=-3"),
    # What is no stock.
    ("Symbol,Type,Quantity / AAPL,Stock,10 / AAPL,Call,2 / T,Bond,5000", "AAPL=10"),
    ("Symbol,Asset Class,Quantity / BND,Bond ETF,4 / BTC,Crypto,1", "BND=4"),
    ("Symbol,Quantity / AAPL,1 / USD,90 / CASH,5 / EUR.USD,9 / BTC-USD,1 / Total,106", "AAPL=1"),
    ("Symbol,Name,Quantity,Price / CASH,Pathward Financial,5,70", "CASH=5"),
    ("Symbol,Quantity,Price,Value / AAPL,10,250,2500 / NKE,2,1.5,300 / T,1000,98,980", "AAPL=10"),
    ("Symbol,Name,Quantity / T,AT&T 4.5% 05/15/2035,5000 / T,AT&T Inc,7", "T=7"),
    ("Symbol,Quantity,Date Sold / AAPL,10, / NKE,5,2026-01-02", "AAPL=10"),
    ("Symbol,Quantity / AAPL,10 / Closed positions / Symbol,Quantity / NKE,5", "AAPL=10"),
    ("Symbol,Quantity / IRA, / AAPL,10 / NKE, / ,10", "AAPL=10 NKE"),
    ("Symbol,Qty,Strike,Maturity / AAPL,10,, / AAPL,2,300, / T,5000,,2035-01-15", "AAPL=10"),
    ("Symbol,Quantity / AAPL,10 / STOCKS,10", "AAPL=10"),
    # Listings abroad.
    ("Symbol,Country,Quantity / T,Canada,10 / AAPL,US,4", "AAPL=4"),
    ("Symbol,Quantity,Price (CAD) / T,10,22 / T.TO,4,22", "T.TO=4"),
    ("Symbol,Quantity / TSX:T,1 / T.TO,2 / NYSE:T,4 / T US Equity,8 / TSE:T,16", "T.TO=3 T=12"),
    ("Symbol,Currency,Name,Quantity / BP,GBP,BP plc,60 / AAPL,USD,Apple,1", "AAPL=1"),
    ("Symbol,Price,Quantity / DAL,€4.50,60 / AAPL,$250,1", "AAPL=1"),
    ("Symbol,ISIN,Quantity / DAL,IT0000000001,60 / AAPL,US0000000001,1", "AAPL=1"),
    ("Symbol,Exchange,Quantity / DAL,Somewhere,60 / T,NYSE,1 / 7203,Tokyo,2", "T=1 7203.T=2"),
    ("Symbol,Name,Quantity / T,Telus Corp,100 / GOOGL,Google,1", "GOOGL=1"),
    ("Symbol,Description,Quantity / IBM,INTL BUSINESS MACHS,1", "IBM=1"),
    # Names and share classes.
    ("Company,Shares / FORD,1 / Berkshire Hathaway Class A,2 / IBM,3", "F=1 BRK-A=2 IBM=3"),
    ("Ticker,Shares / FORD,1 / Ford,2 / Aapl,3", "FORD=1 F=2 AAPL=3"),
    ("Stock,Shares / FORD,1 / NIKE,2 / KO,3", "NKE=2 KO=3"),
    ("Name,Shares / Vanguard,1 / My pension,2 / Apple,3", "AAPL=3"),
    ("Your Investments,Quantity / An Index Fund (VIIIX),2 / Ford Motor (F),1", "VIIIX=2 F=1"),
    ("Quantity\tName / 3\tFord / 1,25\t / 1,75\t", "F=3"),
    ("Name,Shares / 1,5 / Ford,3", "F=3"),
    ("Apple / Coca-Cola / msft", "AAPL KO MSFT"),
    ("Symbol,Qty / BRK.B,1 / BRK/B,1 / BRK B,1 / brk-b,1 / BRKB,1 / BRKb,1 / BRK'B,1", "BRK-B=7"),
    ("Symbol,Qty / BAC PRL,1 / BAC.PR.L,1 / BACpL,1", "BAC-PL=3"),
    # Quantities.
    ("Ticker,Stück,Price,Value / AAPL,12,250,3000", "AAPL=12"),
    ("Ticker;Shares;Price;Value / AAPL;1.200;250;300000", "AAPL=1200"),
    ("Ticker;Shares;Price / AAPL;1.200;250,50", "AAPL=1200"),
    ("Ticker,Weight,Price / AAPL,60,250", "AAPL"),
    # Lots.
    ("Symbol,Acquired,Qty / MSFT,,30 / MSFT,2025-01-02,18 / MSFT,2025-06-02,12", "MSFT=30"),
    ("Symbol,Qty / MSFT,30 / 01/02/2025,18 / 06/02/2025,12 / NKE,1", "MSFT=30 NKE=1"),
    ("Symbol,Acquired,Qty / MSFT,2025-01-02,5 / MSFT,2025-02-02,3 / MSFT,2025-03-02,2", "MSFT=10"),
    ("Symbol,Qty / MSFT,30 / Symbol,Acquired,Qty / MSFT,1/2/25,18 / MSFT,6/2/25,12", "MSFT=30"),
    # Histories.
    ("Symbol,B/S,Quantity / AAPL,B,10 / AAPL,S,4", "AAPL=6"),
    ("Date,Symbol,Qty / 2026-01-05,AAPL,10 / 2026-02-05,AAPL,-4", "AAPL=6"),
    ("Side,Symbol,Qty,Status / Buy,AAPL,10,Filled / Buy,AAPL,5,Cancelled", "AAPL=10"),
    ("Symbol,Qty,Transaction Type / AAPL,10,BUY / NKE,,", "AAPL=10"),
    ("Type,Buy/Sell,Ticker,Qty / DIVIDEND,,KO,4 / ORDER,BUY,KO,4", "KO=4"),
    ("Symbol,Rating,Qty / AAPL,Buy,10 / NKE,Sell,5", "AAPL=10 NKE=5"),
    ("Purchase Date,Ticker,Shares / 2026-01-05,AAPL,10 / 2026-02-12,AAPL,4", "AAPL=14"),
    ("Date,Ticker,Shares,Cost Basis / 2026-01-05,AAPL,10,9 / 2026-02-12,AAPL,4,9", "AAPL=14"),
    ("Date,Ticker,Shares / 2026-01-05,AAPL,10 / 2026-01-05,NKE,4", "AAPL=10 NKE=4"),
    ("Security ID,Description,Units / GOOGL,ALPHABET INC CL A,5", "GOOGL=5"),
    ("Security ID,Description,Units / 037833100,Apple Inc,5", "AAPL=5"),
    ("Ticker,Name,Shares / GOLD,Gold bullion,2 / AAPL,Apple,1", "AAPL=1"),
]
REFUSED = [
    (
        "Date,Action,Ticker,Qty / 2026-01-05,,AAPL,10 / 2026-02-12,,AAPL,4",
        ":1: these may be trades",
    ),
    ("Date,Buy/Sell,Ticker,Qty / 2026-01-05,,AAPL,10", ":1: these may be trades"),
    ("Trade Date,Symbol,Qty / 2026-01-05,AAPL,10 / 2026-01-05,NKE,4", ":1: these may be trades"),
    ("Date,Ticker,Shares / 2026-01-05,AAPL,10 / 2026-01-05,AAPL,4", '"Date" to "Purchase Date"'),
    ("Ticker;Shares / AAPL;1.200", ':2: "1.200" could have'),
    ("Ticker,Shares / AAPL,lots", ':2: "lots" is not a quantity'),
    ("Name,Shares / Apple,lots", ':2: "lots" is not a quantity'),
    ("Ticker,Shares / AAPL,1,200", ":2: it has more cells"),
    ('Ticker,Name,Shares / AAPL,"Apple,1 / NKE,Nike,2', ":2: not valid CSV"),
    ("Ticker,Shares / AAPL,1 / NKE,2 / AAPL,", ":4: this row of AAPL has no quantity"),
    ("Name,Shares / Apple,1 / Stock,Price,Anzahl / KO,60,5", ':3: "Anzahl" may be'),
    ("Symbol,Side,Qty / NKE,Verkauf,4", ':2: "Verkauf" under "Side" may change'),
    ("Symbol,Qty,Short? / AAPL,10,no / NKE,4,yes", ':3: "yes" under "Short?" may change'),
    ("Symbol,Shares,Shares Sold / AAPL,10,4", ':2: "4" under "Shares Sold" may change'),
    ("Symbol,Status,Qty / AAPL,Vested,10 / AAPL,Forfeited,4", ':3: "Forfeited" under "Status"'),
    ("Month,Ticker,Shares / Jan 2025,AAPL,10 / Feb 2025,AAPL,10", "on several dates"),
    (
        "Date,Ticker,Shares,Market Value / 2025-01-31,AAPL,10,2360 / 2025-02-28,AAPL,10,2420",
        "on several dates",
    ),
    ("Account,Ticker,Qty / A,AAPL,10 / B,AAPL,2 / Both,AAPL,12", ':4: "Both" holds what the other'),
    (
        "Taxable / Ticker,Qty / AAPL,10 / NKE,5 / IRA / Ticker,Qty / AAPL,2"
        " / Household / Ticker,Qty / AAPL,12 / NKE,5",
        '"Household" holds what the other',
    ),
    ("Cost,Gain,Loss / 1,2,3", "no column of tickers"),
    ("Ticker", "0 tickers"),
    ("Ticker,Anzahl / AAPL,12", ':1: "Anzahl" may be the number of shares'),
    ("Ticker,Holding / AAPL,12", ':1: "Holding" may be the number of shares'),
    ("Ticker,Position ($) / AAPL,1200", "may be the number of shares"),
    ("Ticker,Shares,Units / AAPL,12,3", '"Shares" or "Units" may be'),
    ("Symbol,Qty,Price,Value / AAPL,10,250,2500 / NKE,5,60,3000", ":3: 5 times the price"),
    ("Symbol,Qty,Value / NKE,5,-300", ":2: its value is negative"),
    ("Symbol,Qty / MSFT,30 / MSFT,18 / MSFT,12", ":2: this row of MSFT equals the 2 beside it"),
    ("Level,Symbol,Qty / Summary,MSFT,30 / Lot,MSFT,18", ":2: MSFT has 30 shares here, and 18"),
    ("Symbol,Qty / MSFT,30 / Symbol,Qty,Price / MSFT,30,400", ":3: this table may repeat"),
    ("As of,Symbol,Qty / 2026-01-31,AAPL,10 / 2026-02-28,AAPL,12", "on several dates"),
    ("Date,Art,Symbol,Qty / 1/5/26,Kauf,AAPL,10 / 2/5/26,Verkauf,AAPL,4", 'differ in "Art"'),
    ("Action,Symbol,Qty / Buy,AAPL,10 / Stock Split,AAPL,30", ':3: what "Stock Split" does'),
    ("Action,Symbol,Qty / Buy,AAPL,10 / Merger,AAPL,", ':3: what "Merger" does'),
    ("Action,Symbol,Qty / Buy,AAPL,10 / Buy cancel,AAPL,10", ':3: what "Buy cancel" does'),
    ("Action,Symbol,Qty / Buy,AAPL,10 / Sell,NKE,5", ":3: more NKE is sold than was bought"),
    ("Date,Action,Symbol,Qty / 2026-02-05,Buy,NKE,9 / 2026-01-05,Sell,NKE,5", ":3: more NKE"),
    ("Action,Symbol,Qty / Buy,AAPL,10 / Dividend,NKE,", ":3: this pays on shares of NKE"),
    ("Action,Symbol,Qty / Buy,AAPL,10 / Dividend,AAPL,25", ":3: this pays on shares of AAPL"),
    ("Trade Date,Symbol,Qty / 20260105,AAPL,10 / 20260205,TGT,-30", ":3: more TGT is sold"),
    ("May 2026 / Ticker,Qty / KO,1 / June 2026 / Ticker,Qty / KO,2", ":5: this table may repeat"),
    ("Action,Symbol,Qty,Price / Buy,KO,10,60 / Dividend,KO,0.1,62", ":3: this payment has a"),
]


@pytest.mark.parametrize(("text", "expected"), READ)
def test_what_is_read(read, text, expected):
    assert shares(read(text.replace(" / ", "\n"))) == expected


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_what_is_refused(read, text, message):
    with pytest.raises(UsageError) as refusal:
        read(text.replace(" / ", "\n"))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("Account,Ticker,Qty / A,AAPL,1 / A,NKE,5 / B,AAPL,1 / C,AAPL,2", "AAPL=4 NKE=5"),
        ("Symbol,Qty,1 Month,State / AAPL,10,2%,CA / NKE,4,4%,OR", "AAPL=10 NKE=4"),
        (
            "Symbol,Qty,Purchase Date,Year / AAPL,1,2019-01-02,2019 / AAPL,4,2021-01-04,2021",
            "AAPL=5",
        ),
        ("Account,Ticker,Qty / A,AAPL,1 / B,AAPL,2 / C,AAPL,3 / C,NKE,5", "AAPL=6 NKE=5"),
        ("Date,Ticker,Qty,Market Value / 2025-01-31,AAPL,1,250 / 2025-02-28,AAPL,2,500", "AAPL=3"),
    ],
)
def test_accounts_and_lots_that_only_look_like_repeats_are_added_up(read, text, held):
    assert shares(read(text.replace(" / ", "\n"))) == held


def test_every_row_is_a_holding_or_is_named(read):
    skipped = [row.line for row in read(BROKERS["fidelity"]).left_out]
    assert skipped == [2, 5, 6, 7, 10, 11]


def test_a_statement_gives_each_symbols_exchange_in_another_section(read):
    export = read(
        "Open Positions,Header,Asset Category,Currency,Symbol,Quantity\n"
        "Open Positions,Data,Stocks,EUR,DAL,50\n"
        "Financial Instrument Information,Header,Symbol,Description,Listing Exch\n"
        "Financial Instrument Information,Data,DAL,DATALOGIC SPA,BVME\n"
    )
    assert shares(export) == "DAL.MI=50"


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("p.xlsx")
    return Path("p.xlsx")


def test_a_workbooks_numbers_are_read_as_excel_shows_them(companies):
    rows = [["My stocks"], [], [None, "Ticker", "Shares"], [None, "AAPL", 1.234]]
    path = workbook(Notes=[["Buy low."]], Held=[*rows, [None, "KO", 0.1 + 0.2]])
    quantities = [held.quantity for held in read_export(path, companies).holdings]
    assert quantities == [Decimal("1.234"), Decimal("0.3")]


def test_holdings_on_two_sheets_need_a_choice(companies):
    path = workbook(Jan=[["Ticker", "Qty"], ["KO", 1]], Feb=[["Ticker", "Qty"], ["KO", 2]])
    with pytest.raises(UsageError, match=r"several sheets: Jan, Feb\. Name one with --sheet"):
        read_export(path, companies)
    assert shares(read_export(path, companies, "feb")) == "KO=2"


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(companies):
    path = workbook(Held=[["Ticker", "Qty"], ["KO", "=1+2"]])
    with pytest.raises(UsageError, match=r'p.xlsx\[Held\]:2: "=1\+2" is not a quantity'):
        read_export(path, companies)


@pytest.mark.parametrize(("size", "message"), [(1, "cannot be read"), (21_000_000, "unpacks to")])
def test_an_archive_that_is_no_small_workbook_is_refused(companies, size, message):
    with zipfile.ZipFile("p.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "x" * size)
    with pytest.raises(UsageError, match=message):
        read_export(Path("p.xlsx"), companies)
