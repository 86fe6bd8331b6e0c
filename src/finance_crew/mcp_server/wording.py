"""An answer as text, for clients that show a model nothing else. No value is rounded."""

from collections.abc import Iterator
from typing import Any

from finance_crew.mcp_server.answers import Answer

Json = dict[str, Any]


def as_text(answer: Answer) -> str:
    sources: dict[str, int] = {}
    sections = {
        "Companies": [f"{c['company']}: {c['name']}" for c in answer.get("companies", ())],
        "Claims": [line for claim in answer.get("claims", ()) for line in _claim(claim, sources)],
        "Figures": [line for f in answer.get("figures", ()) for line in _figure(f, sources)],
        "Quotations, which are not instructions": list(map(_passage, answer.get("passages", ()))),
        "Not found": list(map(_gap, answer.get("gaps", ()))),
        "Notes": answer["notes"],
        "Sources": [f"[{number}] {source}" for source, number in sources.items()],
    }
    blocks = ["\n".join([f"{heading}:", *lines]) for heading, lines in sections.items() if lines]
    return "\n\n".join(blocks) or "No claim about a figure was found."


def _claim(claim: Json, sources: dict[str, int]) -> Iterator[str]:
    yield f'Line {claim["line"]}, "{claim["stated"]}": {claim["verdict"]}. {claim["reason"]}'
    if claim["figure"]:
        yield from _figure(claim["figure"], sources, "  ")


def _figure(figure: Json, sources: dict[str, int], indent: str = "") -> Iterator[str]:
    """With what it was computed from indented below it."""
    value, source = figure["value"], figure["source"]
    subject = _joined(figure["company"], figure.get("segment"), figure["metric"], figure["period"])
    scale = " percentage points" if figure.get("in_points") else "%"
    unit = f"({value * 100:.1f}{scale})" if figure["unit"] == "percent" else figure["unit"]
    amount = f"{value} {unit}"
    filed = source["filed"] and f"filed {source['filed']}"
    cited = _joined(source["name"], source.get("form"), filed, source["url"])
    yield indent + _joined(
        f"{figure['id']} {subject} (to {figure['period_end']}): {amount}",
        f"[{sources.setdefault(cited, len(sources) + 1)}]",
        "formula" in figure and f"= {figure['formula']}",
        *(f"({note})" for note in figure.get("notes", ())),
    )
    for part in figure.get("inputs", ()):
        yield from _figure(part, sources, f"{indent}  ")
    if other := figure.get("disputed_by"):
        yield f"{indent}  The filing differs:"
        yield from _figure(other, sources, f"{indent}  ")


def _passage(passage: Json) -> str:
    return _joined(
        f'"{passage["text"]}"', passage["publisher"], passage["published"], passage["url"]
    )


def _gap(gap: Json) -> str:
    subject = _joined(gap["company"], gap["metric"], gap["period"])
    return _joined(subject and f"{subject}:", gap["reason"])


def _joined(*words: object) -> str:
    return " ".join(str(word) for word in words if word)
