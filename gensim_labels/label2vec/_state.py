"""What a saved Label2Vec holds."""

from dataclasses import dataclass

from gensim_labels._base.model import CommonState
from gensim_labels.label2vec._counts import CountsState
from gensim_labels.label2vec._hyperparameters import Hyperparameters
from gensim_labels.label2vec._weighted_pairs import PairSums
from gensim_labels.label2vec._weights import Weights


@dataclass
class Tallies:
    """Word2Vec's attributes of these names."""

    train_count: int
    total_train_time: float
    corpus_count: int
    corpus_total_words: int


@dataclass
class Label2VecState:
    common: CommonState
    hyperparameters: Hyperparameters
    tallies: Tallies
    losses: list[dict[str, float]]
    history: int
    weights: Weights | None  # None before the first corpus
    # What the counts solver has trained on.
    counts: CountsState | None
    pair_sums: PairSums | None
