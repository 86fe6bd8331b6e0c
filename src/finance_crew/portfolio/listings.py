"""From a symbol as a broker spells it to a ticker, and from a ticker or a name to its company."""

import re
from contextlib import suppress

from finance_crew.errors import Unavailable, UnknownCompany
from finance_crew.market.companies import Companies
from finance_crew.market.company_index import LEGAL_FORMS, Company, name_key, name_words, ticker_key

US_EXCHANGE = re.compile(
    r"(nyse|nasdaq|amex|otc|cboe|bats|arca|pink|newyork).*|us|usa|unitedstates|iex|nms|ngm|ncm|nyq"
    r"|nsdq|ndq|nsy|pcx|xnys|xnas|xase|arcx|un|uw|uq"
)
#: FMP's suffix for each exchange abroad, and what brokers call it. TSE is Toronto or Tokyo.
EXCHANGES_ABROAD = {
    "AS": "ams aeb xams amsterdam euronextamsterdam",
    "AX": "asx xasx",
    "BR": "bru xbru brussels euronextbrussels",
    "CO": "cph xcse copenhagen",
    "DE": "xetra xetr ibis etr",
    "HK": "hkex sehk hkg xhkg hongkong",
    "L": "lse lon xlon london londonstockexchange",
    "MC": "bme xmad madrid",
    "MI": "mil bit bvme xmil milan borsaitaliana",
    "NS": "nse xnse",
    "OL": "osl xosl oslo",
    "PA": "epa par sbf xpar paris euronextparis",
    "ST": "sto xsto stockholm",
    "SW": "six swx ebs xswx",
    "T": "tyo jpx tsej xtks tokyo",
    "TO": "tsx tor xtse toronto torontostockexchange",
    "V": "tsxv cve venture xtsx",
}
SUFFIXES = {name: suffix for suffix, names in EXCHANGES_ABROAD.items() for name in names.split()}
#: A part of a name is taken for a company only if that is among this many largest.
WELL_KNOWN = 1000
SOURCES_NEEDED = (
    "US companies need the SEC's list (SEC_USER_AGENT), and funds and listings abroad need "
    "FMP_API_KEY."
)


def split_exchange(symbol: str) -> tuple[str, str]:
    """`NYSE:F`, `F:xnys`, `F.US` and `F US Equity` are each `F` and an exchange."""
    if found := re.fullmatch(r"(?i)(.+?)(?:[ ._](US)(?:_EQ)?| ([A-Z]{2}) Equity)", symbol):
        return found[1], found[2] or found[3]
    first, colon, second = (part.strip() for part in symbol.partition(":"))
    if not colon:
        return symbol, ""
    exchange_is_last = suffix_of(first) is None and suffix_of(second) is not None
    return (first, second) if exchange_is_last else (second, first)


def suffix_of(exchange: str) -> str | None:
    """`.TO` for Toronto, nothing for a US exchange, and None for one that is not known."""
    key = re.sub("[^a-z]", "", exchange.lower())
    if US_EXCHANGE.fullmatch(key):
        return ""
    return f".{SUFFIXES[key]}" if key in SUFFIXES else None


def read_ticker(symbol: str) -> str | None:
    """A symbol as the SEC and FMP write it: `BRK/B` is `BRK-B`, and `BAC PRL` is `BAC-PL`."""
    symbol = re.sub(r"^([A-Z]{1,4})(?:[ ./-]PR[ ./-]?|p|\^)([A-Z])$", r"\1-P\2", symbol)
    symbol = re.sub(r"^([A-Z]{1,4})(?:['_*]([A-C])|([a-c]))$", r"\1-\2\3", symbol)
    symbol = re.sub(r"(?i)^(\w+)[./ ]([A-C]|UN)(?=\.[A-Z]+$)", r"\1-\2", symbol)
    ticker = ticker_key(symbol.rstrip(".")) or ""
    shape = r"[A-Z]{1,5}(-(?!USD|EUR)[A-Z]{1,3})?|[A-Z0-9]{1,10}(-[A-Z]{1,2})?\.[A-Z]{1,2}"
    return ticker if re.fullmatch(shape, ticker) else None


def listed_company(ticker: str, companies: Companies) -> Company | None:
    """The company that the SEC lists under a ticker. Fidelity writes `BRK-B` as `BRKB`."""
    as_class = f"{ticker[:-1]}-{ticker[-1]}" if re.fullmatch("[A-Z]{2,4}[A-C]", ticker) else ""
    return companies.by_ticker(ticker) or companies.by_ticker(as_class)


def traded_company(ticker: str, companies: Companies) -> Company:
    """The same, also asking FMP. A fund's ticker is never taken for a part of someone's name."""
    if company := listed_company(ticker, companies):
        return company
    with suppress(UnknownCompany):
        if (company := companies.resolve(f"${ticker}")).id == ticker:
            return company
    raise UnknownCompany(f"No company is known to trade as {ticker}. {SOURCES_NEEDED}")


def named_company(name: str, companies: Companies) -> Company:
    """The company with this name. Raises `UnknownCompany` rather than take the nearest."""
    plain = re.sub(r"(?i) (common stock|common|ordinary shares)$", "", name)
    share_class = re.fullmatch(r"(?i)(.+?)[ ,-]+(?:class |cl )?([A-C])", plain)
    plain = share_class[1] if share_class else plain
    if not re.search(r"[^\W\d]", plain):  # It would be read as a CIK.
        raise UnknownCompany("A number is no name. Write its ticker.")
    company = companies.resolve(plain.title())  # In capitals, FORD would be a ticker.
    is_whole = name_key(plain).replace(" ", "") in (
        name_key(company.name).replace(" ", ""),
        company.id.lower(),
    )
    if not company.symbol or not (is_whole or company.rank <= WELL_KNOWN):
        raise UnknownCompany(f"It may or may not be {company}. Write its ticker.")
    if not share_class:
        return company
    if found := companies.by_ticker(f"{company.id.partition('-')[0]}-{share_class[2]}"):
        return found
    raise UnknownCompany(f"That class of {company.name} is not known by name. Write its ticker.")


def is_called(company: Company, name: str, companies: Companies) -> bool:
    """Whether a broker's name for a security, however it is shortened, can be this company's."""
    theirs, ours = (
        [word for word in name_words(text) if word not in LEGAL_FORMS and word != "of"]
        for text in (name, company.name)
    )
    joined = "".join(theirs), "".join(ours)
    if (
        not theirs
        or company.id.partition("-")[0].lower() in (joined[0], *theirs[:1])
        or any(a[:4] == b[:4] for a in theirs for b in ours if len(a) > 1)
        or any(one[:6] in other for one, other in (joined, joined[::-1]) if len(one) > 2)
    ):
        return True
    with suppress(Unavailable):  # A former name, or a brand such as Google.
        return (named := companies.by_name(name)) is not None and named.cik == company.cik
    return False
