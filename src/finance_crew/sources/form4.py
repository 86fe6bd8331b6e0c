"""Form 4, on which a director, an officer or a large holder reports trades in a company's stock."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, InvalidOperation

from lxml import etree

_Node = etree._Element
_ROLES = {"isDirector": "Director", "isTenPercentOwner": "10% owner", "isOfficer": "Officer"}


@dataclass(frozen=True, slots=True)
class Owner:
    """A reporting person. The SEC writes a person's last name first."""

    cik: int
    name: str
    role: str


@dataclass(frozen=True, slots=True)
class Transaction:
    """One line of Table I, or of Table II, which has options, units and other derivatives."""

    is_derivative: bool
    line: int
    security: str
    day: date
    #: The SEC's letter for the kind of transaction, such as S for a sale.
    code: str
    is_acquisition: bool
    #: None where a line gives a principal amount in place of a number of shares.
    shares: Decimal | None
    #: None where a footnote stands in its place.
    price: Decimal | None
    held_after: Decimal | None
    #: Whether the form's box or the line's footnote says that it followed a Rule 10b5-1 plan.
    is_planned: bool


@dataclass(frozen=True, slots=True)
class Form4:
    """A form's XML, which states neither its accession number nor the day it was filed."""

    issuer_cik: int
    issuer: str
    symbol: str
    owners: tuple[Owner, ...]
    #: The day of its earliest transaction.
    period: date
    signed: date
    #: For an amendment, the day on which the original was filed.
    amends: date | None
    transactions: tuple[Transaction, ...]


class OtherForm(ValueError):
    """A sound ownership document that is no Form 4, such as a Form 3."""


def read_form4(body: bytes) -> Form4:
    """The XML, alone or in its full submission. Raises `ValueError` for anything else."""
    start, end = body.find(b"<ownershipDocument"), body.rfind(b"</ownershipDocument>")
    if start < 0:
        raise ValueError("it is not a Form 4")
    if end < 0:
        raise ValueError("it is cut short")
    xml = body[start:end].decode(errors="replace") + "</ownershipDocument>"
    try:
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        raise ValueError("it is not well-formed XML") from None
    if (form := _text(root, "documentType")) not in ("4", "4/A"):
        raise OtherForm("it is not a Form 4")
    if not (owners := tuple(map(_owner, root.iterfind("reportingOwner")))):
        raise ValueError("it names no reporting person")
    return Form4(
        _cik(root, "issuer/issuerCik"),
        _text(root, "issuer/issuerName"),
        _text(root, "issuer/issuerTradingSymbol"),
        owners,
        _day(root, "periodOfReport"),
        _day(root, "ownerSignature/signatureDate"),
        _day(root, "dateOfOriginalSubmission") if form == "4/A" else None,
        tuple(
            _transaction(node, line, root)
            for table in ("nonDerivativeTransaction", "derivativeTransaction")
            for line, node in enumerate(root.iter(table), start=1)
        ),
    )


def _owner(node: _Node) -> Owner:
    title = _text(node, "*/officerTitle")
    roles = [role for flag, role in _ROLES.items() if _is_true(node, f"*/{flag}")]
    role = title if title and not title.lower().startswith("see remark") else ", ".join(roles)
    name = _text(node, "*/rptOwnerName")
    return Owner(_cik(node, "*/rptOwnerCik"), name, role or _text(node, "*/otherText"))


def _transaction(node: _Node, line: int, form: _Node) -> Transaction:
    cited = {note.get("id") for note in node.iter("footnoteId")}
    notes = [note.text or "" for note in form.iter("footnote") if note.get("id") in cited]
    names_plan = any("10b5-1" in note and not re.search(r"\bnot\b", note) for note in notes)
    return Transaction(
        node.tag == "derivativeTransaction",
        line,
        _text(node, "securityTitle/value"),
        _day(node, "transactionDate/value"),
        _text(node, "*/transactionCode"),
        _text(node, "*/transactionAcquiredDisposedCode/value") == "A",
        _number(node, "*/transactionShares/value"),
        _number(node, "*/transactionPricePerShare/value"),
        _number(node, "*/sharesOwnedFollowingTransaction/value"),
        _is_true(form, "aff10b5One") or names_plan,
    )


def _text(node: _Node, path: str) -> str:
    return " ".join((node.findtext(path) or "").split())


def _is_true(node: _Node, path: str) -> bool:
    return _text(node, path).lower() in ("1", "true")


def _cik(node: _Node, path: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", text := _text(node, path)):
        raise _malformed(path, "a CIK")
    return int(text)


def _day(node: _Node, path: str) -> date:
    try:
        return date.fromisoformat(_text(node, path)[:10])  # Some filers add a time zone.
    except ValueError:
        raise _malformed(path, "a date") from None


def _number(node: _Node, path: str) -> Decimal | None:
    if not (text := _text(node, path)):
        return None
    try:
        if 0 <= (number := Decimal(text)) < 10**15:
            return number
    except InvalidOperation:
        pass
    raise _malformed(path, "an amount")


def _malformed(path: str, expected: str) -> ValueError:
    return ValueError(f"its {path.removesuffix('/value').rpartition('/')[2]} is not {expected}")
