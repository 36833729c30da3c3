"""What a mode of AiTextML must do: train the weights, and turn text into vectors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from gensim_labels._base.options import Schedule
from gensim_labels._utils.ragged import Ragged
from gensim_labels.aitextml._options import Options
from gensim_labels.aitextml._state import Weights
from gensim_labels.aitextml._words import Vocabulary
from gensim_labels.errors import InputError


@dataclass(frozen=True)
class TrainingData:
    """What one call of `train` goes over in each epoch."""

    texts: Ragged  # word rows, by document
    labels: Ragged  # label rows, by document
    document_rows: np.ndarray  # (documents,) rows of dv
    descriptions: Ragged  # word rows, by label; empty for a label whose text is not trained on
    seen: np.ndarray  # the rows of the labels that have examples


@dataclass(frozen=True)
class Mode(ABC):
    """A model's parts, checked, and the computations on them. It is made anew for each use."""

    options: Options
    seed: int
    vocabulary: Vocabulary
    weights: Weights
    cum_table: np.ndarray
    noise_guide: np.ndarray

    @abstractmethod
    def train(
        self, data: TrainingData, positions: np.ndarray, alpha: float, epoch: int
    ) -> np.ndarray:
        """Train on some documents, in place. Several threads call this at once.

        Gives the sums (2, 3) of the rank, document and label losses, above their numbers of terms.
        """

    @abstractmethod
    def embed_documents(self, texts: Ragged, schedule: Schedule) -> np.ndarray:
        """Give vectors (texts, size), which do not depend on the batch. No words give zeros."""

    @abstractmethod
    def embed_labels(self, texts: Ragged) -> np.ndarray:
        """Give vectors (texts, size) for labels that have no examples."""

    def epoch_losses(self, sums: np.ndarray) -> dict[str, float]:
        """Turn the sums that `train` gave in an epoch into means."""
        means = sums[0] / np.maximum(sums[1], 1)
        if not np.isfinite(means).all() or not np.isfinite(self.weights.bilinear).all():
            raise InputError("Training diverged: the weights are not finite. Lower alpha.")
        options = self.options
        total = means @ [options.rank_weight, options.doc_weight, options.label_weight]
        rank, document, label = means.tolist()
        return {"rank": rank, "document": document, "label": label, "total": float(total)}
