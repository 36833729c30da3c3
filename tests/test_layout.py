"""Packages use one another only through names without an underscore, and no import is circular."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import gensim_labels

ROOT = Path(gensim_labels.__file__).parent
SOURCES = {path.relative_to(ROOT): path.read_text("utf-8") for path in ROOT.rglob("*.py")}


@cache
def nodes(text):
    return list(ast.walk(ast.parse(text)))


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def imported_names(tree):
    """Yield the parts after `gensim_labels` of each name that a module imports."""
    for node in tree:
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("gensim_labels"):
            yield from ([*node.module.split(".")[1:], alias.name] for alias in node.names)


def defined_names(tree):
    for node in tree:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
            yield node.attr  # its own, or inherited


def trespasses(sources):
    trees = {path: nodes(text) for path, text in sources.items()}
    own = defaultdict(set)
    for path, tree in trees.items():
        own[path.parts[0]].update(defined_names(tree))
    ours = set().union(*own.values())
    for path, tree in trees.items():
        package = path.parts[0]
        for parts in imported_names(tree):
            if parts[0] != package and any(map(is_private, parts[1:])):
                yield f"{path.as_posix()}: {'.'.join(parts)}"
        for node in tree:
            name = node.attr if isinstance(node, ast.Attribute) else ""
            if is_private(name) and name in ours and name not in own[package]:
                yield f"{path.as_posix()}: {ast.unparse(node)}"


def import_order(sources):
    """Sort the modules. A package's front page only gathers names, so it is left out."""
    modules = {path.with_suffix("").parts: text for path, text in sources.items()}
    graph = {
        module: {
            found
            for parts in imported_names(nodes(text))
            for found in (tuple(parts), tuple(parts[:-1]))
            if found in modules
        }
        for module, text in modules.items()
    }
    return list(TopologicalSorter(graph).static_order())


@pytest.mark.slow
def test_no_package_reaches_into_another():
    assert sorted(trespasses(SOURCES)) == []


@pytest.mark.slow
def test_no_import_is_circular():
    assert len(import_order(SOURCES)) == len(SOURCES)


def test_a_faulty_layout_is_caught():
    sources = {
        Path("a/_x.py"): "from gensim_labels.b._y import f\nf()._secret",
        Path("b/_y.py"): "from gensim_labels.a import _x\nclass B:\n    _secret = 1",
    }
    assert list(trespasses(sources)) == ["a/_x.py: b._y.f", "a/_x.py: f()._secret", "b/_y.py: a._x"]
    with pytest.raises(CycleError):
        import_order(sources)
