"""robots.txt as RFC 9309 defines it. Python's own parser knows no wildcard or longest match."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from urllib.parse import unquote


class Robots:
    """The rules that one site gives one agent."""

    def __init__(self, text: str, agent: str) -> None:
        groups = _groups(text)
        self._rules = groups[agent] if agent in groups else groups["*"]

    def allows(self, path: str) -> bool:
        """The longest rule that matches decides, and `Allow` wins a tie."""
        path = unquote(path)
        matching = ((len(rule), allow) for rule, allow in self._rules if _matches(rule, path))
        return max(matching, default=(0, True))[1]


def _groups(text: str) -> defaultdict[str, list[tuple[str, bool]]]:
    groups: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
    agents: list[str] = []
    in_rules = False
    for line in text.removeprefix("\ufeff").splitlines():
        key, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        if key.lower() == "user-agent":
            agents = [*([] if in_rules else agents), value.lower().partition("/")[0]]
            groups.setdefault(agents[-1], [])
            in_rules = False
        elif key.lower() in ("allow", "disallow"):
            in_rules = True
            for agent in agents if value else ():
                groups[agent].append((unquote(value), key.lower() == "allow"))
    return groups


def _matches(rule: str, path: str) -> bool:
    # fnmatch, because a regular expression made from a site's wildcards could run for hours.
    pattern = re.sub(r"([?\[])", r"[\1]", rule)
    return fnmatchcase(path, pattern[:-1] if pattern.endswith("$") else f"{pattern}*")
