"""What every model has: a taxonomy, the common options, and their part of the saved state."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels._base.display import model_html
from gensim_labels._base.encoding import CorpusReport
from gensim_labels._base.epochs import EpochLoop
from gensim_labels._base.keyed_vectors import (
    accept_integer_keys,
    attach,
    attachments,
    refill,
    restore_order,
)
from gensim_labels._base.queries import LabelQueries
from gensim_labels._base.resolving import LabelResolver, unknown_policy
from gensim_labels._storage.fields import State
from gensim_labels._storage.saveable import Saveable
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, writable_path
from gensim_labels._utils.progress import progress_option
from gensim_labels._utils.snapshots import reads, shallow_copy, writes
from gensim_labels._utils.threads import single_threaded_blas, worker_count
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import (
    Label,
    Taxonomy,
    TaxonomyChanges,
    as_taxonomy,
    compare,
    row_mapping,
    with_history,
)


@dataclass
class CommonState:
    taxonomy: Taxonomy
    open_vocabulary: bool
    workers: int
    seed: int
    unknown_labels: str
    corpus_report: CorpusReport
    comment: Any


class LabelModel(Saveable, LabelQueries):
    """The base class of Label2Vec, AiTextML and Tagger.

    List it before a gensim class among the bases, so that its `save` and `load` win.
    Mark each public method with `reads` or `writes`, and keep to the rule of `_utils.snapshots`.
    """

    workers: int
    seed: int
    unknown_labels: str
    corpus_report: CorpusReport

    comment: Any = None  # the caller's own note, as in gensim
    _key_orders: Mapping[str, list[str]] = {}  # the model's own order of `wv`, `dv` and `lv`
    # The vectors whose keys are ids, so that the integer 2 means "2". A word is never an integer.
    _keyed_by_id: ClassVar[tuple[str, ...]] = ("lv",)

    # These belong to the program that is running, and are not saved.
    progress: bool | None = None
    _is_training = False
    _first_callbacks: Sequence[Any] = ()
    _first_checkpoint: Path | None = None

    @property
    @reads
    def label_counts(self) -> dict[str, int]:
        """The number of training documents of each label; 0 for a new one.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> Label2Vec([["tea", "cup"], ["coffee", "cup"]]).label_counts
        {'coffee': 1, 'cup': 2, 'tea': 1}
        """
        return dict(zip(self.taxonomy.index.ids, self._label_counts.tolist(), strict=True))

    @writes
    def update_taxonomy(self, taxonomy: Taxonomy) -> TaxonomyChanges:
        """Move to another release of the vocabulary, without training.

        A label that keeps its id keeps what it learned. A new one is predicted from its text, a
        merged one passes its examples to its heir, and a retired one is never suggested again.

        Parameters
        ----------
        taxonomy : Taxonomy
            The whole new release.

        Returns
        -------
        TaxonomyChanges
            The ids that were added, renamed, reworded, moved, merged and retired.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> model = Label2Vec([["tea", "cup"], ["tea", "mug"]])
        >>> model.update_taxonomy(model.taxonomy.edit(merge={"mug": "cup"})).merged
        {'mug': 'cup'}
        """
        changes = self._move_to(as_taxonomy(taxonomy))
        self._open_vocabulary = False
        return changes

    @writes
    def add_labels(self, labels: Iterable[Label]) -> TaxonomyChanges:
        """Add labels, which can be predicted at once from their text and place.

        Parameters
        ----------
        labels : list of Label
            Parents may be given by id or by name. A label with nothing to go by brings a warning.

        Returns
        -------
        TaxonomyChanges
            Its `added` has their ids.

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> model = Label2Vec([["tea", "cup"], ["beer", "glass"]] * 20, workers=1)
        >>> model.add_labels([Label("green tea")]).added
        ('green tea',)
        >>> model.similar("green tea", topn=1)["id"].item()
        'tea'
        """
        return self._move_to(self.taxonomy.edit(add=labels))

    @reads
    def _repr_html_(self) -> str:
        return model_html(self, self.label_counts)

    def _move_to(self, taxonomy: Taxonomy) -> TaxonomyChanges:
        self._require_idle("change the taxonomy")
        if not len(taxonomy):
            raise InputError("The new taxonomy has no labels")
        changes = compare(self.taxonomy, taxonomy)
        taxonomy = with_history(self.taxonomy, taxonomy, changes)
        if changes:
            new_rows = row_mapping(self.taxonomy, taxonomy, changes)
            with single_threaded_blas():
                self._adopt_taxonomy(taxonomy, changes, new_rows)
        else:
            self.taxonomy = taxonomy
        return changes

    def _adopt_taxonomy(
        self, taxonomy: Taxonomy, changes: TaxonomyChanges, new_rows: np.ndarray
    ) -> None:
        """Move to `taxonomy`, where old row `i` is `new_rows[i]`, or -1 if retired.

        Merged labels share a new row. Compute first and assign last, `self.taxonomy` included, so
        that an error leaves the model whole.
        """
        raise NotImplementedError

    def _set_up(
        self,
        taxonomy: Taxonomy | None,
        *,
        workers: int | None,
        seed: int,
        progress: bool | None,
        unknown_labels: str,
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        comment: Any = None,
    ) -> None:
        """Check the common options. The first `train` uses `callbacks` and `checkpoint`."""
        self.taxonomy = Taxonomy() if taxonomy is None else as_taxonomy(taxonomy)
        # With no taxonomy to check against, each corpus may bring new flat labels.
        self._open_vocabulary = taxonomy is None
        self.workers = worker_count(workers)
        self.seed = checks.integer("seed", seed, low=0, high=2**32 - 1)
        self.progress = progress_option(progress)
        self.unknown_labels = unknown_policy(unknown_labels)
        self.corpus_report = CorpusReport()
        self.comment = comment
        self._first_callbacks = checks.callbacks(callbacks)
        self._first_checkpoint = writable_path("checkpoint", checkpoint)

    def _set_vectors(
        self, name: str, keys: Sequence[str], vectors: np.ndarray, counts: np.ndarray | None = None
    ) -> None:
        """Set the rows of `wv`, `dv` or `lv`. It stays the same object, as gensim's users expect.

        Until the next call, the model's methods find the rows in this order, even if a user sorts
        them, and `save` keeps their locks and `set_vecattr` values.
        """
        target = vars(self).setdefault(name, KeyedVectors(vectors.shape[1]))
        refill(target, keys, vectors, counts)
        if name in self._keyed_by_id:
            accept_integer_keys(target)
        self._key_orders = {**self._key_orders, name: target.index_to_key}

    def _copy_for_reading(self) -> Self:
        copy = shallow_copy(self)
        for name, value in vars(copy).items():
            if isinstance(value, KeyedVectors):  # writers refill these
                vars(copy)[name] = shallow_copy(value)
        copy._restore_key_orders()
        return copy

    def _begin_change(self) -> None:
        super()._begin_change()
        self._restore_key_orders()

    def _restore_key_orders(self) -> None:
        for name, keys in self._key_orders.items():
            target = vars(self)[name]
            was_sorted = target.index_to_key is not keys
            restore_order(target, keys)
            if was_sorted and name in self._keyed_by_id:
                accept_integer_keys(target)

    def _resolver(self) -> LabelResolver:
        return LabelResolver(
            self.taxonomy, self.unknown_labels, open_vocabulary=self._open_vocabulary
        )

    @contextmanager
    def _training(
        self, callbacks: Iterable[Any], checkpoint: PathLike | None
    ) -> Iterator[EpochLoop]:
        """Wrap one call of `train`. `on_train_end` is called when the block has ended."""
        self._require_idle("call train")
        self._require_writable()
        listeners = checks.callbacks(callbacks) or self._first_callbacks
        path = writable_path("checkpoint", checkpoint) or self._first_checkpoint
        loop = EpochLoop(partial(self._notify, listeners), listeners, path)
        self._is_training = True
        try:
            yield loop
        finally:
            self._is_training = False
        self._first_callbacks, self._first_checkpoint = (), None
        loop.notify("on_train_end")

    def _notify(self, callbacks: Sequence[Any], event: str) -> None:
        self._note_own_attributes()
        try:
            for callback in callbacks:
                getattr(callback, event)(self)
        finally:
            self._note_users_attributes()

    def _require_idle(self, action: str) -> None:
        """Refuse an action during training: a run holds row numbers, which must not change."""
        if self._is_training:
            raise InputError(f"A callback cannot {action} while the model trains")

    def _common_state(self) -> CommonState:
        return CommonState(
            taxonomy=self.taxonomy,
            open_vocabulary=self._open_vocabulary,
            workers=self.workers,
            seed=self.seed,
            unknown_labels=self.unknown_labels,
            corpus_report=self.corpus_report,
            comment=self.comment,
        )

    def _set_common_state(self, state: CommonState) -> None:
        self.taxonomy = state.taxonomy
        self._open_vocabulary = state.open_vocabulary
        self.workers = state.workers
        self.seed = state.seed
        self.unknown_labels = state.unknown_labels
        self.corpus_report = state.corpus_report
        self.comment = state.comment

    def _dump(self) -> State:
        attached = {name: attachments(vars(self)[name]) for name in self._key_orders}
        return {**super()._dump(), "attached": {name: x for name, x in attached.items() if x}}

    def _fill(self, state: State, version: int) -> None:
        attached = state.get("attached", {})
        super()._fill(state, version)
        for name, saved in attached.items():
            attach(getattr(self, name), saved)


def label_resolver(model: LabelModel) -> LabelResolver:
    """Return a resolver that reads labels as the model's training does."""
    return model._resolver()


def label_count_array(model: LabelModel) -> np.ndarray:
    """Return `label_counts` by row, of shape (labels,)."""
    return model._label_counts
