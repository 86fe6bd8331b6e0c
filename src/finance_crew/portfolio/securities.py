"""What a row of a broker's file is about: a stock, another kind of asset, or nothing held."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from finance_crew.errors import NoData, Unavailable, UnknownCompany
from finance_crew.market.companies import Companies
from finance_crew.market.company_index import Company
from finance_crew.portfolio.broker_tables import CURRENCIES, Entry, is_near
from finance_crew.portfolio.holdings import LeftOut, RowKind
from finance_crew.portfolio.listings import (
    WELL_KNOWN,
    is_called,
    listed_company,
    named_company,
    read_ticker,
    split_exchange,
    suffix_of,
    traded_company,
)

#: Assets other than stocks and funds, by the words of a type column or of a section's label.
ASSET_TYPES = {
    "an option": r"options?|opt|optn|fop|calls?|puts?",
    "a derivative": r"futures?|fut|cfds?|warrants?|war|derivatives?",
    "a bond": r"bonds?|fixed income|treasur(y|ies)|bills?|cds?",
    "a crypto asset": r"crypto\w*",
    "a currency": r"forex|fx|currency|currencies",
    "cash": r"cash|money market",
}
#: The same by how a symbol is written, whatever its type is said to be.
ASSET_SYMBOLS = {
    "an option": r"-?\.?[A-Z]{1,6}\d? ?\d{6}[CP][\d.]+|.*\d.* [\d.]+ [CP]",
    "cash": r"(?i:cash\b.+|.*\bcash( balance)?(?<!^cash))|.*\*\*|[A-Z]{3}XX|(?i:pending.*)",
    "a crypto asset or a currency": r"[A-Z]{3,5}[-./](USD|EUR|GBP|CAD|JPY|CHF)T?|\w+=X",
}
#: And by its name, which for these carries a strike, or a coupon and a maturity.
ASSET_NAMES = {
    "an option": r"(?i)^(?=.*\d)(.*\d.*\b(call|put)s?\b|(call|put)\b|.*\b(call|put) \$?\d)",
    "a bond": r"(?i)^(?!.*\b(pfd|pref))(.*\d ?%.*(\b20\d\d\b|\d/\d\d)|.*\bdue \d)",
    "a crypto asset": r"(?i)(bitcoin|ethereum|ether|solana|litecoin|dogecoin)$",
    "a precious metal": r"(?i)(gold|silver|platinum) (bullion|bars?|coins?)$",
}
#: Looking up more would keep the user waiting for a refusal. A history also has closed ones.
MAX_SECURITIES = 2000
TOTAL = re.compile(r"(?i)\W*((\w+ ){0,2}(sub-?)?totals?\W*|(sub-?)?totals?\b.*|sum)")
CATEGORY = re.compile(r"(?i)stocks?|equit(y|ies)|etfs?|(mutual )?funds|bonds|options|other|shorts?")


@dataclass(frozen=True)
class Stock:
    """A share in a company or a fund. `company` is None where none is known yet."""

    ticker: str
    company: Company | None
    #: The file's name for it, which the company must fit whenever it is looked up.
    description: str = ""


def left_out(entry: Entry, reason: str, kind: RowKind = "nothing") -> LeftOut:
    names = dict.fromkeys(filter(None, (entry.security, entry.name)))
    text = (" ".join(names) or entry.row.text)[:60]
    return LeftOut(entry.table.sheet.where(entry.row.line), entry.row.line, text, reason, kind)


def is_total(entry: Entry) -> bool:
    """Whether the row sums up others. Total Return Fund does not, as it has a price."""
    label = entry.security or next(filter(None, entry.row.cells))
    is_sum = TOTAL.fullmatch(label) or (entry.quantity and CATEGORY.fullmatch(label))
    return bool(is_sum) and not entry.price


def other_asset(entry: Entry) -> str | None:
    """What the row holds if that is no stock or fund, such as "an option"."""
    symbol = entry["symbol"] or entry["security"]
    # Under a plain "Type", Fidelity's "Cash" is the opposite of "Margin".
    types = [kind for kind in entry.kinds if kind != "cash" or kind == entry["type"].lower()]
    is_fund = any(re.search(r"\b(etfs?|funds?)\b", kind) for kind in types)
    for asset, pattern in ASSET_SYMBOLS.items():
        if re.fullmatch(pattern, entry.security[:80]):
            return asset
    for asset, words in ASSET_TYPES.items():
        is_typed = any(re.search(rf"\b({words})\b", kind) for kind in types)
        in_section = asset != "cash" and re.fullmatch(words, entry.section.lower())
        if (is_typed or in_section) and not is_fund:
            return asset
    for asset, role in (("an option", "strike"), ("a bond", "coupon")):
        if re.search("[1-9]", entry[role]):
            return asset
    for asset, pattern in ASSET_NAMES.items():
        if any(re.match(pattern, text[:120]) for text in (entry.name, entry.security)):
            return asset
    is_stock = is_fund or (entry.price and entry.price != 1 and entry.name)
    if symbol.upper() in CURRENCIES and not is_fund:
        return "cash"
    if entry.security.upper() == "CASH" and not is_stock:  # CASH is also Pathward's ticker.
        return "cash"
    if entry["currency"] in ("", "USD") and is_near(entry.multiplier, 100):
        return "a contract for 100 shares"
    if entry["currency"] in ("", "USD") and is_near(entry.multiplier, Decimal("0.01")):
        return "priced in hundredths, like a bond or a London listing"
    return None


class Securities:
    """Tells which stock a row holds. `exchanges` are those that the file lists by symbol."""

    def __init__(self, companies: Companies, exchanges: Mapping[str, str]) -> None:
        self._companies = companies
        self._exchanges = exchanges
        self._known: dict[tuple[object, ...], Stock | str] = {}

    def identify(self, entry: Entry, name: str) -> Stock | LeftOut:
        """`name` is the file's name for it, if the table has one."""
        listing = (entry["exchange"], entry["isin"], entry["country"], _currency(entry))
        key = (entry.security, name, *listing)
        if key not in self._known:
            if len(self._known) == MAX_SECURITIES:
                raise entry.error(
                    f"the file names over {MAX_SECURITIES:,} securities. Export only the holdings."
                )
            try:
                self._known[key] = self._stock(entry, name)
            except (NoData, UnknownCompany) as error:
                self._known[key] = str(error)
        found = self._known[key]
        return found if isinstance(found, Stock) else left_out(entry, found, "stock")

    def is_label(self, entry: Entry) -> bool:
        """Whether a row with no quantity is a heading or a remark, and no holding."""
        ticker = read_ticker(split_exchange(entry.security)[0])
        if CATEGORY.fullmatch(entry.security) or not entry.security:
            return True
        if not entry.table.columns("quantity"):
            return not ticker and bool(entry["symbol"])
        if not entry.row.is_one_cell and (entry.price or entry.value or entry.name):
            return not ticker and bool(entry["symbol"])
        if ticker and not entry.security.istitle():
            is_known = listed_company(ticker, self._companies) is not None
            return not is_known and self._companies.company_index.count() > 0
        return bool(entry["symbol"]) or not self._well_known(entry.security)

    def _stock(self, entry: Entry, name: str) -> Stock | str:
        """The stock, or why it cannot be told."""
        written = entry["symbol"] or entry["security"]
        both = re.fullmatch(r"(.+) \(((\w+: ?)?[A-Z][A-Z./-]*)\)", entry.security)
        if both and both[2] not in ("ADR", "ADS", "A", "B", "C", "THE", "US", *CURRENCIES):
            name, written = both[1], both[2]  # As in "Ford Motor (F)".
        symbol, exchange = split_exchange(written)
        exchange = exchange or entry["exchange"] or self._exchanges.get(symbol, "")
        ticker = read_ticker(symbol)
        if entry["symbol"] and not ticker and re.search(r"\d", symbol):
            if not (symbol.isalnum() and suffix_of(exchange)):
                return "It is no ticker: perhaps a bond, or a fund. If it has one, write that."
            ticker = symbol.upper()
        if ticker and "." in ticker:
            return self._abroad(ticker, name)
        if ticker and (suffix := suffix_of(exchange)):
            return self._abroad(read_ticker(ticker + suffix) or ticker + suffix, name)
        if doubt := _sign_of_listing_abroad(entry, exchange):
            return (
                f"{doubt}, so it may not be the US listing. Write its ticker with its "
                "exchange, as in NYSE:T or T.TO."
            )
        is_word = symbol.istitle() and len(symbol) > 1
        if not ticker or (is_word and not (entry["symbol"] and name)):
            return self._named(symbol or entry.security, ticker if entry["symbol"] else None)
        company = listed_company(ticker, self._companies)
        if not entry["symbol"] and not name and len(ticker) > 3:
            namesake = self._well_known(symbol)
            if namesake and company and namesake.cik != company.cik:
                return f'It could be {namesake} or {company}. Head the column "Ticker" or "Name".'
            company = company or namesake
        # A US exchange settles it, even if the company has changed its name.
        return self._checked(ticker, company, "" if suffix_of(exchange) == "" else name)

    def _abroad(self, ticker: str, name: str) -> Stock | str:
        company = None
        with suppress(Unavailable):  # Only FMP knows it, and may be asked another day.
            company = traded_company(ticker, self._companies)
        return self._checked(ticker, company, name)

    def _named(self, name: str, ticker: str | None) -> Stock:
        """`ticker` is for a column of tickers, where a spreadsheet made `Aapl` of one."""
        company = ticker and (self._well_known(name) or listed_company(ticker, self._companies))
        company = company or named_company(name, self._companies)
        return Stock(company.id, company)

    def _checked(self, ticker: str, company: Company | None, name: str) -> Stock | str:
        if not company:
            return Stock(ticker, None, name)
        if not is_called(company, name, self._companies):
            return (
                f"{ticker} is the ticker of {company.name}. Correct the name, or write the "
                "ticker with its exchange, as in NYSE:T or T.TO."
            )
        return Stock(company.symbol or ticker, company)

    def _well_known(self, name: str) -> Company | None:
        with suppress(Unavailable):
            company = self._companies.by_name(name)
            return company if company and company.rank <= WELL_KNOWN else None
        return None


def _currency(entry: Entry) -> str:
    """The currency of the price, from its own column, or the price's cell or heading."""
    price = f"{entry['price']} {entry.table.heading('price')}"
    written = re.search(rf"[€£¥₹]|\b(?!US)[A-Z]{{1,2}}\$|\b({'|'.join(CURRENCIES)})\b", price)
    currency = entry["currency"] or (written[0] if written and entry.price else "")
    return "USD" if currency.upper() in ("$", "US$", "USD") else currency


def _sign_of_listing_abroad(entry: Entry, exchange: str) -> str | None:
    """The same company abroad is another security: one of BP's US shares is six of London's."""
    currency, country = _currency(entry), entry["isin"][:2].upper()
    if suffix_of(exchange) == "" or (country == "US" and entry.name):
        return None
    if currency not in ("", "USD"):
        return f"It is priced in {currency}"
    if exchange and (not currency or not entry.name):
        return f"It trades on {exchange}"
    if country not in ("", "US") and not currency:
        return f"Its ISIN starts with {country}"
    if entry["country"] and suffix_of(entry["country"]) != "" and not (currency or entry.name):
        return f"Its country is {entry['country']}"
    return None
