"""Units as products of dimensions, so that arithmetic can keep them."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property

from finance_crew.errors import Meaningless

DIMENSIONLESS = ("percent", "ratio")
_COUNTED = {"shares": "share", "ADRs": "ADR", "days": "day"}


@dataclass(frozen=True)
class Unit:
    """Dimensions with their powers: `USD/share` is USD to the 1 and share to the -1."""

    powers: tuple[tuple[str, int], ...] = ()

    @classmethod
    @cache
    def parse(cls, name: str) -> "Unit":
        if name in DIMENSIONLESS:
            return cls()
        above, _, below = name.partition("/")
        unit = cls(((_COUNTED.get(above, above), 1),))
        return unit / cls(((below, 1),)) if below else unit

    @cache  # noqa: B019 (there are few units, and a screen uses each thousands of times)
    def __mul__(self, other: "Unit") -> "Unit":
        total = Counter(dict(self.powers))
        total.update(dict(other.powers))
        return Unit(tuple(sorted((name, power) for name, power in total.items() if power)))

    @cache  # noqa: B019
    def __truediv__(self, other: "Unit") -> "Unit":
        return self * Unit(tuple((name, -power) for name, power in other.powers))

    def __str__(self) -> str:
        above = [name for name, power in self.powers for _ in range(power)]
        below = [name for name, power in self.powers for _ in range(-power)]
        plural = {one: many for many, one in _COUNTED.items()}
        top = "*".join(plural.get(name, name) for name in above)
        return "/".join([top or "1", *below]) if self.powers else "ratio"

    @cached_property
    def currency(self) -> str | None:
        return next((name for name, _ in self.powers if name not in _COUNTED.values()), None)

    @cache  # noqa: B019
    def name(self) -> str:
        """The name that a figure carries. A unit such as dollars squared has none."""
        if [power for _, power in self.powers] not in ([], [1], [1, -1], [-1, 1]) or (
            len(self.powers) == 2 and dict(self.powers).get(self.currency or "") != 1
        ):
            raise Meaningless(f"the result would be in {self}, which measures nothing")
        return str(self)


def currency_of(unit: str) -> str | None:
    """The currency in a figure's unit, if it has one."""
    return Unit.parse(unit).currency
