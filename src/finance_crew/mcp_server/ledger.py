"""Ids for figures that hold from one call to the next."""

import threading
from itertools import count

from finance_crew.evidence.ledger import Ledger
from finance_crew.finance.figures import Figure

MAX_FIGURES = 10_000


class RecentLedger(Ledger):
    """Keeps the figures given most recently. An id that is forgotten is never given again."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: dict[Figure, str] = {}
        self._numbers = count(1)
        self._changing = threading.Lock()

    def add_figure(self, figure: Figure) -> str:
        with self._changing:
            id = self._recent.pop(figure, None) or f"E{next(self._numbers)}"
            self._recent[figure] = id
            if len(self._recent) > MAX_FIGURES:
                del self._recent[next(iter(self._recent))]
            return id

    @property
    def figures(self) -> dict[str, Figure]:
        with self._changing:
            return {id: figure for figure, id in self._recent.items()}
