"""A model's Markdown as HTML: no tag or image of its own, and no link but to the evidence."""

from collections.abc import Callable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from finance_crew.reports.content import Cited, Prose
from finance_crew.reports.footnotes import Sources
from finance_crew.reports.outside import cleaned, link


def prose_html(prose: Prose, sources: Sources, cite: Callable[[Cited], str]) -> Markup:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    evidence = {link(url) for _, _, url in sources.listed()}

    # Slots are filled with markup, so no attribute may hold the model's text.
    def anchor(_: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
        address = link(str(tokens[index].attrs["href"]))
        return f'<a href="{escape(address)}">' if address and address in evidence else "<a>"

    def fence(_: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
        return f"<pre>{escape(tokens[index].content)}</pre>"

    parser.add_render_rule("link_open", anchor)
    parser.add_render_rule("fence", fence)
    return Markup(prose.fill(parser.render(cleaned(prose.markdown)), lambda each: str(cite(each))))
