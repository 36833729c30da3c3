import numpy as np

from gensim_labels._utils.ragged import Ragged

USES_AVX2: bool

class WordLayer:
    def __init__(
        self,
        inputs: np.ndarray,
        outputs: np.ndarray,
        cumulative: np.ndarray,
        guide: np.ndarray,
        padding: int,
        negative: int,
    ) -> None: ...

class RankLayer:
    def __init__(
        self,
        labels: np.ndarray,
        bilinear: np.ndarray,
        seen: np.ndarray,
        margin: float,
        max_draws: int,
    ) -> None: ...

def train(
    words: WordLayer,
    ranker: RankLayer,
    documents: np.ndarray,
    rows: np.ndarray,
    texts: Ragged,
    label_sets: Ragged,
    descriptions: Ragged,
    positions: np.ndarray,
    *,
    rank_rate: float,
    doc_rate: float,
    label_rate: float,
    seed: int,
) -> np.ndarray: ...
def infer(words: WordLayer, texts: Ragged, rates: np.ndarray, seed: int) -> np.ndarray: ...
def score(
    documents: np.ndarray, bilinear: np.ndarray, labels: np.ndarray, rows: np.ndarray
) -> np.ndarray: ...
