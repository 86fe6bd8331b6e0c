"""A company's saved cases, in a file that `value --assumptions` reads too."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from finance_crew.errors import UsageError
from finance_crew.market.company_index import Company
from finance_crew.valuation.assumptions import (
    BASE,
    DEFINITIONS,
    HEADINGS,
    Overrides,
    read_file,
    read_name,
)
from finance_crew.yaml_editing import edit_block
from finance_crew.yaml_file import YamlFile

NAME = re.compile(r"[a-z][a-z0-9 -]{0,29}")


class SavedCases:
    """The base case, and the others, each as what it changes of the base."""

    def __init__(self, config: Path, company: Company) -> None:
        self.path = config / "valuations" / f"{re.sub(r'[^A-Za-z0-9.-]', '-', company.id)}.yaml"
        self.base, self.others = read_file(self.path) if self.path.exists() else ({}, {})

    def overrides(self, name: str) -> Overrides:
        if name != BASE and name not in self.others:
            raise UsageError(f'There is no case called "{name[:30]}".')
        return {**self.base, **self.others.get(name, {})}

    def save(self, name: str, overrides: Overrides) -> None:
        """Store the case that has these assumptions, in place of any of its name."""
        if name not in self.others and (
            not NAME.fullmatch(name) or name in (*HEADINGS, *DEFINITIONS)
        ):
            raise UsageError("Name the case with up to 30 letters and digits, as bull or bear.")
        location, written = self._find(name)
        keys = {read_name(key): str(key) for key in written}
        for each in self.base:
            if each not in overrides and not (name == BASE and each in keys):
                raise UsageError(f"{each} is set for every case in {self.path}. Give it a value.")
        if name != BASE:
            overrides = {each: o for each, o in overrides.items() if self.base.get(each) != o}
        old = self.base if name == BASE else self.others.get(name, {})
        changes: dict[str, str | None] = {keys[n]: None for n in keys if n not in overrides}
        changes |= {
            keys.get(each, each): text
            for each, text in as_typed(overrides).items()
            if old.get(each) != overrides[each]
        }
        edit_block(self.path, location, changes, read_file)

    def remove(self, name: str) -> None:
        self.overrides(name)
        *above, key = self._find(name)[0]
        edit_block(self.path, above, {key: None}, read_file)

    def _find(self, name: str) -> tuple[list[str], Mapping[Any, Any]]:
        """Where a case stands in the file, or would, and what is written there."""
        top = YamlFile(self.path).mapping() if self.path.exists() else {}
        blocks: list[tuple[list[str], Mapping[Any, Any]]] = [([], top)]
        for location, block in blocks:  # It grows as groups are met.
            for key, inner in block.items():
                if isinstance(inner, dict) and str(key).strip().lower() == name:
                    return [*location, str(key)], inner
                if isinstance(inner, dict) and str(key).strip().lower() in HEADINGS:
                    blocks.append(([*location, str(key)], inner))
        return ["cases", name], {}


def as_typed(overrides: Overrides) -> dict[str, str]:
    """Each value as a person would type it, with every digit: `8.25%`."""
    return {
        name: f"{(each.value * 100).normalize():f}%"
        if DEFINITIONS[name].unit == "percent"
        else f"{each.value.normalize():f}"
        for name, each in overrides.items()
    }
