"""Every figure that a report rests on, each once."""

from collections.abc import Iterator

from finance_crew.finance.figures import Figure
from finance_crew.reports.content import Content


class Lineage:
    """The figures shown, then their inputs. An input is numbered under its first user: E1.2."""

    def __init__(self, content: Content) -> None:
        ids = {figure: id for id, figure in content.figures.items()}
        # The checker derives some figures itself, such as a change that a model typed out.
        typed = (each.figure for each in content.answer.cited if each.figure)
        for number, figure in enumerate(dict.fromkeys(f for f in typed if f not in ids), start=1):
            ids[figure] = f"A{number}"
        self._figures = list(ids)
        for figure in self._figures:  # It grows as inputs are met.
            for number, part in enumerate(figure.inputs, start=1):
                if part not in ids:
                    ids[part] = f"{ids[figure]}.{number}"
                    self._figures.append(part)
        self._ids = ids
        self._places = {figure: place for place, figure in enumerate(self._figures)}

    def __iter__(self) -> Iterator[Figure]:
        return iter(self._figures)

    def index(self, figure: Figure) -> int:
        return self._places[figure]

    def id(self, figure: Figure) -> str:
        return self._ids[figure]
