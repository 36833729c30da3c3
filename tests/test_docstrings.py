"""Every example in the package's docstrings runs as a reader would paste it.

An example starts in an empty folder, with the public names of `gensim_labels` and of its own
subpackage. In its output, "..." matches anything and runs of white space are alike.
"""

import ast
import doctest
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import gensim_labels

ROOT = Path(gensim_labels.__file__).parent
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SLOW = ("distributed.", "datasets.load_phenotypes", "plots._maps.label_map")
DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def docstrings(node, name):
    """Yield the name, text and line of each docstring in a module, class or function."""
    text = ast.get_docstring(node)
    if text:
        yield name, text, node.body[0].lineno - 1
    for child in node.body:
        if isinstance(child, DEFINITIONS):
            yield from docstrings(child, f"{name}.{child.name}")


def examples(path):
    source = path.read_text(encoding="utf-8")
    if ">>>" not in source:
        return
    module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for name, text, line in docstrings(ast.parse(source), module):
        if ">>>" in text:
            example = doctest.DocTestParser().get_doctest(text, {}, name, str(path), line)
            yield pytest.param(example, id=name, marks=[pytest.mark.slow] * name.startswith(SLOW))


def public_names(subpackage):
    modules = [gensim_labels]
    if subpackage != "__init__":
        modules.append(import_module(f"gensim_labels.{subpackage}"))
    return {name: getattr(x, name) for x in modules for name in getattr(x, "__all__", ())}


@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")  # the examples' data is tiny
@pytest.mark.parametrize(
    "example", [example for path in sorted(ROOT.rglob("*.py")) for example in examples(path)]
)
def test_example_runs(example, tmp_path):
    report = []
    example.globs = {"__name__": "__main__", **public_names(example.name.partition(".")[0])}
    with chdir(tmp_path):
        result = doctest.DocTestRunner(optionflags=FLAGS).run(example, out=report.append)
    plt.close("all")
    assert not result.failed, "".join(report)
