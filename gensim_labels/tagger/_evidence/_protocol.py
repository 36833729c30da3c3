"""What a source of evidence is, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.corpus import Document
from gensim_labels.tagger._data._documents import DocumentLog, TrainingSet
from gensim_labels.tagger._data._folds import Fold
from gensim_labels.tagger._data._label_stats import LabelStats
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._settings import ScoringConstants
from gensim_labels.tagger._text._lexicon import Lexicon
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokens import TokenBatch
from gensim_labels.taxonomy import LabelIndex, TaxonomyChanges

# By name, one value for each candidate.
Features = dict[str, np.ndarray]
# Returns a pretrained encoder's unit vectors, of shape (texts, size).
Encode = Callable[[Sequence[str]], np.ndarray]

Kind = TypeVar("Kind", bound="EvidenceSource")
Subject = TypeVar("Subject")
Value = TypeVar("Value")
Rows = TypeVar("Rows", bound=Ragged)


class EvidenceSource:
    """A frozen dataclass, whose fields are what is saved of it.

    Methods that change it are given `evidence`, which has the shared parts as they now are and the
    sources that come before it in `SOURCES`. They return a new source and leave the old one alone.
    In a model without its examples, the oldest kept documents have their labels but no words.
    """

    name: ClassVar[str]  # in the model file

    @classmethod
    def wants_raw_text(cls, run: TrainingRun) -> bool:
        """Tell whether the ranker's held-out batches must have their `documents`."""
        return False

    @classmethod
    def fit(cls, evidence: "Evidence", run: TrainingRun) -> Self | None:
        """Learn from `evidence.documents`, or return None if this model is to lack the source.

        It is called for each fold. A source has either this method or `fit_folds`.
        """
        return None

    @classmethod
    def fit_folds(cls, whole: "Evidence", folds: list[Fold], run: TrainingRun) -> list[Self]:
        """Return a source for each fold, for a kind whose folds share their work.

        The last fold is the whole corpus. `whole` has no sources, and [] leaves it to `fit`.
        """
        return []

    def with_held_out(self, evidence: "Evidence", run: TrainingRun) -> Self | None:
        """Go from the one fold of a large corpus to all of it, where that is cheaper than `fit`.

        `evidence` now also has the held-out documents and the hidden labels.
        """
        return self.fit(evidence, run)

    def with_documents(
        self, evidence: "Evidence", change: "DocumentChange", run: TrainingRun
    ) -> Self:
        """Learn the new documents, and unlearn those that were corrected, dropped or forgotten.

        By default the source is fitted again. It stays as it is if `fit` now declines, because the
        ranker needs its features, or if earlier texts are missing, which `fit` would unlearn.
        """
        if evidence.documents.first_with_text:
            return self
        return self.fit(evidence, run) or self

    def with_taxonomy(
        self, evidence: "Evidence", change: "TaxonomyChange", run: TrainingRun
    ) -> Self:
        """Move to another taxonomy. By default the source is fitted again, if `fit` allows."""
        return self.fit(evidence, run) or self

    def shareable(self) -> Self:
        """Return the source without its private parts, or `self` if it has none.

        The result goes into the model file, and must give the same features.
        """
        return self

    def nominate(self, batch: "Batch") -> list[Ragged]:
        """Return lists of candidates, each with a row of labels for each text."""
        return []

    def nominate_among(self, batch: "Batch", labels: np.ndarray | None, count: int) -> list[Ragged]:
        """Return candidates that fill a top `count` of these `labels`, or of all for None."""
        return []

    def understands(self, batch: "Batch") -> np.ndarray | bool:
        """Mark the texts that this source can judge even if the model knows none of their words."""
        return False

    def prepare(self, documents: Sequence[Document], run: TrainingRun) -> None:
        """Work ahead on all of a fold's held-out raw texts, if batch by batch would be slow."""

    def features(self, batch: "Batch", candidates: "Candidates") -> Features:
        """Measure the candidates.

        No feature may depend on which label it is, so that one ranker serves labels that it has
        never met. Nor may one depend on the other candidates or texts, so that neither a filter nor
        a batch changes a score. Saved rankers ask by name: a new formula needs a new name, and
        no two sources may use one name.
        """
        raise NotImplementedError

    def explain(self, batch: "Batch", label: int, topn: int) -> dict[str, Any]:
        """Return fields of the `Explanation` of a label, for a batch of one text."""
        return {}


@dataclass(frozen=True, eq=False)
class Evidence:
    """A model's sources, and the parts that they share. `evidence[Linear]` gives one source.

    It is never changed, so nothing that is cached on it goes stale.
    """

    settings: ScoringConstants
    index: LabelIndex
    terms: TermIndex
    lexicon: Lexicon
    stats: LabelStats
    documents: TrainingSet  # those that the model keeps
    log: DocumentLog
    sources: Mapping[str, EvidenceSource] = field(default_factory=dict)
    whole: "Evidence | None" = None  # during a fresh fit, the corpus of which this is a fold

    def __getitem__(self, kind: type[Kind]) -> Kind:
        return cast(Kind, self.sources[kind.name])

    def with_source(self, source: EvidenceSource | None) -> "Evidence":
        if source is None:
            return self
        return replace(self, sources={**self.sources, source.name: source})


