"""What a Tagger saves. The fields' names are part of the file format."""

from dataclasses import dataclass

from gensim_labels._base.encoders import EncoderSignature
from gensim_labels._base.model import CommonState
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._state import SavedState
from gensim_labels.tagger._training._examples import Examples


@dataclass
class Hyperparameters:
    """The options that are attributes of the model."""

    language: str | None
    vector_size: int
    epochs: int
    alpha: float
    min_alpha: float
    max_documents: int
    unlabelled: str | None


@dataclass
class SavedTagger:
    """The model file's content. `examples` are there only where `load` has found their file."""

    common: CommonState
    options: Hyperparameters
    finds_language: bool
    losses: list[dict[str, float]]
    state: SavedState | None
    encoder: EncoderSignature | None
    word_start: WordStart | None
    examples: Examples | None = None
