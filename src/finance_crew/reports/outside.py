"""Text and addresses that a person, a page or a model wrote, made safe to put in a file."""

import re
from urllib.parse import quote

from finance_crew.redaction import printable, redact


def cleaned(text: str) -> str:
    """With no key in it, and no character that a terminal obeys or that XML or UTF-8 refuses."""
    return redact(re.sub("[\ud800-\udfff\ufffe\uffff]", "", printable(text)))


def link(url: str) -> str | None:
    """The address of a page or a local file. Any other kind could run something when followed."""
    if not re.match(r"(?i)https?://|file:///(?![/\\])", url):
        return None
    return quote(cleaned(url), safe=":/?&=%#+,;@")
