"""Where scores come from: one of our models, or another tool."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from gensim_labels._base.model import LabelModel, label_count_array, label_resolver
from gensim_labels._base.prediction import LabelPredictor, Scored, document_count, scored_labels
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils import checks
from gensim_labels._utils.ragged import RaggedBuilder, Spool, blocks
from gensim_labels._utils.snapshots import snapshot
from gensim_labels.corpus import Document, as_documents, suited_to
from gensim_labels.errors import InputError
from gensim_labels.evaluation._indicators import label_lists
from gensim_labels.taxonomy import Taxonomy, as_taxonomy

# As fastText and Annif write a label.
_MARKED = re.compile(r"__label__(.+)|<(.+)>")


class Numbering:
    """Gives each label its row in the taxonomy. Any other label gets the next free row."""

    def __init__(self, resolver: LabelResolver) -> None:
        self.taxonomy = resolver.taxonomy
        self.ids = list(self.taxonomy.index.ids)
        self._resolver = resolver
        self._rows = dict(self.taxonomy.index.row)

    def __len__(self) -> int:
        return len(self.ids)

    def row(self, key: str) -> int:
        id = self._id(key)
        if id not in self._rows:
            self._rows[id] = len(self.ids)
            self.ids.append(id)
        return self._rows[id]

    def rows(self, keys: Iterable[str]) -> np.ndarray:
        """Return the distinct rows, rising."""
        return np.array(sorted(set(map(self.row, keys))), dtype=np.int32)

    def copy(self) -> "Numbering":
        other = Numbering(self._resolver)
        other.ids, other._rows = list(self.ids), dict(self._rows)
        return other

    def _id(self, key: str) -> str:
        """Resolve a label, also where fastText or Annif has put its marks around it."""
        marked = _MARKED.fullmatch(key)
        if not marked or key in self.taxonomy:
            return self._resolver.id_of(key) or key
        bare = marked[1] or marked[2]
        spaced = bare.replace("_", " ")  # fastText's labels cannot hold spaces
        if bare not in self.taxonomy and spaced in self.taxonomy:
            bare = spaced
        return self._resolver.id_of(bare) or bare


@dataclass
class Scorer:
    """A model or a `Scores` object, behind the one interface that the measures use.

    `size` rows can be scored; `numbering` grows beyond them with the gold labels that cannot.
    `scored(documents, rows, topn)` may give more than the rows and the top-n that were asked for.
    """

    numbering: Numbering
    size: int
    counts: np.ndarray | None  # training documents per row
    training_documents: int
    scored: Callable[[Iterable[Document], np.ndarray | None, int | None], Iterator[Scored]]
    model: LabelPredictor | None
    columns: list[str] | None = None  # the labels of a matrix of scores, in its order
    dtype: type = np.float64  # in which the scores were computed

    def rounded(self, thresholds: Any) -> Any:
        """Round as the scores were: a float32 0.7 is 0.69999999, and must still reach 0.7."""
        with np.errstate(over="ignore"):
            return np.asarray(thresholds).astype(self.dtype).astype(float)


class Scores:
    """Another tool's scores, to pass wherever this module takes a model.

    Parameters
    ----------
    scores : list of rankings, array, sparse matrix or DataFrame
        One item or row per test document, in order. A ranking is a list of (label, score), a
        dict from label to score, or a list of labels, best first. A label is left unranked by a
        NaN or -inf, and by a cell that a sparse matrix does not store.
    labels : list of str, optional
        The label of each column of a matrix. A DataFrame's are its column names.
    taxonomy : Taxonomy, optional
        Needed for hierarchical F1, and where labels go by name.
    train : iterable of Document or of label lists, optional
        The tool's training corpus. Needed for the bands and for propensities.

    Examples
    --------
    >>> from gensim_labels.evaluation import Scores, evaluate
    >>> scores = Scores([[0.9, 0.4], [0.2, 0.7]], labels=["asthma", "diet"])
    >>> float(evaluate(scores, [["asthma"], ["diet"]]).loc["all", "P@1"])
    1.0
    """

    def __init__(
        self,
        scores: Any,
        *,
        labels: Iterable[str] | None = None,
        taxonomy: Taxonomy | None = None,
        train: Iterable[Any] | None = None,
    ) -> None:
        resolver = LabelResolver(None if taxonomy is None else as_taxonomy(taxonomy))
        self._numbering = Numbering(resolver)
        self._lists: Callable[[], Iterator[Scored]]
        self._columns: list[str] | None = None
        if hasattr(scores, "columns"):
            self._take_matrix(scores.to_numpy(), scores.columns if labels is None else labels)
        elif labels is not None or getattr(scores, "ndim", 1) == 2:
            self._take_matrix(scores, labels)
        else:
            self._take_rankings(scores)
        self._uses: Counter[int] | None = None
        self._training_documents = 0
        if train is not None:
            self._uses = Counter()
            train = suited_to(train, resolver.taxonomy)
            for document in as_documents(label_lists(train, self._columns), "labels"):
                self._uses.update(self._numbering.rows(document.labels).tolist())
                self._training_documents += 1

    def __repr__(self) -> str:
        return f"Scores<{self._length:,} documents, {len(self._numbering):,} labels>"

    def _take_matrix(self, scores: Any, labels: Iterable[str] | None) -> None:
        if labels is None or isinstance(labels, str):
            raise InputError("A matrix needs the label of each column: Scores(matrix, labels=ids)")
        columns = np.array([self._row(label) for label in labels], dtype=np.int32)
        if len(set(columns.tolist())) < len(columns):
            raise InputError("Two columns of the matrix stand for the same label")
        matrix = _as_matrix(scores)
        if matrix.ndim != 2 or matrix.shape[1] != len(columns):
            raise InputError(f"Got {len(columns):,} labels for scores of shape {matrix.shape}")

        def lists() -> Iterator[Scored]:
            if isinstance(matrix, np.ndarray):
                return (_ranked(columns, row) for row in matrix)
            spans = (slice(*span) for span in pairwise(matrix.indptr))
            return (_ranked(columns[matrix.indices[span]], matrix.data[span]) for span in spans)

        self._length, self._lists = matrix.shape[0], lists
        self._columns = [self._numbering.ids[row] for row in columns]
        self._dtype = _precision_of(matrix if isinstance(matrix, np.ndarray) else matrix.data)

    def _take_rankings(self, rankings: Any) -> None:
        if isinstance(rankings, str | bytes | Mapping) or not isinstance(rankings, Iterable):
            raise InputError(
                "Expected a Tagger, an AiTextML, one ranking per document or a matrix of scores, "
                f"not {type(rankings).__name__}"
            )
        builder, spool = RaggedBuilder(), Spool("d")
        for position, ranking in enumerate(rankings):
            best: dict[int, float] = {}
            try:
                for label, score in _pairs(ranking):
                    row = self._row(label)
                    best[row] = max(best.get(row, -np.inf), score)
            except InputError as error:
                raise InputError(f"Ranking {position}: {error}") from None
            builder.append(best)
            spool.extend(best.values())
        rows, values = builder.finish(), spool.finish()

        def lists() -> Iterator[Scored]:
            return (_ranked(rows.values[a:b], values[a:b]) for a, b in pairwise(rows.offsets))

        self._length, self._lists = len(rows), lists
        self._dtype = _precision_of(values)

    def _row(self, label: Any) -> int:
        return self._numbering.row(checks.identifier("A label", label))

    def _scored(self, documents: Iterable[Document], *_: object) -> Iterator[Scored]:
        lists, count = self._lists(), 0
        for count, _document in enumerate(documents, 1):
            if count <= self._length:
                yield next(lists)
        if count != self._length:
            raise InputError(f"There are scores for {self._length:,} documents, not for {count:,}")

    def _scorer(self) -> Scorer:
        size, counts = len(self._numbering), None
        if self._uses is not None:
            counts = np.array([self._uses[row] for row in range(size)], dtype=np.int64)
        return Scorer(
            numbering=self._numbering.copy(),
            size=size,
            counts=counts,
            training_documents=self._training_documents,
            scored=self._scored,
            model=None,
            columns=self._columns,
            dtype=self._dtype,
        )


def as_scorer(model: Any) -> Scorer:
    if isinstance(model, LabelPredictor):
        model = snapshot(model)
        numbering = Numbering(label_resolver(model))
        return Scorer(
            numbering=numbering,
            size=len(numbering),
            counts=label_count_array(model),
            training_documents=document_count(model),
            scored=partial(scored_labels, model),
            model=model,
        )
    if isinstance(model, LabelModel):
        raise InputError(
            f"A {type(model).__name__} does not tag text. See the measures for label vectors in "
            "gensim_labels.evaluation."
        )
    scores = model if isinstance(model, Scores) else Scores(model)
    return scores._scorer()


def _as_matrix(scores: Any) -> Any:
    if hasattr(scores, "tocsr"):
        matrix = scores.tocsr(copy=True)
        matrix.sum_duplicates()
        return matrix
    try:
        matrix = np.asarray(scores)
        return matrix if matrix.dtype.kind in "biuf" else matrix.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"A matrix of scores must hold only numbers: {error}") from None


def _precision_of(scores: np.ndarray) -> type:
    """Return the scores' float type, also where a list or a wider array has hidden it."""
    if scores.dtype in (np.float16, np.float32):
        return scores.dtype.type
    with np.errstate(over="ignore"):
        parts = (scores[block] for block in blocks(len(scores), 4096))
        narrow = all(np.array_equal(x, x.astype(np.float32), equal_nan=True) for x in parts)
    return np.float32 if narrow else np.float64


def _ranked(rows: np.ndarray, scores: np.ndarray) -> Scored:
    scores = scores.astype(float)
    ranked = scores > -np.inf
    return rows[ranked], scores[ranked]


def _pairs(ranking: Any) -> Iterator[tuple[Any, float]]:
    if isinstance(ranking, str | bytes) or not isinstance(ranking, Iterable):
        raise InputError(f"expected a list of (label, score), not {type(ranking).__name__}")
    for place, item in enumerate(ranking.items() if hasattr(ranking, "items") else ranking):
        if isinstance(item, str) or not isinstance(item, Sequence):
            yield item, -float(place)
        elif len(item) == 2 and isinstance(item[1], Real):
            yield item[0], float(item[1])
        else:
            raise InputError(f"expected (label, score), not {item!r:.60}")
