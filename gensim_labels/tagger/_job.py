"""The settings of one call that trains or updates a Tagger."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gensim_labels._storage.checkpoint import Checkpoint
from gensim_labels._utils.seeds import stable_seed


@dataclass(frozen=True)
class Job:
    language: str | None
    vector_size: int
    epochs: int
    alpha: float
    max_documents: int
    seed: int
    workers: int
    progress: bool | None
    checkpoint: Checkpoint | None
    on_epoch_begin: Callable[[], None]
    on_epoch_end: Callable[[float, bool], None]  # the loss, and whether a checkpoint gave it

    def rng(self, *purpose: object) -> np.random.Generator:
        """Give each use its own generator, so that neither threads nor a resumed run shift it."""
        return np.random.default_rng(stable_seed(self.seed, *purpose))
