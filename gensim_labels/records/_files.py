"""Annif's files of subjects, one for each document that is a file of its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gensim_labels._utils.files import replacing
from gensim_labels.errors import InputError
from gensim_labels.readers import document_files, key_labels, stem_and_ending
from gensim_labels.records._subjects import Entry, Feed, plain


class SubjectFile(NamedTuple):
    id: str
    path: Path
    key_file: Path | None  # that the document has now


def subject_files(parts: Sequence[Any], folder: Path | None, ending: str) -> list[SubjectFile]:
    """Return where each document's subjects go: beside it, or under its id in `folder`.

    With the ending ".tsv", a document that has a key file keeps that file's own ending.
    """
    files = []
    for part in parts:
        for id, path, key_file in document_files(part):
            if id is None:
                raise InputError("Standard input has no place for a file of subjects beside it")
            own_ending = key_file.suffix if key_file and ending == ".tsv" else ending
            name = stem_and_ending(path)[0] + own_ending
            target = path.with_name(name) if folder is None else (folder / id).with_name(name)
            files.append(SubjectFile(id, target, key_file))
    for file in files:
        if ending == ".tsv" and folder is None and file.key_file is None and file.path.exists():
            raise InputError(f"{file.path} is in the way of a key file; move it")
    owners: dict[Path, str] = {}
    for file in files:
        if owners.setdefault(file.path, file.id) != file.id:
            raise InputError(
                f"{owners[file.path]} and {file.id} would share {file.path}; rename one"
            )
    return files


def write_key_files(files: Sequence[SubjectFile], feed: Feed) -> None:
    """Add lines to each document's key file, from which Annif and `read_corpus` take its labels."""
    feed.written.where = "in key files"
    for file, entries in _with_entries(files, feed):
        text, labels = key_labels(file.key_file) if file.key_file else ("", [])
        new = feed.without(entries, feed.named_by(labels, entries))
        if not new and (not labels or file.path == file.key_file):
            continue
        has_names_only = bool(labels) and not text.lstrip().startswith("<")
        lines = [entry.name if has_names_only else _line(entry) for entry in new]
        _save(file.path, [*text.splitlines(), *lines])


def write_suggestions(files: Sequence[SubjectFile], feed: Feed) -> None:
    """Write each document's subjects with their scores, as `annif index` does."""
    feed.written.where = "in .annif files"
    for file, entries in _with_entries(files, feed):
        scores = (1 if entry.score is None else entry.score for entry in entries)
        lines = zip(map(_line, feed.without(entries, ())), scores, strict=True)
        _save(file.path, [f"{line}\t{score:.4f}" for line, score in lines])


def _with_entries(files: Sequence[SubjectFile], feed: Feed) -> Iterator[Any]:
    """Take all subjects first, so that a bad one stops the work before any file has changed."""
    return zip(files, [feed.take() for _ in files], strict=True)


def _line(entry: Entry) -> str:
    return "\t".join([f"<{plain(entry.id)}>", entry.name, *entry.notations[:1]])


def _save(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")
