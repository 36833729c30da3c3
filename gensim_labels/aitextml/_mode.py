"""What a mode of AiTextML must do: start the weights, train them, and turn text into vectors."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gensim_labels._base.options import Schedule
from gensim_labels._utils.ragged import Ragged
from gensim_labels.aitextml._hyperparameters import Hyperparameters
from gensim_labels.aitextml._space import Locks, Space
from gensim_labels.aitextml._tokenizer import TextReader
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import Label, LabelIndex


@dataclass(frozen=True)
class TrainingData:
    """What one call of `train` goes over in each epoch. Words are rows of `wv`."""

    sizes: np.ndarray  # (documents,) tokens
    tokens: Ragged  # by document
    title_lengths: np.ndarray  # (documents,) how many of the tokens are the title's
    labels: Ragged  # label rows, by document
    document_rows: np.ndarray  # (documents,) rows of dv
    description_tokens: Ragged  # by label; empty for a label whose text is not trained on
    # The same two in the form that the mode ranks by: the words mode has a weight for each word.
    texts: Ragged
    descriptions: Ragged


class Steps(NamedTuple):
    """A mode's part of one epoch, which changes a space in place.

    Several threads call `train` with some documents' positions and a rate. It returns an array
    (2, losses): each loss's sum in the first row, and its number of terms in the second. `finish`
    is called once, after the last document.
    """

    train: Callable[[np.ndarray, float], np.ndarray]
    finish: Callable[[], None] = lambda: None


class Embedded(NamedTuple):
    vectors: np.ndarray  # (texts, size)
    known: np.ndarray  # (texts,) whether the model knows a word of the text


@dataclass(frozen=True)
class Mode(ABC):
    """A model's checked options, and the computations that depend on its mode."""

    options: Hyperparameters
    seed: int
    reader: TextReader

    # The default `min_count` is lowered until at most this share of a corpus's tokens is UNK.
    max_unknown_share: ClassVar[float]
    word_extras: ClassVar[tuple[str, ...]] = ()
    label_extras: ClassVar[tuple[str, ...]] = ()

    @property
    @abstractmethod
    def output_size(self) -> int:
        """The width of `syn1neg`."""

    @abstractmethod
    def start_words(self, words: list[str], known: int) -> np.ndarray:
        """Return the first vectors (new words, size) of `words[known:]`."""

    @abstractmethod
    def start_labels(self, space: Space, labels: Sequence[Label], uses: np.ndarray) -> np.ndarray:
        """Return the first vectors (labels, size), for a corpus with these `uses` (labels,)."""

    def weighted(self, space: Space, data: TrainingData, index: LabelIndex) -> TrainingData:
        """Return `data` with the `texts` and `descriptions` that this mode ranks by."""
        return data

    @abstractmethod
    def epoch(self, space: Space, locks: Locks, data: TrainingData, seed: int) -> Steps:
        """Prepare one pass over `data`."""

    @abstractmethod
    def embed_documents(
        self, space: Space, documents: Sequence[Document], schedule: Schedule | None = None
    ) -> Embedded:
        """Return the documents' vectors, which are zero where no word is known.

        A vector does not depend on its batch. A mode that fits vectors does so by `schedule`, or
        else by the model's options.
        """

    @abstractmethod
    def embed_labels(self, space: Space, labels: Sequence[Label]) -> Embedded:
        """Place labels that have no examples by their text."""

    @abstractmethod
    def scores(
        self, space: Space, index: LabelIndex, documents: Sequence[Document], rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores (documents, rows) of these label rows, and `Embedded.known`."""

    @abstractmethod
    def word_logits(self, space: Space, context: list[str]) -> np.ndarray:
        """Score each word (words,) as the one that is missing amid these known words."""

    def keyword_scores_for_label(self, space: Space, index: LabelIndex, row: int) -> np.ndarray:
        """Return what a search adds to each training document's score, for this label's words."""
        return np.zeros(len(space.dv), np.float32)

    def keyword_scores_for_text(self, space: Space, text: Document) -> np.ndarray:
        """Return what a search adds to each training document's score, for this text's words."""
        return np.zeros(len(space.dv), np.float32)

    def merged_labels(self, means: np.ndarray) -> np.ndarray:
        """Return the vectors (heirs, size) of merged labels, from the means of those merged."""
        return means

    def begin_run(self, space: Space, locks: Locks, data: TrainingData, index: LabelIndex) -> Space:
        """Return the space with what must be learned before the first epoch."""
        return space

    def finish_run(self, space: Space, locks: Locks, data: TrainingData) -> Space:
        """Return the space as it should be after the last epoch. Its arrays may change in place."""
        return space

    def prepare_scoring(self, space: Space, index: LabelIndex) -> None:  # noqa: B027
        """Fill the caches that `scores` reads."""
