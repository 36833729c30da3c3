"""What steers one call that trains or updates a Tagger."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gensim_labels._base.epochs import EpochLoop
from gensim_labels._base.options import Schedule
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.corpus import Document
from gensim_labels.tagger._settings import ScoringConstants, TermConstants
from gensim_labels.tagger._space._word_start import WordStart

if TYPE_CHECKING:  # the sources of evidence import this module
    from gensim_labels.tagger._evidence._encoder._reading import EncoderRun


@dataclass(frozen=True)
class TrainingRun:
    """One call that trains or updates a Tagger. It never changes, and nothing here is saved.

    `settings` and `term_settings` are the model's, or for a first fit the defaults. `raw_text`
    returns a document by its position, and is None unless a source of evidence wants raw text.
    """

    settings: ScoringConstants
    term_settings: TermConstants
    vector_size: int
    max_documents: int
    seed: int
    workers: int
    progress: bool | None
    epochs: "Epochs | None"  # None when only the taxonomy changes
    encoder: "EncoderRun | None" = None
    word_start: WordStart | None = None
    raw_text: Callable[[int], Document] | None = None

    def rng(self, *purpose: object) -> np.random.Generator:
        """Give each use its own generator, so that neither threads nor a resumed run shift it."""
        return np.random.default_rng(stable_seed(self.seed, *purpose))


@dataclass(frozen=True)
class Epochs:
    """The joint space's passes in one call of `train`."""

    schedule: Schedule
    update_alpha: float  # the first rate where a trained space goes on learning
    loop: EpochLoop
    identity: object  # tells a checkpoint its own run
    report_losses: Callable[[list[float]], None]
