"""The kernels' tests pass without AVX2 too, and the setting that turns it off reaches them all."""

import os
import re
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

from gensim_labels._ext import search

TESTS = Path(__file__).parent
KERNEL_TESTS = [*TESTS.glob("*/test_*kernels.py"), TESTS / "test_search.py"]
IS_PORTABLE_RUN = os.environ.get("GENSIM_LABELS_SIMD") == "0"


def paths_in_use():
    """Tell, for each module with an AVX2 path, whether it took that."""
    sources = (TESTS.parent / "ext").glob("*.pyx")
    names = [x.stem for x in sources if re.search(r"\bsimd\b", x.read_text(encoding="utf-8"))]
    return {name: import_module(f"gensim_labels._ext.{name}").USES_AVX2 for name in names}


def test_every_kernel_takes_the_same_path():
    paths = set(paths_in_use().values())
    assert paths == {False} if IS_PORTABLE_RUN else len(paths) == 1


@pytest.mark.slow
def test_the_portable_path_passes_too():
    if IS_PORTABLE_RUN or not any(paths_in_use().values()):
        pytest.skip("this run is on the portable path already")
    switch = f"{__file__}::{test_every_kernel_takes_the_same_path.__name__}"
    command = [sys.executable, "-P", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(
        [*command, switch, *KERNEL_TESTS],
        env={**os.environ, "GENSIM_LABELS_SIMD": "0"},
        cwd=TESTS.parent,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


SEARCH = """
import zlib
import numpy as np
from gensim_labels._ext import search
from gensim_labels._utils.quantized import MIN_PACKED_ROWS, Quantized
vectors = np.random.default_rng(0).standard_normal((MIN_PACKED_ROWS, 256), np.float32)
queries, rows = Quantized.queries(vectors[:115]), Quantized.of(vectors)
found = [queries.top(table, 20, spare=x) for table in (rows, rows.compact()) for x in (None, 0)]
print(search.USES_AVX512, [zlib.crc32(x.columns.tobytes() + x.weights.tobytes()) for x in found])
"""


@cache
def searched(path):
    """Return whether the search used AVX-512 under this setting, and checksums of what it found."""
    environment = {**os.environ, "GENSIM_LABELS_SIMD": path}
    command = [sys.executable, "-P", "-c", SEARCH]
    return subprocess.check_output(command, env=environment, text=True).split(maxsplit=1)


@pytest.mark.slow
@pytest.mark.skipif(not search.USES_AVX2, reason="AVX2 is missing, or turned off")
def test_the_search_gives_the_same_bits_with_avx2():
    assert searched("avx2") == ["False", searched("0")[1]]


@pytest.mark.skipif(not search.USES_AVX512, reason="AVX-512 VNNI is missing, or turned off")
def test_the_search_gives_the_same_bits_with_avx512():
    assert searched("") == ["True", searched("0")[1]]
