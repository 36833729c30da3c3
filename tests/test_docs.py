"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import sys
from contextlib import chdir
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from types import ModuleType
from urllib.parse import unquote

import example_files
import matplotlib.pyplot as plt
import pytest
from library_files import read_marc

from gensim_labels import read_corpus
from gensim_labels.cli._main import _parser, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CATALOGUE = ROOT / "docs/catalogue.md"
FENCE = re.compile(
    r"(?P<skip><!-- not run -->\s*?\n)?^(?P<fence> *```+)(?P<language>\w*)[^\n]*\n"
    r"(?P<code>.*?)^(?P=fence)",
    re.MULTILINE | re.DOTALL,
)
SLOW = {"audit.md", "command.md", "plots.md", "records.md", "review.md", "sklearn.md"}
FILE_NAME = re.compile(r"\.(model|xlsx|csv|tsv|jsonl|xml|ttl|obo|mrc|pdf)(\.gz)?$|^theses$")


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


def commands(page, program):
    """Yield the arguments of each call of `program` in the page's shell blocks."""
    for block in FENCE.finditer(page.read_text(encoding="utf-8")):
        if block["language"] in ("sh", "bash"):
            for line in re.split(r"\n|&&", block["code"].replace("\\\n", " ")):
                words = shlex.split(line, comments=True)
                if words[:1] == [program]:
                    yield words[1:]


def run_commands(page):
    for arguments in commands(page, "gensim-labels"):
        # These take minutes, never end or download. They have checks of their own.
        if arguments[0] in ("demo", "serve") or "--encoder" in arguments:
            _parser().parse_args(arguments)
            continue
        for before, argument in pairwise(arguments):
            path = Path(argument.replace("*", "1"))
            if before in ("-o", "--changes") or not FILE_NAME.search(argument):
                continue
            if not path.exists():
                is_vocabulary = before in ("-t", "--taxonomy") or path.stem == "labels"
                example_files.provide(path, is_vocabulary=is_vocabulary)
            if path.suffix == ".xlsx":
                example_files.accept_first_suggestion(path)
        assert main(arguments) == 0, shlex.join(arguments)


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


def pages_with(find):
    pages = [page for page in PAGES if any(find(page))]
    assert pages
    cases = [pytest.param(x, marks=pytest.mark.slow) if x.name in SLOW else x for x in pages]
    return pytest.mark.parametrize("page", cases, ids=page_name)


@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")  # the examples' data is tiny
@pages_with(lambda page: (runs for _, runs in examples(page)))
def test_examples_run(page, tmp_path, request):
    text = page.read_text(encoding="utf-8")
    if "load_phenotypes()" in text:  # training on all of it would take a minute
        request.getfixturevalue("use_excerpt")(re.findall(r'"([\w ]+)"', text))
    with chdir(tmp_path):
        run_examples(page)


def test_the_catalogue_page_ends_with_reviewed_subjects_in_marc(tmp_path):
    with chdir(tmp_path):
        run_commands(CATALOGUE)
        before, after = read_marc("new.mrc"), read_marc("indexed.mrc")
        automatic = [set(x.labels) for x in read_corpus("automatic.mrc")]
    right = [x.labels for x in example_files.documents(Path("new.mrc"))]
    assert after[2:] == before[2:]
    for number in 0, 1:  # each reviewer accepted the best suggestion for one thesis
        *own, heading, provenance = after[number]
        name, uri = re.fullmatch(r"650 _7 \$8 1.p \$a (.*) \$0 (.*) \$2 local", heading).groups()
        assert (own, provenance[:22]) == (before[number], "883 1_ $8 1\\p $a gensi")
        assert name in right[number] and uri in automatic[number]


@pages_with(lambda page: () if page == CATALOGUE else commands(page, "gensim-labels"))
def test_commands_run(page, tmp_path):
    with chdir(tmp_path):
        run_commands(page)


@pages_with(lambda page: commands(page, "python"))
def test_scripts_exist_and_have_the_options_shown(page):
    for script, *arguments in commands(page, "python"):
        if script.endswith(".py"):
            source = (ROOT / script).read_text(encoding="utf-8")
            shared = "".join(x.read_text("utf-8") for x in (ROOT / script).parent.glob("_*.py"))
            options = [x.partition("=")[0] for x in arguments if x.startswith("--")]
            assert [x for x in options if f'"{x}"' not in source + shared] == [], script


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
    page.write_text("```sh\ngensim-labels similar mesh.model \\\n  Asthmma  # mistyped\n```\n")
    with chdir(tmp_path), pytest.raises(AssertionError, match=r"similar mesh\.model Asthmma"):
        run_commands(page)
    page.write_text("# A `b`\n[1](#a-b) [2](page.md#c) ![3](gone.png) [4](https://example.org)")
    assert broken_links(page) == ["page.md#c", "gone.png"]
