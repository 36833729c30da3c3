"""One rule for every file that a command writes.

Without --force, a file is replaced only by one of its own kind, and never if people's decisions
would go with it. An input is never replaced, except a model by its own next state.
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import gensim_labels
from gensim_labels._utils.files import PathLike, as_path
from gensim_labels.cli._messages import PROGRAM
from gensim_labels.errors import InputError, ModelFileError, collected_warnings

TAGS = "suggested labels"
REVIEW = "a review"
CHANGES = "a vocabulary's changes"
LABEL_RESULTS = "each label's results"
AUDIT = "an audit"
MENTIONS = "mentions"
_ANYTHING_ELSE = "something else"

# A table is known by its whole header. With a column of someone's own, it is no longer ours.
HEADERS = {
    TAGS: ["document", "rank", "label", "name", "score"],
    REVIEW: [
        *("document", "title", "name", "decision", "score", "automatic", "evidence", "add"),
        *("label", "text"),
    ],
    CHANGES: ["change", "label", "name", "detail", "training_documents"],
    LABEL_RESULTS: [
        *("label", "name", "training_documents", "support", "true_positives", "false_positives"),
        *("false_negatives", "precision", "recall", "F1", "threshold"),
    ],
    MENTIONS: ["document", "label", "name", "phrase", "start", "end", "score", "negated"],
    AUDIT: ["sheet", "question", "found", "shown", "not judged"],
}
_OPTIONAL_COLUMNS = ("notation", "existing")
_LONGEST_LINE = 1 << 26


def add_force(parser: argparse.ArgumentParser) -> None:
    help = "replace a file of another kind or with people's decisions, or retire most labels"
    parser.add_argument("--force", action="store_true", help=help)


def check(
    args: argparse.Namespace, output: PathLike, kind: str, inputs: Iterable[Any] = ()
) -> None:
    """Refuse, before the long work, an output that cannot be written or would destroy something.

    `kind` is one of the constants above, or the name of a model's class.
    """
    check_path(output, inputs)
    path = as_path(output)
    if args.force or not path.is_file() or not path.stat().st_size:
        return
    from gensim_labels.review import holds_decisions  # this import takes a second

    found = _model_kind(path)
    if found is None and holds_decisions(path):
        raise refusal(f"{output} holds people's decisions")
    found = found or _table_kind(path)
    if found != kind:
        raise refusal(f"{output} holds {_in_words(found)}, not {_in_words(kind)}")
    if kind in HEADERS and _was_edited(path):
        raise refusal(f"{output} has been edited, and may hold people's decisions")


def check_path(output: PathLike, inputs: Iterable[Any]) -> None:
    """Refuse a path that cannot be written, or is one of `inputs`."""
    path = as_path(output)
    if path.is_dir():
        raise InputError(f"Cannot write {output}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {output}: the folder {path.parent} does not exist")
    named = [as_path(one) for one in inputs if one]
    files = named + _files_read_with(named) if path.exists() else named
    if any(is_same_file(file, path) for file in files):
        raise InputError(f"Will not write over {output}, which is also an input")


def _files_read_with(inputs: Sequence[Path]) -> list[Path]:
    from gensim_labels.readers import files_read_with

    return [file for path in inputs for file in files_read_with(path)]


def check_model(
    args: argparse.Namespace, output: PathLike, kind: str, inputs: Sequence[Any] = ()
) -> None:
    """Do as `check`, and also protect the file that the model's examples would replace."""
    from gensim_labels._storage.examples import examples_path

    check(args, output, kind, inputs)
    beside = examples_path(output)
    if not beside.exists():
        return
    check_path(beside, inputs)
    if not args.force and not _has_its_examples(as_path(output)):
        raise refusal(
            f"Saving {output} would replace {beside}, which belongs to another model or cannot "
            "be read as its examples"
        )


def check_corrections(args: argparse.Namespace, output: PathLike, new: Any) -> None:
    """Refuse to replace a Tagger that has corrections which the `new` model, or None, lacks."""
    from gensim_labels._storage.saveable import UNOPENED

    if args.force or _model_kind(as_path(output)) != "Tagger":
        return
    from gensim_labels.tagger import corrections_lost

    try:
        old = gensim_labels.load(output, mmap="r", encoder=UNOPENED)
    except ModelFileError as error:
        raise refusal(str(error).removesuffix(".")) from error
    lost = corrections_lost(old, new)
    if lost:
        raise refusal(
            f"{output} has learned {lost:,} corrections that the new model lacks. "
            f"{PROGRAM} learn {output} would keep them"
        )


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """Tell whether two paths name one file, which need not exist yet."""
    first, second = as_path(first), as_path(second)
    if first.exists() and second.exists():
        return first.samefile(second)  # also where a file system ignores case
    return first.resolve() == second.resolve()


def _has_its_examples(model: Path) -> bool:
    from gensim_labels._storage.examples import read_model

    if _model_kind(model) != "Tagger":
        return False
    with suppress(ModelFileError), collected_warnings():
        return read_model(model, "r").state.get("examples") is not None
    return False


def refusal(reason: str) -> InputError:
    return InputError(f"{reason}. Choose another name, or replace it with --force.")


def _in_words(kind: str) -> str:
    return kind if kind in (*HEADERS, _ANYTHING_ELSE) else f"a saved {kind}"


def _model_kind(path: Path) -> str | None:
    from gensim_labels._storage.file import is_model_file, read_header

    if not is_model_file(path):
        return None
    try:
        return read_header(path)["kind"]
    except InputError:  # damaged, or from a later release
        return _ANYTHING_ELSE


def _table_kind(path: Path) -> str:
    from gensim_labels.readers import find_sheets

    headers = [_columns_of(path)]
    headers += [sheet.header for sheet in find_sheets(path, lambda row: bool(_kind_by(row)))]
    for header in headers:
        kind = _kind_by(header)
        if kind:
            return kind
    return _ANYTHING_ELSE


def _kind_by(header: Sequence[str]) -> str | None:
    names = [name.casefold() for name in header if name and name not in _OPTIONAL_COLUMNS]
    for kind, wanted in HEADERS.items():
        if names == [name.casefold() for name in wanted]:
            return kind
    return None


def _columns_of(path: Path) -> list[str]:
    """Return the columns of a Parquet or JSON Lines file, or none for any other."""
    from pyarrow.parquet import read_schema
    from smart_open import open as open_compressed

    with suppress(ValueError, OSError):
        return read_schema(path).names
    with suppress(Exception), open_compressed(path, "rb") as file:  # each compression has its own
        record = json.loads(file.readline(_LONGEST_LINE))
        return HEADERS[TAGS] if _is_tagged_document(record) else list(map(str, record))
    return []


def _is_tagged_document(record: Any) -> bool:
    """A corpus has ids and labels too, but no scores."""
    if list(record) != ["id", "labels"]:
        return False
    return all(isinstance(label, dict) and "score" in label for label in record["labels"])


def _was_edited(path: Path) -> bool:
    """Tell whether a spreadsheet has saved this workbook since we wrote it."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return False
        properties = load_workbook(file, read_only=True).properties
    return properties.modified != properties.created
