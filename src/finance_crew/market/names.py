"""Company names and tickers, reduced to what stays the same however they are typed."""

import re
import unicodedata

LEGAL_FORMS = frozenset(
    "inc incorporated corp corporation co company companies cos ltd limited plc llc lp sa se nv ag "
    "as asa spa ab holding holdings hldgs group adr new com and".split()
)
_SHORT_WORDS = (
    "inc co ltd the com air bay bed big buy eli gas las new oil old red rio sea son sun van".split()
)
_SAME_WORD = {"airlines": "air", "airline": "air", "airways": "air", "aviation": "air"}

#: What companies are called, where no name they ever filed under contains it.
TRADE_NAMES = {
    "amex": "american express",
    "bofa": "bank of america",
    "chase": "jpmorgan chase",
    "citi": "citigroup",
    "coke": "coca cola",
    "facebook": "meta platforms",
    "fb": "meta platforms",
    "google": "alphabet",
    "j and j": "johnson and johnson",
    "jnj": "johnson and johnson",
    "p and g": "procter and gamble",
    "pepsi": "pepsico",
    "tsmc": "taiwan semiconductor manufacturing",
}


def name_words(name: str) -> list[str]:
    """`The Procter & Gamble Co /OH/` is `procter and gamble co`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    plain = re.sub(r"\s*[/\\]\s*[a-z]{0,3}[/\\]?$|'", "", plain.replace("a/s", "as"))
    plain = plain.replace("&", " and ").replace(".com", " com").replace(".", "")
    plain = re.sub(r"\bair lines\b", "air", plain)
    words = [_SAME_WORD.get(word, word) for word in re.findall(r"[a-z0-9]+", plain)]
    return words[1:] if len(words) > 1 and words[0] == "the" else words


def name_key(name: str) -> str:
    """A name without its legal form: `procter and gamble`."""
    words = name_words(name)
    while len(words) > 1 and words[-1] in LEGAL_FORMS:
        words.pop()
    return " ".join(words)


def ticker_key(text: str) -> str | None:
    """`$brk.b` is `BRK-B` and `00700.HK` is `0700.HK`, as the SEC and FMP write them."""
    text = text.strip().removeprefix("$").upper()
    if hong_kong := re.fullmatch(r"0*(\d{1,5})\.HK", text):
        return f"{hong_kong[1]:0>4}.HK"
    if share_class := re.fullmatch(r"([A-Z]{1,5})[./ ]([A-C])", text):
        return f"{share_class[1]}-{share_class[2]}"
    return text if re.fullmatch(r"[A-Z0-9]{1,10}(-[A-Z]{1,3})?(\.[A-Z]{1,3})?", text) else None


def readable(name: str) -> str:
    """The SEC's `FORD MOTOR CO /DE/` as `Ford Motor Co`."""
    name = re.sub(r"(?<! A)\s*[/\\]\s*\w{0,3}[/\\]?$", "", " ".join(name.split()))
    if sum(map(str.islower, name)) > 3:
        return name
    return re.sub(r"[A-Za-z]+(?:['\u2019]S)?", lambda word: _in_title(word[0], name), name)


def short_name(name: str) -> str:
    """`The Procter & Gamble Co.` as prose names it: `Procter & Gamble`."""
    words = name.removeprefix("The ").split()
    while len(words) > 1 and set(name_words(words[-1])) <= LEGAL_FORMS:
        words.pop()
    return " ".join(words).rstrip(",")


def _in_title(word: str, name: str) -> str:
    """Short words and those with no vowel are initials, unless they are plainly words."""
    if word.lower() in ("of", "and") and not name.startswith(word):
        return word.lower()
    if word.startswith("Mc"):
        return f"Mc{word[2:].capitalize()}"
    is_word = word.lower() in _SHORT_WORDS
    initials = len(word) <= 3 or not re.search("[AEIOUY]", word[1:], re.IGNORECASE)
    return word.capitalize() if is_word or (word.isupper() and not initials) else word
