"""A checkout without kernels borrows the installed ones, and importing the package is light."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gensim_labels._ext import label2vec_kernels

KERNELS = Path(label2vec_kernels.__file__).parent
USE_A_KERNEL = "from gensim_labels._ext import label2vec_kernels as k; print(k.__file__)"


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


@pytest.fixture
def checkout(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(KERNELS, tmp_path / "gensim_labels" / "_ext", ignore=compiled)
    (tmp_path / "gensim_labels" / "__init__.py").touch()
    return tmp_path


def beside_the_installed_package(checkout):
    environment = {**os.environ, "PYTHONPATH": f"{checkout}{os.pathsep}{KERNELS.parents[1]}"}
    return python("-c", USE_A_KERNEL, cwd=checkout, env=environment)


@pytest.mark.slow
def test_a_checkout_uses_the_installed_kernels(checkout):
    assert beside_the_installed_package(checkout).stdout.strip() == label2vec_kernels.__file__


def test_kernels_with_other_signatures_are_refused(checkout):
    (checkout / "gensim_labels" / "_ext" / "label2vec_kernels.pyi").write_text("def new(): ...")
    assert "do not match" in beside_the_installed_package(checkout).stderr


def test_without_any_kernels_the_error_says_how_to_build_them(checkout):
    result = python("-S", "-E", "-c", USE_A_KERNEL, cwd=checkout)
    assert "none are installed. Run `pip install .`" in result.stderr


@pytest.mark.slow
def test_the_models_import_no_heavy_library_beyond_gensims():
    code = (
        "import sys, gensim; before = set(sys.modules)\n"
        "from gensim_labels import *\n"
        "print(*(set(sys.modules) - before))"
    )
    added = set(python("-c", code, check=True).stdout.split())
    assert "gensim_labels.tagger" in added
    assert not added & {"dask", "matplotlib", "networkx", "pandas", "pyarrow", "sklearn"}
