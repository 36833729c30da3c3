"""`write_taxonomy`: JSON Lines or CSV that `read_taxonomy` reads back whole."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from gensim_labels._utils.files import PathLike, as_path, replacing
from gensim_labels._utils.spreadsheet import safe_cell
from gensim_labels.errors import InputError
from gensim_labels.readers._tables._layout import OWN_HEADER
from gensim_labels.taxonomy import Taxonomy, as_taxonomy

_SUFFIX = re.compile(r"\.(jsonl|ndjson|csv|tsv)(\.gz|\.bz2|\.xz)?$", re.I)


def write_taxonomy(taxonomy: Taxonomy, path: PathLike) -> None:
    """Write the labels and the retired ids. A failure leaves an existing file whole.

    Parameters
    ----------
    taxonomy : Taxonomy
        The vocabulary to write.
    path : str or path
        It ends in .jsonl, .csv or .tsv, and perhaps also in .gz, .bz2 or .xz. In a table, text
        that a spreadsheet would run as a formula gets an apostrophe, which reading removes.

    Examples
    --------
    >>> from gensim_labels import Label, Taxonomy, read_taxonomy, write_taxonomy
    >>> taxonomy = Taxonomy([Label("1", "Tools"), Label("2", "Saws", parents=["1"])])
    >>> write_taxonomy(taxonomy, "labels.csv")
    >>> read_taxonomy("labels.csv") == taxonomy
    True
    """
    import smart_open

    taxonomy = as_taxonomy(taxonomy)
    suffix = _SUFFIX.search(as_path(path).name)
    if not suffix:
        raise InputError(f"Cannot tell the format of {path}: end it in .jsonl, .csv or .tsv")
    delimiter = {"csv": ",", "tsv": "\t"}.get(suffix[1].lower())
    codes = dict.fromkeys([*taxonomy.languages, *(x for label in taxonomy for x in label.names)])
    header = [*OWN_HEADER, "obsolete", "replaced_by", *(f"name@{code}" for code in codes)]
    # Without the byte-order mark, Excel takes UTF-8 for the local code page.
    text: Any = {"encoding": "utf-8-sig" if delimiter else "utf-8", "errors": "backslashreplace"}
    packing = (suffix[2] or "disable").lower()
    with (
        replacing(path) as scratch,
        smart_open.open(scratch, "w", newline="", compression=packing, **text) as file,
    ):
        records = _records(taxonomy, codes)
        if delimiter:
            rows = ([safe_cell(_cell(x.get(name), taxonomy)) for name in header] for x in records)
            csv.writer(file, delimiter=delimiter).writerows(chain([header], rows))
        else:
            file.writelines(json.dumps(x, ensure_ascii=False) + "\n" for x in records)


def _records(taxonomy: Taxonomy, languages: Iterable[str]) -> Iterator[dict[str, Any]]:
    for label in taxonomy:
        names = dict.fromkeys(taxonomy.languages[:1], label.name) | dict(label.names)
        record = {field: getattr(label, field) for field in OWN_HEADER}
        yield record | {f"name@{code}": names.get(code, "") for code in languages}
    for old, heir in taxonomy.retired.items():
        yield {"id": old, "obsolete": True, "replaced_by": heir}


def _cell(value: Any, taxonomy: Taxonomy) -> str:
    if not isinstance(value, tuple):
        return "true" if value is True else value or ""
    plain = not any(re.search(r"^(?:[\[({<]|c\()|[|;\r\n]", item) for item in value)
    joined = "|".join(value)
    if plain and (len(value) < 2 or joined not in taxonomy):
        return joined
    return json.dumps(value, ensure_ascii=False)
