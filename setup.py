"""Compile each kernel in ext/ to a module of gensim_labels._ext. The rest is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("ext")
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

extensions = [
    Extension(
        f"gensim_labels._ext.{source.stem}",
        [source.as_posix()],
        include_dirs=[str(SOURCES)],
        depends=[header.as_posix() for header in sorted(SOURCES.glob("*.h"))],
        extra_compile_args=FLAGS,
    )
    for source in sorted(SOURCES.glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        include_path=[str(SOURCES)],
        compiler_directives=DIRECTIVES,
        # Elsewhere a new process would run this file again.
        nthreads=JOBS if sys.platform == "linux" else 0,
    ),
    options={"build_ext": {"parallel": JOBS}},
)
