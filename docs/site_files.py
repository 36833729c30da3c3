"""A MkDocs hook that lays the site out like the repository, so that one link works in both."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PATTERNS = [
    "README.md",
    "CHANGELOG.md",
    "LICENSE",
    "data_scripts/README.md",
    "docs/**/*.md",
    "docs/images/*",
    "docs/site.css",
    "notebooks/*.ipynb",
]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Keep the theme's files, and add ours under their paths in the repository."""
    site = Files(file for file in files if file.src_dir != config.docs_dir)
    for pattern in PATTERNS:
        for path in sorted(ROOT.glob(pattern)):
            name = path.relative_to(ROOT).as_posix()
            site.append(File(name, str(ROOT), config.site_dir, config.use_directory_urls))
    return site


def on_page_content(html: str, **_: object) -> str:
    """Leave the defaults to the signature, as mkdocstrings guesses some of them wrongly.

    It takes the first of several choices, and for "alpha, min_alpha" gives both the first one's.
    """
    return re.sub(r",\s*default:\s*<code>.*?</code>\s*", "", html, flags=re.DOTALL)