@dataclass(frozen=True)
class DocumentChange:
    """Documents that come to a trained model, or leave it. Sources update only what those touch.

    Attributes
    ----------
    fresh : TrainingSet
        The new documents, of which the model may keep only some. It is empty in `forget`.
    stayed : ndarray
        The rows of `old.documents` that are still kept. They come before the fresh ones.
    touched_labels : ndarray
        The rows of the labels that gain or lose an example. The taxonomy does not change.
    to_train : TrainingSet
        The documents to train on now: a sample of the old ones, and then the fresh ones.
    tfidf : Sparse (to_train, terms)
    """

    old: Evidence
    fresh: TrainingSet
    stayed: np.ndarray
    touched_labels: np.ndarray
    to_train: TrainingSet
    tfidf: Sparse

    @cached_property
    def fresh_tfidf(self) -> Sparse:
        total = len(self.to_train)
        return self.tfidf.take(np.arange(total - len(self.fresh), total))


@dataclass(frozen=True)
class TaxonomyChange:
    """Label `i` of `old` has become row `new_rows[i]` of `index`, or -1 if retired.

    Merged labels share a row. Sources update only the labels that the change touches.
    """

    old: Evidence
    index: LabelIndex
    changes: TaxonomyChanges
    new_rows: np.ndarray

    @property
    def size(self) -> int:
        return len(self.index)

    @cached_property
    def gone(self) -> np.ndarray:
        """The old rows of the merged and retired labels."""
        return self.old.index.rows([*self.changes.merged, *self.changes.retired])

    @cached_property
    def reworded(self) -> np.ndarray:
        """The new rows whose text must be read: added, renamed and reworded labels, and heirs."""
        changes = self.changes
        ids = *changes.added, *changes.renamed, *changes.reworded, *changes.merged.values()
        return np.unique(self.index.rows(ids))

    @cached_property
    def unchanged_rows(self) -> np.ndarray:
        """As `new_rows`, but with -1 for a label that is among the `reworded`."""
        return np.where(np.isin(self.new_rows, self.reworded), np.int32(-1), self.new_rows)

    @cached_property
    def moved(self) -> np.ndarray:
        """The new rows of the labels that have other parents, and of the heirs."""
        return np.unique(self.index.rows([*self.changes.moved, *self.changes.merged.values()]))

    @cached_property
    def old_rows(self) -> np.ndarray:
        """For each new row one of the old ones that lead to it, or -1."""
        live = np.flatnonzero(self.new_rows >= 0)
        rows = np.full(self.size, -1)
        rows[self.new_rows[live]] = live
        return rows

    @cached_property
    def inserted(self) -> np.ndarray:
        """The new rows that no old one leads to."""
        return np.flatnonzero(self.old_rows < 0)

    def summed(self, by_old_row: np.ndarray) -> np.ndarray:
        """Carry counts of shape (old labels,) over to the new rows."""
        live = self.new_rows >= 0
        return np.bincount(self.new_rows[live], by_old_row[live], self.size).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Batch:
    """Texts to tag. In training, `documents` is empty unless a source wants raw text."""

    evidence: Evidence
    tokens: TokenBatch
    documents: Sequence[Document]
    encode: Encode | None = None  # the pretrained encoder, if the model has one

    @classmethod
    def read(
        cls, evidence: Evidence, documents: Sequence[Document], encode: Encode | None = None
    ) -> "Batch":
        return cls(evidence, evidence.terms.read(documents), documents, encode)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def tfidf(self) -> Sparse:
        return self.evidence.terms.batch_tfidf(self.tokens)


@dataclass(frozen=True)
class Candidates:
    """The pairs of a text and a label that are scored, sorted by both.

    `by_text` has a row of labels for each text. The arrays have a value for each pair: `keys` is
    `text * len(index) + label`, and `nominated` marks those that a source proposed.
    """

    by_text: Ragged
    text: np.ndarray
    label: np.ndarray
    keys: np.ndarray
    nominated: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)


def cached(function: Callable[[Subject], Value]) -> Callable[[Subject], Value]:
    """Keep a function's result on its `Batch` or `Evidence`, so that sources share a search."""
    key = f"{function.__module__}.{function.__name__}"

    @wraps(function)
    def look_up(subject: Subject) -> Value:
        if key not in vars(subject):
            vars(subject).setdefault(key, function(subject))
        return cast(Value, vars(subject)[key])

    return look_up


def shared_by_folds(function: Callable[[Evidence, int], Rows]) -> Callable[[Evidence, int], Rows]:
    """Decorate a function of the evidence and the workers that has a row for each kept document.

    In a fresh fit it then runs once on the whole corpus, unless most of that is not kept. It must
    not read the documents' labels, which differ by fold.
    """
    key = f"{function.__module__}.{function.__name__}"

    @wraps(function)
    def look_up(evidence: Evidence, workers: int) -> Rows:
        whole, kept = evidence.whole, evidence.documents
        if whole is None or len(whole.documents) > 2 * len(kept):
            return function(evidence, workers)
        if key not in vars(whole):
            vars(whole)[key] = function(whole, workers)
        rows: Rows = vars(whole)[key]
        if len(kept) == len(rows):
            return rows
        return rows.take(whole.documents.positions.searchsorted(kept.positions))

    return look_up


@shared_by_folds
def kept_tfidf(evidence: Evidence, workers: int) -> Sparse:
    return evidence.documents.tfidf(evidence.terms, workers)


def floored_log(values: np.ndarray, floor: float) -> np.ndarray:
    return np.log(values + np.float32(floor))
