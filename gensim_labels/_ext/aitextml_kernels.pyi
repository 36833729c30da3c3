import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse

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
        locks: np.ndarray | None = None,
    ) -> None: ...

class RankLayer:
    def __init__(
        self,
        *,
        labels: np.ndarray,
        locks: np.ndarray,
        bilinear: np.ndarray,
        table: np.ndarray,
        seen_count: int,
        margin: float,
        max_draws: int,
        bias: np.ndarray | None = None,
    ) -> None: ...

class BagLayer:
    def __init__(
        self,
        *,
        words: np.ndarray,
        word_locks: np.ndarray,
        word_squares: np.ndarray,
        descriptions: Sparse,
        own: np.ndarray,
        own_rates: np.ndarray,
        own_squares: np.ndarray,
        bias_squares: np.ndarray,
        word_rate: float,
        description_rate: float,
        bias_rate: float,
        rank_weight: float,
    ) -> None: ...

class ContextLayer:
    def __init__(
        self,
        words: WordLayer,
        *,
        documents: Ragged,
        descriptions: Ragged,
        described: np.ndarray,
        keep: np.ndarray,
        damping: np.ndarray,
        window: int,
        input_scale: float,
        bias_input: float,
        output_rate: float,
        window_rate: float,
        sum_weight: float,
        document_weight: float,
        description_weight: float,
    ) -> None: ...

def train(
    words: WordLayer,
    ranker: RankLayer,
    *,
    documents: np.ndarray,
    document_locks: np.ndarray,
    rows: np.ndarray,
    texts: Ragged,
    label_sets: Ragged,
    descriptions: Ragged,
    positions: np.ndarray,
    rank_rate: float,
    doc_rate: float,
    label_rate: float,
    seed: int,
) -> np.ndarray: ...
def train_bags(
    layer: BagLayer,
    ranker: RankLayer,
    contexts: ContextLayer,
    *,
    documents: np.ndarray,
    document_locks: np.ndarray,
    rows: np.ndarray,
    texts: Sparse,
    label_sets: Ragged,
    positions: np.ndarray,
    dropout: float,
    seed: int,
) -> np.ndarray: ...
def infer(words: WordLayer, texts: Ragged, rates: np.ndarray, seed: int) -> np.ndarray: ...
def score(
    documents: np.ndarray, bilinear: np.ndarray, labels: np.ndarray, rows: np.ndarray
) -> np.ndarray: ...
