"""The page's static files."""

from functools import cache
from importlib.resources import files

MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
# No inline code, no other site, and no text that is parsed as markup.
POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


@cache
def static_files() -> dict[str, str]:
    """Return each file's text by its name."""
    entries = files("gensim_labels._page").joinpath("static").iterdir()
    return {
        entry.name: entry.read_text("utf-8")
        for entry in entries
        if entry.name.rpartition(".")[2] in MEDIA_TYPES
    }
