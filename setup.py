"""Compile each kernel in ext/ to a module of gensim_labels._ext. The rest is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("ext")
BUILD = Path("build")
JOBS = min(os.cpu_count() or 1, 8)
# No -march flag: simd.h picks AVX2 at run time, so one wheel serves every processor.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
}
HEADERS = sorted(SOURCES.glob("*.h"))


def extension(kernel: Path) -> Extension:
    return Extension(
        f"gensim_labels._ext.{kernel.stem}",
        [source_of(kernel).as_posix()],
        include_dirs=[str(SOURCES)],
        depends=[header.as_posix() for header in HEADERS],
        extra_compile_args=FLAGS,
    )


def source_of(kernel: Path) -> Path:
    """Return the C of an earlier build, if it is current, so that nothing is compiled again.

    Cython would make it anew, because pip installs a fresh Cython for each build.
    """
    translated = BUILD / kernel.with_suffix(".c")
    inputs = [kernel, *HEADERS, *SOURCES.glob("*.px[di]"), Path(__file__)]
    changed = max(path.stat().st_mtime for path in inputs)
    is_current = translated.exists() and translated.stat().st_mtime > changed
    return translated if is_current else kernel


setup(
    ext_modules=cythonize(
        [extension(kernel) for kernel in sorted(SOURCES.glob("*.pyx"))],
        build_dir=str(BUILD),
        include_path=[str(SOURCES)],
        compiler_directives=DIRECTIVES,
        # Elsewhere a new process would run this file again.
        nthreads=JOBS if sys.platform == "linux" else 0,
    ),
    options={"build_ext": {"parallel": JOBS}},
)
