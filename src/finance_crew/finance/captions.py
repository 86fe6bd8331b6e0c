"""The label and unit that a formula may be given: `R&D intensity: rd / revenue as percent`."""

import re
from dataclasses import dataclass, replace

from finance_crew.errors import UsageError, unknown
from finance_crew.finance.figures import Gap, Result
from finance_crew.finance.units import DIMENSIONLESS

MAX_LABEL = 60
UNITS = {
    **dict.fromkeys(("percent", "percentage", "%"), "percent"),
    **dict.fromkeys(("ratio", "times", "x"), "ratio"),
    "days": "days",
}
_UNIT = re.compile(r"(?i)\sas (?:an? )?([a-z]+|%)\s*$")
_TIMES_100 = re.compile(r"\*\s*100(\.0+)?(?![\w.]|\s*%)|(?<![\w.])100(\.0+)?\s*\*")
#: A label stands in a report unchecked, so it holds no amount. A year and `3-year` are none.
_AMOUNT = re.compile(r"[$€£%]|\b(?!(19|20)\d\d\b|\d\d?-[a-z])\d")


@dataclass(frozen=True, slots=True)
class Caption:
    """How a formula's result is shown. It changes no value, and the formula is shown with it."""

    label: str | None = None
    unit: str | None = None

    def applied(self, result: Result) -> Result:
        """The figure with this label and unit, or a gap if it is not in such a unit."""
        if isinstance(result, Gap) or self == Caption():
            return result
        if self.unit and result.unit not in (*DIMENSIONLESS, self.unit):
            reason = f"it is in {result.unit}, so it cannot be shown as {self.unit}"
            return Gap(result.company, result.metric, result.period, reason, "meaningless")
        unit = self.unit or result.unit
        in_points = result.in_points and unit == "percent"
        return replace(result, label=self.label or result.label, unit=unit, in_points=in_points)


def split_caption(text: str) -> tuple[str, Caption]:
    """A formula, and the caption written around it. Raises `UsageError` for a wrong one."""
    label, _, formula = text.rpartition(":")
    label, unit = " ".join(label.split()), None
    if written := _UNIT.search(formula):
        formula = formula[: written.start()]
        if not (unit := UNITS.get(written[1].lower())):
            raise UsageError(f"{unknown('unit', written[1], UNITS)} Use percent, ratio or days.")
    if len(label) > MAX_LABEL or _AMOUNT.search(label):
        raise UsageError(f"A label has at most {MAX_LABEL} characters, and no amount in it.")
    if unit == "percent" and _TIMES_100.search(formula):
        raise UsageError('"as percent" shows 0.25 as 25%. Leave out "* 100".')
    return formula.strip() if label or unit else text, Caption(label or None, unit)
