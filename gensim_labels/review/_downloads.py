"""A batch's accepted subjects as a file to download, in the forms that `accept` writes."""

import shutil
from pathlib import Path

from gensim_labels._base.display import Names
from gensim_labels._utils import checks
from gensim_labels.errors import InputError
from gensim_labels.review._accepted import write_accepted
from gensim_labels.review._batch import Batch

# A download goes by the end of its file's name, and has a title for people.
_LISTS = {
    "subjects.csv": "A list (CSV)",
    "subjects.xlsx": "A list (Excel)",
    "subjects.tsv": "A list (TSV)",
    "subjects.jsonl": "A list (JSON Lines)",
    "subjects.parquet": "A list (Parquet)",
}
_KEY_FILES, _ANNIF_FILES = "keys.zip", "annif.zip"
_FOLDERS = {_KEY_FILES: "A key file for each (ZIP)", _ANNIF_FILES: "An .annif file for each (ZIP)"}
_RECORD_FORMATS = {".mrc": "MARC", ".xml": "MARCXML", ".xlsx": "Excel", ".parquet": "Parquet"}


def downloads(batch: Batch) -> dict[str, str]:
    """Return the title of each download that fits the batch, the most useful first."""
    upload = batch.upload()
    records = {
        f"indexed{ending}": f"The records ({_RECORD_FORMATS.get(ending, ending[1:].upper())})"
        for ending in upload.record_endings
    }
    return records | _LISTS | (_FOLDERS if upload.are_documents else {})


def write_download(batch: Batch, name: str, folder: Path, names: Names) -> Path:
    """Write one of the `downloads` into an empty folder, and return its path."""
    path = folder / checks.choice("format", name, tuple(downloads(batch)))
    taxonomy, language = names.taxonomy, names.language
    decisions = [item.in_terms_of(taxonomy).decisions() for item in batch.decided()]
    if not any(one.accepted for one in decisions):
        raise InputError("No subject has been accepted yet")
    files = None if name in _LISTS else batch.files()
    if name not in _FOLDERS:
        write_accepted(decisions, path, taxonomy, into=files, language=language)
        return path
    each, format = path.with_suffix(""), "annif" if name == _ANNIF_FILES else None
    write_accepted(decisions, each, taxonomy, into=files, format=format, language=language)
    return Path(shutil.make_archive(str(each), "zip", each))
