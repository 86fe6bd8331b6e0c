"""The SEC's company facts file. It has hundreds of tags, so each is decoded on first use."""

from datetime import date
from decimal import Decimal

import msgspec

from finance_crew.errors import SourceFailure


class FactRow(msgspec.Struct, gc=False):
    """`fy` describes the filing, not the fact. A balance has no `start`."""

    end: date
    val: Decimal
    accn: str
    form: str
    filed: date
    start: date | None = None
    fy: int | None = None


class _Tag(msgspec.Struct):
    units: dict[str, list[FactRow]] = {}


_TAG = msgspec.json.Decoder(_Tag)


class CompanyFacts(msgspec.Struct, rename="camel"):
    cik: int | str
    facts: dict[str, dict[str, msgspec.Raw]]
    entity_name: str | None = None

    @classmethod
    def read(cls, body: bytes) -> "CompanyFacts":
        """Raises `ValueError` if the body is anything else."""
        return msgspec.json.decode(body, type=cls)

    def units(self, taxonomy: str, tag: str) -> dict[str, list[FactRow]]:
        raw = self.facts.get(taxonomy, {}).get(tag)
        try:
            return {} if raw is None else _TAG.decode(raw).units
        except msgspec.ValidationError as error:
            raise SourceFailure(f"The SEC's facts for {tag} are malformed: {error}.") from None
