"""Execute the notebooks on a small sample, leaving them as they are.

Needs the `notebooks` extra. They use MeSH if GENSIM_LABELS_DATA is set, and else the demo data.
"""

import argparse
import os
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

QUICK_CELL_TIMEOUT = 600  # seconds


def execute(path: Path, folder: str, timeout: int | None) -> nbformat.NotebookNode:
    return NotebookClient(
        nbformat.read(path, as_version=4),
        kernel_name="python3",
        timeout=timeout,
        startup_timeout=300,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": folder}},
    ).execute()


def save(notebook: nbformat.NotebookNode, path: Path) -> None:
    """Write a notebook, without the kernel's temporary file names that warnings cite."""
    text = re.sub(
        r'(?<![^\s"])[^\s"]*ipykernel_\d+[^\s"]*\.py', "<cell>", nbformat.writes(notebook)
    )
    path.write_text(text + "\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = sorted(Path(__file__).parent.glob("*.ipynb"))
    parser.add_argument("notebooks", nargs="*", type=Path, default=everything, help="default: all")
    parser.add_argument(
        "--full",
        action="store_true",
        help="use all the data, work in the current folder, and save the outputs in the notebooks",
    )
    args = parser.parse_args()
    if data := os.environ.get("GENSIM_LABELS_DATA"):
        os.environ["GENSIM_LABELS_DATA"] = str(Path(data).resolve())
    os.environ["GENSIM_LABELS_QUICK"] = "" if args.full else "1"
    os.environ.pop("MPLBACKEND", None)  # or the kernel would not render the pictures

    failures = 0
    for path in args.notebooks:
        started = time.perf_counter()
        try:
            if args.full:
                save(execute(path, ".", None), path)
            else:
                with TemporaryDirectory() as folder:
                    execute(path, folder, QUICK_CELL_TIMEOUT)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            failures += 1
            print(f"{path.name} failed:\n{error}", file=sys.stderr)
        else:
            print(f"{path.name} ran in {time.perf_counter() - started:.0f} s", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
