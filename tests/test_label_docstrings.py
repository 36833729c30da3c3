"""The examples in the docstrings about labels, their vectors and their pictures run as written."""

import doctest
import importlib
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import gensim_labels

ROOT = Path(gensim_labels.__file__).parent
PATTERNS = [
    "label2vec/*",
    "taxonomy/*",
    "plots/*",
    "_base/model",
    "_base/queries",
    "evaluation/_vectors",
]
FILES = [path for pattern in PATTERNS for path in sorted(ROOT.glob(f"{pattern}.py"))]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in FILES
    if ">>>" in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_examples_run(name):
    results = doctest.testmod(importlib.import_module(f"gensim_labels.{name}"))
    plt.close("all")
    assert results.attempted
    assert not results.failed
