"""What every model has: a taxonomy, the common options, and their part of the saved state."""

from typing import Any

from gensim_labels._base.encoding import (
    CorpusReport,
    EncodedCorpus,
    Tokenizer,
    encode_corpus,
    unknown_policy,
)
from gensim_labels._base.queries import LabelQueries
from gensim_labels._storage.file import Saveable, State
from gensim_labels._utils import checks
from gensim_labels._utils.threads import progress_option, worker_count
from gensim_labels.taxonomy import Taxonomy, as_taxonomy


class LabelModel(Saveable, LabelQueries):
    """List this before a gensim class among the bases, so that its `save` and `load` win."""

    workers: int
    seed: int
    progress: bool | None
    unknown_labels: str
    corpus_report: CorpusReport

    def _set_up(
        self,
        taxonomy: Taxonomy | None,
        *,
        workers: int | None,
        seed: int,
        progress: bool | None,
        unknown_labels: str,
    ) -> None:
        self.taxonomy = Taxonomy() if taxonomy is None else as_taxonomy(taxonomy)
        # With no taxonomy to check against, each corpus may bring new flat labels.
        self._open_vocabulary = taxonomy is None
        self.workers = worker_count(workers)
        self.seed = checks.integer("seed", seed, low=0, high=2**32 - 1)
        self.progress = progress_option(progress)
        self.unknown_labels = unknown_policy(unknown_labels)
        self.corpus_report = CorpusReport()

    def _encode(self, corpus: Any, tokenizer: Tokenizer | None = None) -> EncodedCorpus:
        """Read a corpus, leaving the model as it is.

        The caller then adopts the result's `report`, and its `taxonomy`, which may have grown.
        """
        return encode_corpus(
            corpus,
            self.taxonomy,
            open_vocabulary=self._open_vocabulary,
            unknown_labels=self.unknown_labels,
            tokenizer=tokenizer,
            progress=self.progress,
        )

    def _tell(self, callbacks: list[Any], event: str) -> None:
        for callback in callbacks:
            getattr(callback, event)(self)

    def _common_state(self) -> State:
        return {
            "taxonomy": self.taxonomy.__getstate__(),
            "open_vocabulary": self._open_vocabulary,
            "workers": self.workers,
            "seed": self.seed,
            "unknown_labels": self.unknown_labels,
            "corpus_report": self.corpus_report._state(),
        }

    def _set_common_state(self, state: State) -> None:
        self.taxonomy = Taxonomy._from_state(state["taxonomy"])
        self._open_vocabulary = state["open_vocabulary"]
        self.workers = state["workers"]
        self.seed = state["seed"]
        self.unknown_labels = state["unknown_labels"]
        self.corpus_report = CorpusReport(**state["corpus_report"])
        # Bars belong to the program that is running, not to the file. A resumed run keeps its own.
        self.progress = getattr(self, "progress", None)
