"""The manual's examples run, and its links lead somewhere."""

import re
import sys
from contextlib import chdir
from pathlib import Path
from textwrap import dedent
from types import ModuleType
from urllib.parse import unquote

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(
    r"(?P<skip><!-- not run -->\s*?\n)?^(?P<fence> *```+)(?P<language>\w*)[^\n]*\n"
    r"(?P<code>.*?)^(?P=fence)",
    re.MULTILINE | re.DOTALL,
)


def examples(page):
    """Compile each Python block with the page's own line numbers, and say whether to run it."""
    text = page.read_text(encoding="utf-8")
    for block in FENCE.finditer(text):
        if block["language"] == "python":
            padding = "\n" * text.count("\n", 0, block.start("code"))
            yield compile(padding + dedent(block["code"]), page, "exec"), not block["skip"]


def run_examples(page):
    # A real module, so that a class or function which an example defines can be found by name.
    module = sys.modules["example"] = ModuleType("example")
    try:
        for code, runs in examples(page):
            if runs:
                exec(code, vars(module))
    finally:
        del sys.modules["example"]
        plt.close("all")


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ +(.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", text.strip().lower()).replace(" ", "-") for text in headings}


def broken_links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    links = re.findall(r"\]\(([^)\s]+)", text) + re.findall(r'(?:src|href)="([^"]+)"', text)
    return [link for link in links if not re.match(r"\w+:", link) and not resolves(page, link)]


def resolves(page, link):
    name, _, anchor = unquote(link).partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")  # the examples' data is tiny
@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_examples_run(page, tmp_path):
    with chdir(tmp_path):
        run_examples(page)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_faulty_page_is_caught(tmp_path):
    page = tmp_path / "page.md"
    skipped = "<!-- not run -->\n```python\n{}\n```\n"
    page.write_text(skipped.format("missing()") + "```python\nx = 0\n```\n```python\n1 / x\n```\n")
    with pytest.raises(ZeroDivisionError):
        run_examples(page)
    page.write_text(skipped.format("def"))
    with pytest.raises(SyntaxError):
        run_examples(page)
    page.write_text("# A `b`\n[1](#a-b) [2](page.md#c) ![3](gone.png) [4](https://example.org)")
    assert broken_links(page) == ["page.md#c", "gone.png"]
