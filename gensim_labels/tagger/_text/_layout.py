"""Take the markup and the line-end hyphens out of a text. Every other character keeps its place."""

import re

_TAG = r"[a-z][a-zA-Z0-9:-]*+|[A-Z][A-Z0-9]*+"
_ATTRIBUTE = r"""\s++[\w:.-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++)"""
_BARE_BEFORE_QUOTED = r"""(?:\s++[a-z-]++(?!=))++(?=\s++[\w:.-]++=["'])"""
# Some attribute must have a value, so that "a<b and c>d" stays. So does "Bank <Finance>".
_MARKUP = re.compile(
    r"<!--(?:[^<-]++|-(?!->)|<(?!!--))*+-->|<[!?][A-Za-z][^<>]*+>"
    r"|<(?P<code>script|style)\b(?:[^<]++|<(?!/?(?P=code)\b))*+</(?P=code)>"
    rf"|</?(?P<tag>{_TAG})(?:(?:{_BARE_BEFORE_QUOTED})?(?:{_ATTRIBUTE})++[^<>]*+)?\s*+/?>"
)
# Feeds and exported abstracts often have their tags escaped.
_ESCAPED_MARKUP = re.compile(
    rf"&lt;/?(?P<tag>{_TAG})(?:\s++[\w:.-]++=(?:[^&]++|&(?![lg]t;))*+)?\s*+/?&gt;"
)
_CLOSING_TAG = re.compile(r"(?:<|&lt;)/([A-Z][A-Z0-9]*+)")
_SELDOM_CLOSED = ("BR", "DD", "DT", "HR", "LI", "P", "TD", "TH", "TR")
_MARKDOWN_TARGET = re.compile(r"\]\([^\s()/.]*+[/.][^\s()]*+\)")
_INLINE_TAGS = {
    "a", "abbr", "b", "bold", "cite", "code", "em", "font", "i", "inf", "italic", "mark", "sc",
    "small", "span", "strong", "sub", "sup", "tt", "u",
}  # fmt: skip
# "Kinder-⏎und Jugendarbeit" has two words.
_LINE_END_HYPHEN = re.compile(
    r"[-‐\u00ad](?<=[^\W\d_]{2}.)[ \t]*+\r?\n[ \t]*+"
    r"(?=([^\W\d_]))(?!(?:and|or|und|oder|bzw|ja|tai|och|eller|og|en|of)\s)"
)
# These words follow a true hyphen far more often than they end a longer word.
_SECOND_HALF = re.compile(
    r"(?:associated|based|binding|containing|deficient|dependent|derived|driven|free|induced|like"
    r"|linked|mediated|negative|oriented|positive|related|resistant|rich|specific|treated)\b"
)
_SOFT_HYPHEN = "\u00ad"  # the scanner reads on over it


def without_layout(text: str) -> str:
    if "<" in text:
        text = _without_markup(text, _MARKUP)
    if "&" in text:
        text = _without_markup(text, _ESCAPED_MARKUP)
    if "]" in text:
        text = _MARKDOWN_TARGET.sub(lambda target: " " * len(target[0]), text)
    if "\n" in text:
        text = _LINE_END_HYPHEN.sub(_joined, text)
    return text


def _without_markup(text: str, pattern: re.Pattern[str]) -> str:
    """A word in capitals that nothing closes is no tag, but a name: "<IBM> rose"."""
    closed = {*_CLOSING_TAG.findall(text), *_SELDOM_CLOSED}

    def replacement(markup: re.Match[str]) -> str:
        tag = markup["tag"] or ""
        is_bare = markup[0] in (f"<{tag}>", f"&lt;{tag}&gt;")
        return markup[0] if is_bare and tag.isupper() and tag not in closed else _blanked(markup)

    return pattern.sub(replacement, text)


def _blanked(markup: re.Match[str]) -> str:
    """A tag that is not inline, such as <p> or <td>, ends a sentence."""
    tag = (markup["tag"] or "").lower().rpartition(":")[2]
    return ("" if tag in _INLINE_TAGS else "\n\n").ljust(len(markup[0]))


def _joined(gap: re.Match[str]) -> str:
    """A capital after a hard hyphen begins a word of its own, as in "Anglo-⏎Saxon"."""
    hyphen = gap[0][0]
    begins_word = gap[1].isupper() or _SECOND_HALF.match(gap.string, gap.end())
    return (hyphen if begins_word else "").ljust(len(gap[0]), _SOFT_HYPHEN)
