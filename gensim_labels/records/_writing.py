"""`write_records`: choose the format, and hand each record its subjects."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from smart_open import open as open_compressed

from gensim_labels._base.display import Names
from gensim_labels._base.output import ending_of, with_ids
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, as_path, replacing
from gensim_labels.errors import InputError, collected_warnings, warn
from gensim_labels.readers import (
    FILE_FORMATS,
    Corpus,
    TableRecords,
    corpus_parts,
    part_format,
    read_corpus,
)
from gensim_labels.records import _delimited, _files, _json, _marc, _parquet, _workbook
from gensim_labels.records._matching import RecordIndex
from gensim_labels.records._subjects import Feed, Written
from gensim_labels.taxonomy import Taxonomy, as_taxonomy

MARC_ENDINGS = {".mrc": "marc", ".xml": "marcxml", ".marc": "marc", ".marcxml": "marcxml"}
# For each format of the input: the endings of the output, and the format that each asks for.
_OUTPUTS = {
    "marc": MARC_ENDINGS,
    "marcxml": {".xml": "marcxml"} | MARC_ENDINGS,
    "csv": {".csv": "csv", ".txt": "csv"},
    "tsv": {".tsv": "tsv", ".tab": "tsv", ".txt": "tsv", ".csv": "tsv"},
    "xlsx": {".xlsx": "xlsx"},
    "parquet": {".parquet": "parquet", ".pq": "parquet"},
    "jsonl": {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"},
    "json": {".json": "json", ".jsonl": "json"},  # one line of JSON Lines looks like JSON
}
_TABLE_WRITERS: dict[str, Callable[[TableRecords, Feed, Any], None]] = {
    "csv": _delimited.write,
    "tsv": _delimited.write,
    "xlsx": _workbook.write,
    "parquet": _parquet.write,
    "jsonl": partial(_json.write, has_lines=True),
    "json": partial(_json.write, has_lines=False),
}


def write_records(
    corpus: Any,
    subjects: Iterable[Any] | Mapping[Any, Any],
    path: PathLike | None,
    taxonomy: Taxonomy,
    *,
    format: str | None = None,
    language: str | None = None,
    source: str | None = None,
    agency: str | None = None,
) -> Written:
    """Write a corpus's own records with subjects added. A subject that one has is not doubled.

    Parameters
    ----------
    corpus : Corpus, or what `read_corpus` takes
        MARC records, one table with a row for each record, or documents that are files.
    subjects : iterable of lists, or dict of lists
        A list for each document in the corpus's order, as `predict` returns them, or for some
        documents by id. An item is a label, a pair of a label and its score, or a `Subject`.
        An id may also be the name of a file that a record's id or its MARC field 856 names.
    path : str or Path or None
        The new file, whose ending must be among the `record_endings`. It appears only when it is
        whole. For documents that are files it is a folder, or None to write beside each one.
    taxonomy : Taxonomy
        It gives the labels' names and notations.
    format : {"marc", "marcxml", "annif"}, optional
        By default the ending of `path` decides. With "annif", each document that is a file gets
        a file `.annif` with the scores, and its key file stays as it is.
    language : str, optional
        Write the names in this language.
    source : str, optional
        The vocabulary's code for MARC's $2, such as "gnd" or "yso/fin". By default the labels' ids
        or the records' own headings show it, or else it is "local".
    agency : str, optional
        Your MARC organization code, for 883 $q.

    Returns
    -------
    Written
        The counts of records and subjects.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels import Label, Taxonomy
    >>> from gensim_labels.records import write_records
    >>> _ = Path("new.csv").write_text("id,title,subjects\\n1,Less salt for asthma,Diet\\n")
    >>> taxonomy = Taxonomy([Label("A", "Asthma"), Label("D", "Diet")])
    >>> write_records("new.csv", [[("A", 0.9), ("D", 0.8)]], "indexed.csv", taxonomy).added
    1
    >>> Path("indexed.csv").read_text().splitlines()[1]
    '1,Less salt for asthma,Diet|Asthma'
    """
    corpus, taxonomy = _as_corpus(corpus), as_taxonomy(taxonomy)
    format = output_format(corpus, path, format)
    marc_options = {"source": _code("source", source), "agency": _code("agency", agency)}
    parts, names = corpus_parts(corpus), Names(taxonomy, language)
    if format in ("annif", "keys"):
        return _write_files(parts, subjects, path, names, format)
    assert path is not None
    feed = Feed(_in_order(parts, subjects), names)
    with replacing(path) as scratch, open_compressed(scratch, "wb") as file:
        if format in ("marc", "marcxml"):
            _marc.write(parts, feed, file, as_xml=format == "marcxml", **marc_options)
        else:
            _TABLE_WRITERS[format](TableRecords(parts[0]), feed, file)
        feed.finish()
    return feed.written


def record_endings(corpus: Any) -> list[str]:
    """Return the endings of the files that `write_records` can make of a corpus.

    Parameters
    ----------
    corpus : Corpus, or what `read_corpus` takes

    Returns
    -------
    list of str
        One for each format, with the corpus's own first. It is empty if the records cannot be
        written into one file.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels.records import record_endings
    >>> _ = Path("new.csv").write_text("id,title\\n1,Less salt for asthma\\n")
    >>> record_endings("new.csv")
    ['.csv']
    """
    parts = corpus_parts(_as_corpus(corpus))
    formats = [part_format(part) for part in parts]
    if len(parts) > 1 and not set(formats) <= {"marc", "marcxml"}:
        return []
    first_endings: dict[str, str] = {}
    for ending, format in _OUTPUTS.get(formats[0], {}).items():
        first_endings.setdefault(format, ending)
    return list(first_endings.values())


def output_format(corpus: Corpus, path: PathLike | None, wanted: str | None = None) -> str:
    """Return the format in which the records go to `path`, or say why they cannot.

    "keys" stands for Annif's key files.
    """
    if wanted is not None:
        checks.choice("format", wanted, ("marc", "marcxml", "annif"))
    parts = corpus_parts(_as_corpus(corpus))
    formats = [part_format(part) for part in parts]
    name, ending = parts[0].source.name, "" if path is None else ending_of(path)
    wants_marc = wanted in ("marc", "marcxml") or (wanted is None and ending in MARC_ENDINGS)
    if wants_marc and not set(formats) <= {"marc", "marcxml"}:
        other = next(x for x, own in zip(parts, formats, strict=True) if not own.startswith("marc"))
        raise InputError(
            f"Cannot write {path}: {other.source.name} holds no MARC records to add the subjects "
            "to. Name the documents' records with into=.",
            option="into",
        )
    if set(formats) <= set(FILE_FORMATS):
        _check_folder(path)
        return wanted or "keys"
    if wanted == "annif":
        raise InputError(f"Annif's files are for documents that are files, and {name} has records")
    return _file_format(corpus, name, formats, path, wanted)


def _file_format(
    corpus: Corpus, name: str, formats: list[str], path: PathLike | None, wanted: str | None
) -> str:
    if formats[0] not in _OUTPUTS:
        raise InputError(
            f"{name} cannot be written back, as its format is {formats[0]!r}. Subjects can be "
            "added to MARC records, to tables, and to documents that are files."
        )
    endings = record_endings(corpus)
    if not endings:
        raise InputError("Only MARC files can be joined into one output. Write each on its own.")
    if path is None:
        raise InputError(f"The records need a file of their own, such as indexed{endings[0]}")
    outputs, ending = _OUTPUTS[formats[0]], ending_of(path)
    is_packed = formats[0] in ("xlsx", "parquet") and as_path(path).suffix.lower() != ending
    if (ending and ending not in outputs and not wanted) or is_packed:
        raise InputError(f"Cannot write {path}: the records of {name} need {' or '.join(endings)}")
    return wanted or outputs.get(ending, formats[0])


def _check_folder(path: PathLike | None) -> None:
    if (
        path is not None
        and not as_path(path).is_dir()
        and (as_path(path).exists() or ending_of(path))
    ):
        raise InputError(
            f"Cannot write {path}: documents that are files get a file of subjects each, so name a "
            "folder, or none to write beside them"
        )


def _as_corpus(corpus: Any) -> Corpus:
    """Look through the files. Which thesaurus gives the labels does not matter for writing."""
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
    with collected_warnings() as messages:
        corpus_parts(corpus)
    for message in messages:
        if message.warning.option != "thesaurus":
            warn(message)
    return corpus


def _code(option: str, value: str | None) -> str | None:
    if value is not None and not (isinstance(value, str) and re.fullmatch(r"[!-~]{1,40}", value)):
        message = f"{option} must be a MARC code, in ASCII and without spaces, not {value!r}"
        raise InputError(message, option=option)
    return value


def _in_order(parts: Sequence[Any], subjects: Any) -> Iterable[Any]:
    return RecordIndex(parts).in_order(subjects) if isinstance(subjects, Mapping) else subjects


def _write_files(
    parts: Sequence[Any], subjects: Any, path: PathLike | None, names: Names, format: str
) -> Written:
    folder = None if path is None else as_path(path)
    files = _files.subject_files(parts, folder, ".annif" if format == "annif" else ".tsv")
    if not isinstance(subjects, Mapping):  # a file that could not be read has no list
        ids, lists = [id for part in parts for id, _ in with_ids(part)], list(subjects)
        if len(ids) != len(lists):
            raise InputError(f"There are subjects for {len(lists):,} documents, not {len(ids):,}")
        subjects = dict(zip(ids, lists, strict=True))
    found = RecordIndex(parts).by_position(subjects)
    feed = Feed((found[position] for position in sorted(found)), names)
    write = _files.write_suggestions if format == "annif" else _files.write_key_files
    write([files[position] for position in sorted(found)], feed)
    feed.written.records = len(files)
    return feed.written
