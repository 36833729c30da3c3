"""Another tool's predictions from a file, put in the order of the test documents."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from smart_open import open as open_compressed

from gensim_labels._base.output import DistinctIds, visible_id, with_ids
from gensim_labels._utils.files import PathLike, as_path
from gensim_labels.corpus import as_documents, suited_to
from gensim_labels.errors import InputError, collected_warnings, examples, warn
from gensim_labels.evaluation._scores import Scores
from gensim_labels.readers import Corpus, corpus_parts, find_sheets
from gensim_labels.taxonomy import Taxonomy

# The first of each that a file has is read.
_DOCUMENT_KEYS = ("document", "document_id", "doc_id", "id")
_LIST_KEYS = ("results", "suggestions", "predictions", "labels", "subjects")
_LABEL_KEYS = ("uri", "label_id", "id", "label", "name")
_SCORE_KEYS = ("score", "probability", "confidence")

Ranking = list[tuple[str, float]]
Predictions = list[tuple[str | None, Ranking]]  # with each document's id, if the file has ids


def read_predictions(
    path: PathLike, corpus: Iterable[Any], *, taxonomy: Taxonomy | None = None
) -> Scores:
    """Read the labels that a tool has suggested for the test documents.

    Parameters
    ----------
    path : str or Path
        JSON Lines or a table as `gensim-labels predict` writes them, Annif's JSON results, a
        folder with the `.annif` files of `annif index`, or the output of fastText's `predict-prob`.
    corpus : iterable of Document
        The test documents. Predictions find them by id, or by their order if the file has no ids.
    taxonomy : Taxonomy, optional
        Needed where the two files spell the labels differently, as by id and by name.

    Returns
    -------
    Scores
        It stands in for a model in `evaluate` and `compare`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels import Document
    >>> from gensim_labels.evaluation import evaluate, read_predictions
    >>> test = [Document("wheezing", ["asthma"], id="a"), Document("salt", ["diet"], id="b")]
    >>> _ = Path("tags.csv").write_text("document,label,score\\nb,diet,0.7\\na,diet,0.6\\n")
    >>> float(evaluate(read_predictions("tags.csv", test), test).loc["all", "P@1"])
    0.5
    """
    predictions = _read(as_path(path))
    if not predictions:
        raise InputError(f"{path} holds no predictions")
    ids = _ids_of(corpus if taxonomy is None else suited_to(corpus, taxonomy))
    if all(id is not None for id, _ in predictions):
        return Scores(_by_id(path, predictions, ids), taxonomy=taxonomy)
    if len(predictions) != len(ids):
        raise InputError(
            f"{path} has predictions for {len(predictions):,} documents without ids, and the test "
            f"corpus has {len(ids):,} documents"
        )
    return Scores((ranking for _, ranking in predictions), taxonomy=taxonomy)


def _ids_of(corpus: Iterable[Any]) -> list[str]:
    """Name the documents as `predict` does."""
    if isinstance(corpus, Iterator):
        raise InputError("The test corpus is read again to be measured, so pass a list")
    parts = corpus_parts(corpus) if isinstance(corpus, Corpus) else [as_documents(corpus, "labels")]
    distinct = DistinctIds()
    with collected_warnings():  # measuring gives them
        return [distinct.add(id) for part in parts for id, _ in with_ids(part)]


def _by_id(path: PathLike, predictions: Predictions, ids: list[str]) -> list[Ranking]:
    distinct = DistinctIds()
    rankings = {distinct.add(str(id)): ranking for id, ranking in predictions}
    missing = [id for id in ids if id not in rankings]
    if len(missing) == len(ids):
        raise InputError(
            f"{path} is about the documents {examples(rankings, 3)}, and the test corpus has "
            f"{examples(ids, 3)}. The ids must agree."
        )
    if missing:
        warn(
            f"{path} lacks {len(missing):,} of the {len(ids):,} test documents, which count as "
            f"having no suggestions: {examples(missing, 3)}"
        )
    return [rankings.get(id, []) for id in ids]


def _read(path: Path) -> Predictions:
    if path.is_dir():
        files = sorted(path.rglob("*.annif"))
        return [(x.relative_to(path).with_suffix("").as_posix(), _annif_file(x)) for x in files]
    with open_compressed(path, "rb") as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith((b"{", b"[")):
        return _json(path)
    if start.startswith(b"__label__"):
        return [(None, _fasttext_line(path, *numbered)) for numbered in _lines(path)]
    if start.startswith(b"PAR1"):
        import pandas as pd

        frame = pd.read_parquet(path).rename(columns=str.casefold)
        cells = frame.astype(object).where(frame.notna(), "").astype(str)
        if _is_header(list(cells)):
            return _table(path, enumerate(cells.to_dict("records"), 1))
    for sheet in find_sheets(path, _is_header):
        return _table(path, sheet.rows())
    raise InputError(
        f"{path} is no file of predictions. A table needs the columns document, label and score."
    )


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with open_compressed(path, encoding="utf-8-sig") as file:
            yield from enumerate(file, 1)
    except (UnicodeError, EOFError) as error:
        raise InputError(f"{path} is damaged, or is not UTF-8 ({error})") from None


def _annif_file(path: Path) -> Ranking:
    rows = ((number, line.strip().split("\t")) for number, line in _lines(path) if line.strip())
    return [(cells[0], _score(path, number, cells[-1])) for number, cells in rows]


def _fasttext_line(path: Path, number: int, line: str) -> Ranking:
    words = line.split()
    if all(word.startswith("__label__") for word in words):  # of `predict`, without scores
        return [(word, -place) for place, word in enumerate(words)]
    scores = [_score(path, number, word) for word in words[1::2]]
    if 2 * len(scores) != len(words):
        raise InputError(f"{path}, line {number}: expected a score after each label")
    return list(zip(words[::2], scores, strict=True))


def _json(path: Path) -> Predictions:
    lines = [(number, line) for number, line in _lines(path) if line.strip()]
    if lines[0][1].lstrip().startswith("["):  # one array, as Annif's `suggest-batch` answers
        records = [(1, x) for x in _parsed(path, lines[0][0], "".join(x for _, x in lines))]
    else:
        records = [(number, _parsed(path, number, line)) for number, line in lines]
    return [_record(path, number, record) for number, record in records]


def _parsed(path: Path, number: int, text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = number + error.lineno - 1
        raise InputError(f"{path}, line {line}: the JSON is malformed ({error.msg})") from None


def _record(path: Path, number: int, record: Any) -> tuple[str | None, Ranking]:
    items = _first(record, _LIST_KEYS) if isinstance(record, dict) else record
    if isinstance(items, dict):
        items = list(items.items())
    if not isinstance(items, list):
        raise InputError(f"{path}, line {number}: expected a list under {examples(_LIST_KEYS)}")
    ranking = []
    for place, item in enumerate(items):
        label, score = item, None
        if isinstance(item, dict):
            label, score = _first(item, _LABEL_KEYS), _first(item, _SCORE_KEYS)
        elif isinstance(item, list | tuple) and len(item) == 2:
            label, score = item
        if not isinstance(label, str | int):
            raise InputError(f"{path}, line {number}: {item!r:.60} names no label")
        ranking.append((str(label), -place if score is None else _score(path, number, score)))
    id = _first(record, _DOCUMENT_KEYS) if isinstance(record, dict) else None
    return None if id is None else str(id), ranking


def _is_header(header: list[str]) -> bool:
    has_document = not set(header).isdisjoint(_DOCUMENT_KEYS)
    has_label = not set(header).isdisjoint(set(_LABEL_KEYS) - {"id"})
    return has_document and has_label and not set(header).isdisjoint([*_SCORE_KEYS, "rank"])


def _table(path: Path, rows: Iterable[tuple[int, dict[str, str]]]) -> Predictions:
    """Read a row for each suggestion. A rank that an id has twice is another document's."""
    rankings: dict[tuple[str, int], Ranking] = {}
    uses: Counter[tuple[str, str]] = Counter()
    label_keys = [key for key in _LABEL_KEYS if key != "id"]
    for number, row in rows:
        id, rank = visible_id(_first(row, _DOCUMENT_KEYS) or ""), row.get("rank", "")
        if not id:
            raise InputError(f"{path}, row {number}: it does not say which document it is for")
        ranking = rankings.setdefault((id, uses[id, rank]), [])
        uses[id, rank] += bool(rank)
        label, score = _first(row, label_keys), _first(row, _SCORE_KEYS)
        if label is not None:
            by_rank = row.keys().isdisjoint(_SCORE_KEYS)
            value = -_score(path, number, rank) if by_rank else _score(path, number, score or "")
            ranking.append((label.strip(), value))
    return [(id, ranking) for (id, _), ranking in rankings.items()]


def _first(record: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)


def _score(path: Path, number: int, value: Any) -> float:
    try:
        score = float(str(value).replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"{path}, line {number}: expected a score, not {value!r:.40}")
    return score
