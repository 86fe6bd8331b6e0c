"""FMP's eleven sectors, and the one that a SIC code most nearly belongs to."""

import re
from functools import cache

from finance_crew.errors import UsageError, unknown

#: A code belongs to the narrowest range that holds it.
SIC_RANGES = {
    "Basic Materials": "800-1099 1400-1499 2400-2499 2600-2699 2800-2899 3200-3399",
    "Communication Services": "2700-2799 4800-4899 7310-7319 7800-7899",
    "Consumer Cyclical": "1520-1539 2200-2399 2500-2599 3000-3199 3630-3639 3710-3716 3750-3751 "
    "3790-3799 3900-3999 4700-4729 5200-5999 7000-7299 7500-7599 7900-7999",
    "Consumer Defensive": "100-799 2000-2199 2840-2844 5140-5149 5331-5331 5399-5499 8200-8299",
    "Energy": "1200-1399 2900-2999 4600-4699",
    "Financial Services": "6000-6799",
    "Healthcare": "2830-2836 3840-3851 5120-5122 6324-6324 8000-8099 8731-8731",
    "Industrials": "1500-1799 3400-3899 4000-4799 4950-4959 5000-5199 7300-7399 8100-8999",
    "Real Estate": "6500-6599 6798-6798",
    "Technology": "3570-3579 3660-3679 3820-3829 7370-7379",
    "Utilities": "4900-4999",
}
WORDS = {sector.lower(): [sector] for sector in SIC_RANGES} | {
    "consumer": ["Consumer Cyclical", "Consumer Defensive"],
    "consumer discretionary": ["Consumer Cyclical"],
    "consumer staples": ["Consumer Defensive"],
    "communication": ["Communication Services"],
    "communications": ["Communication Services"],
    "financial": ["Financial Services"],
    "financials": ["Financial Services"],
    "information technology": ["Technology"],
    "health care": ["Healthcare"],
    "industrial": ["Industrials"],
    "materials": ["Basic Materials"],
    "tech": ["Technology"],
    "utility": ["Utilities"],
}


@cache
def sector_of(sic: str | None) -> str | None:
    if not sic or not sic.isdigit():
        return None
    holding = [
        (int(high) - int(low), sector)
        for sector, ranges in SIC_RANGES.items()
        for low, high in re.findall(r"(\d+)-(\d+)", ranges)
        if int(low) <= int(sic) <= int(high)
    ]
    return min(holding)[1] if holding else None


def read_sectors(text: str) -> list[str]:
    """The sectors that a word stands for: `consumer` is both consumer sectors."""
    if not (sectors := WORDS.get(" ".join(re.split(r"[\s_-]+", text.strip().lower())))):
        raise UsageError(unknown("sector", text, WORDS))
    return sectors


def find_sector(text: str) -> re.Match[str] | None:
    words = "|".join(sorted(WORDS, key=len, reverse=True))
    return re.search(rf"\b({words})\b", text, re.IGNORECASE)
