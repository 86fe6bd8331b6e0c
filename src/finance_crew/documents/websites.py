"""Telling a company's own website from pages about it."""

import re
from collections.abc import Iterable

from finance_crew.documents.cover import aliases, squashed
from finance_crew.market.directory import Company
from finance_crew.sources.search import Hit

#: Sites that have a page on every company, under that company's name.
DIRECTORIES = frozenset(
    """wikipedia linkedin facebook instagram youtube x twitter tiktok reddit amazon yahoo google
    bloomberg reuters forbes cnbc wsj ft nasdaq marketwatch crunchbase glassdoor indeed britannica
    sec investing morningstar stockanalysis seekingalpha zoominfo trustpilot""".split()
)


def likely_sites(company: Company, hits: Iterable[Hit]) -> list[str]:
    """Addresses in a domain named after the company, or else of pages titled with its name."""
    names = {*aliases(company.name), company.id.lower()}
    named, titled = [], []
    for hit in hits:
        if squashed(domain := _domain(hit.url)) in names:
            named.append(hit.url)
        elif domain not in DIRECTORIES and names.intersection(_phrases(hit.title)):
            titled.append(hit.url)
    # Investor and careers sites are on subdomains, and do not show what the company sells.
    return sorted(named, key=lambda url: _host(url).removeprefix("www.").count(".")) or titled


def same_site(url: str, other: str) -> bool:
    return _domain(url) == _domain(other)


def _host(url: str) -> str:
    return re.sub(r"^\w+://|[/:?#].*", "", url.lower())


def _domain(url: str) -> str:
    """`apple` for `www.apple.com` and for `apple.co.uk`."""
    return re.sub(r"(\.(co|com|org|net))?\.[a-z]+$", "", _host(url)).rpartition(".")[2] or url


def _phrases(title: str) -> set[str]:
    words = title.split()
    return {
        squashed(" ".join(words[n : n + size])) for n in range(len(words)) for size in (1, 2, 3)
    }
