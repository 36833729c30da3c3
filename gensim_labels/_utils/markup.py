"""Pieces of HTML for notebook displays. Every text that goes in is escaped here."""

from collections.abc import Mapping
from html import escape


class Markup(str):
    """HTML that is safe to show. Any other string counts as plain text."""


def element(tag: str, *content: object, attributes: str = "") -> Markup:
    """Return an element around `content`. `tag` and `attributes` must be the package's own."""
    inner = "".join(x if isinstance(x, Markup) else escape(str(x)) for x in content)
    return Markup(f"<{tag} {attributes}".rstrip() + f">{inner}</{tag}>")


def muted(text: str) -> Markup:
    """Return text that stands back, in a light theme or a dark one."""
    return element("span", text, attributes='style="opacity:0.65"')


def fact_table(facts: Mapping[str, object]) -> Markup:
    """Return a table with a row for each fact that is not empty."""
    style = 'style="text-align:left;vertical-align:top"'
    rows = [
        element("tr", element("th", name, attributes=style), element("td", fact, attributes=style))
        for name, fact in facts.items()
        if fact
    ]
    return element("table", *rows)


def card(title: str, subtitle: str, *content: object) -> str:
    """Return a whole display, with a heading."""
    heading = element("div", element("strong", title), " ", muted(subtitle))
    # Without these classes, Jupyter reads the text between two dollar signs as a formula.
    return str(
        element("div", heading, *content, attributes='class="tex2jax_ignore mathjax_ignore"')
    )
