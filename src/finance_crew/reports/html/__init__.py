"""A report as one self-contained page, in which every number opens its own provenance."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from finance_crew.finance.display import brief, capitalized, show, standing, title
from finance_crew.finance.figures import Figure
from finance_crew.finance.periods import period_label
from finance_crew.reports.calculation import READABLE, Calculation, Lineage
from finance_crew.reports.charts import MAX_IN_SECTION, choose_charts
from finance_crew.reports.content import Cited, Content, Prose, safe_text, safe_url
from finance_crew.reports.footnotes import Sources, describe, unguarded
from finance_crew.reports.tables import Table

if TYPE_CHECKING:
    from finance_crew.evidence import Passage

FOLDER = Path(__file__).parent
#: Paper cannot scroll, so a table with more columns of values is printed in parts.
PAPER_COLUMNS = 6
_FLAG = re.compile(r"(?<![\w-])--[a-z-]+")
#: The address at which a figure or a passage is shown in its document, if there is one.
OriginalOf = Callable[["Figure | Passage"], str | None]


def as_html(content: Content) -> str:
    """Fill the templates in this folder. They escape every value, and the page loads nothing."""
    rendering = Rendering(content)
    style, script = (Markup((FOLDER / name).read_text("utf-8")) for name in ("page.css", "page.js"))
    return rendering.templates.get_template("file.html").render(
        body=rendering.body(),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def environment(*folders: Path, flags: Mapping[str, str] = {}) -> Environment:
    """Templates that escape every value, and print no key and no control character.

    `flags` has what to call a flag in a message, for a reader who has no command line.
    """
    clean = cache(safe_text)
    templates = Environment(
        loader=FileSystemLoader([*folders, FOLDER]),
        bytecode_cache=_COMPILED,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: clean(value) if type(value) is str else value,
    )
    templates.filters |= {
        "brief": brief,
        "period": period_label,
        "show": show,
        "standing": standing,
        "subject": lambda figure: capitalized(title(figure)),
        "exact": lambda figure: f"{figure.value:,f}",
        "unguarded": unguarded,
        "arithmetic": _arithmetic,
        "documents": _documents,
        "link": safe_url,
        "message": partial(_message, flags=flags),
        "sentence": lambda text: text[:1].upper() + text[1:],
    }
    templates.tests["figure"] = lambda cell: isinstance(cell, Figure)
    return templates


class Rendering:
    """A report's parts as HTML. A page that shows any of them also needs `traces()`, once.

    `prefix` starts the ids of its traces, so that one page can hold several reports. `links` has
    an address for any row of a table, by the row's heading. `flags` is for `environment`.
    """

    def __init__(
        self,
        content: Content,
        prefix: str = "f",
        original_of: OriginalOf = lambda cited: None,
        links: Mapping[str, str] = {},
        flags: Mapping[str, str] = {},
    ) -> None:
        self.content = content
        lineage = Lineage(content)
        self.templates = environment(flags=flags)
        self.templates.filters["anchor"] = lambda figure: f"{prefix}{lineage.index(figure)}"
        self.templates.globals |= {
            "content": content,
            "lineage": lineage,
            "original_of": original_of,
            "links": links,
            "prose": prose_html,
            "PAPER_COLUMNS": PAPER_COLUMNS,
        }

    def body(self) -> Markup:
        """All that stands below the report's title."""
        return Markup(self._page)

    def answer(self) -> Markup:
        """The answer alone, for a page that lays out the rest in its own way."""
        cite = self._macros("numbers.html").cite
        return prose_html(self.content.answer, self.content.sources, cite)

    def number(self, figure: Figure, text: str | None = None) -> Markup:
        """One of the content's figures, or an input of one, as a link to its trace."""
        return Markup(self._macros("numbers.html").number(figure, text or show(figure, short=True)))

    def table(self, table: Table) -> Markup:
        return Markup(self._page.grid(table, "scroll"))

    def traces(self) -> Markup:
        """Where each number comes from. They are hidden until their number is selected."""
        return Markup(self._macros("numbers.html").traces())

    @cached_property
    def _page(self) -> Any:
        content = self.content
        parts = {
            "charts": [] if content.sections else choose_charts(content),
            "sections": [(each, choose_charts(each, MAX_IN_SECTION)) for each in content.sections],
        }
        return self.templates.get_template("page.html").make_module(parts)

    def _macros(self, name: str) -> Any:
        return self.templates.get_template(name).module


class _Compiled(BytecodeCache):
    """Each report has an environment of its own, and compiling takes longer than filling."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def prose_html(prose: Prose, sources: Sources, cite: Callable[[Cited], str]) -> Markup:
    """A model's Markdown as HTML, with no tag or image of its own and links only to sources."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    evidence = {safe_url(url) for _, _, url in sources.listed()}

    # Slots are filled with markup, so no attribute may hold the model's text.
    def anchor(_: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
        address = safe_url(str(tokens[index].attrs["href"]))
        return f'<a href="{escape(address)}">' if address and address in evidence else "<a>"

    def fence(_: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
        return f"<pre>{escape(tokens[index].content)}</pre>"

    parser.add_render_rule("link_open", anchor)
    parser.add_render_rule("fence", fence)
    return Markup(
        prose.fill(parser.render(safe_text(prose.markdown)), lambda each: str(cite(each)))
    )


def _message(text: str, flags: Mapping[str, str]) -> Markup:
    """One of our own messages, which set off code with backticks. A whole command is kept."""

    def reworded(words: str) -> str:
        return _FLAG.sub(lambda flag: flags.get(flag[0], flag[0]), words)

    def as_code(code: str) -> Markup:
        if code.startswith("--") and reworded(code) != code:
            return escape(reworded(code))
        return Markup("<code>{}</code>").format(code)

    parts = re.split(r"`([^`]*)`", safe_text(text))
    return Markup().join(as_code(p) if n % 2 else reworded(p) for n, p in enumerate(parts))


def _arithmetic(figure: Figure) -> str | None:
    """A figure's calculation with its inputs' values: `$93,736M ÷ $391,035M`."""
    calculation, inputs = Calculation.of(figure), [show(part, short=True) for part in figure.inputs]
    return calculation.format(inputs, READABLE) if calculation else None


def _documents(figure: Figure) -> Iterable[tuple[str, str]]:
    """The address and description of each document behind a figure."""
    reported = (part for part in figure.lineage() if not part.inputs and part.source.url)
    return {part.source.url: describe(part.company, part.source) for part in reported}.items()
