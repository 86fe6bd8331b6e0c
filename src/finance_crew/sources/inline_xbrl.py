"""The tagged numbers inside a filing's HTML, with the breakdowns that company facts lack."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lxml import etree

from finance_crew.errors import NoData


@dataclass(frozen=True, slots=True)
class InlineFact:
    tag: str
    start: date
    end: date
    value: Decimal
    currency: str
    #: Axis to member, both without their prefixes.
    dimensions: dict[str, str]
    #: The first cell of the table row that shows it.
    row: str


class InlineFiling:
    """One filing's main document."""

    def __init__(self, body: bytes) -> None:
        parser = etree.XMLParser(huge_tree=True, resolve_entities=False)
        try:
            self._root = etree.fromstring(body.lstrip(), parser)
        except etree.XMLSyntaxError:
            raise NoData("The filing is not well-formed inline XBRL.") from None
        self._contexts = {node.get("id"): node for node in self._root.iter("{*}context")}

    def identity(self) -> tuple[int, date]:
        """The company's CIK and the end of the period reported."""
        for node in self._root.iter("{*}nonNumeric"):
            context = self._contexts.get(node.get("contextRef"))
            if node.get("name") == "dei:DocumentType" and context is not None:
                return int(_text(context, "identifier")), _day(context, "endDate")
        raise NoData("The filing does not say which report it is.")

    def flows(self, tags: Collection[str]) -> list[InlineFact]:
        """The amounts of money over a period that carry one of these tags."""
        units = {node.get("id"): _text(node, "measure") for node in self._root.iter("{*}unit")}
        facts = []
        for node in self._root.iter("{*}nonFraction"):
            tag = _local(node.get("name"))
            context = self._contexts.get(node.get("contextRef"))
            if tag not in tags or context is None or not _text(context, "startDate"):
                continue
            if (value := _value(node)) is not None:
                members = context.iter("{*}explicitMember", "{*}typedMember")
                dimensions = {_local(m.get("dimension")): _local(m.text) for m in members}
                start, end = _day(context, "startDate"), _day(context, "endDate")
                currency = _local(units.get(node.get("unitRef")))
                facts.append(InlineFact(tag, start, end, value, currency, dimensions, _row(node)))
        return facts


def _value(node: etree._Element) -> Decimal | None:
    style = node.get("format", "").replace("-", "")
    if "zero" in style or "dash" in style:
        return Decimal(0)
    point = "," if "commadecimal" in style else "."
    digits = re.sub(rf"[^\d{point}]", "", _words(node)).replace(",", ".")
    if not re.fullmatch(r"\d+(\.\d+)?|\.\d+", digits):
        return None
    value = Decimal(digits) * Decimal(10) ** int(node.get("scale", "0"))
    return -value if node.get("sign") == "-" else value


def _row(node: etree._Element) -> str:
    row = next(node.iterancestors("{*}tr"), None)
    cells = () if row is None else (_words(cell) for cell in row)
    return re.sub(r"(\s*\(\d\))+$", "", next(filter(None, cells), ""))


def _words(node: etree._Element) -> str:
    return " ".join(etree.tostring(node, method="text", encoding=str, with_tail=False).split())


def _local(name: str | None) -> str:
    return (name or "").strip().rpartition(":")[2]


def _text(node: etree._Element, child: str) -> str:
    return (node.findtext(f".//{{*}}{child}") or "").strip()


def _day(context: etree._Element, child: str) -> date:
    return date.fromisoformat(_text(context, child)[:10])
