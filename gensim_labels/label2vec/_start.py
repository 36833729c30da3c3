"""The first weights: random, from a randomised SVD of the pairs' positive PMI, or the caller's."""

import logging

import numpy as np
import scipy.linalg
from gensim.models import KeyedVectors

from gensim_labels._base.starts import Start, label_start
from gensim_labels._utils.seeds import generator
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.label2vec._data import TrainingData
from gensim_labels.label2vec._graphs import REGION_PULL, LabelGraphs
from gensim_labels.label2vec._hyperparameters import Hyperparameters
from gensim_labels.label2vec._linalg import principal, unit, whitening
from gensim_labels.label2vec._summing import PairSummer
from gensim_labels.label2vec._weights import Weights, random_weights

logger = logging.getLogger(__name__)

LENGTH = 1.5
NOISE = 0.05  # separates equal rows, and fills the directions that the SVD lacks
OVERSAMPLING = 32
POWER_ITERATIONS = 2


def first_weights(
    data: TrainingData,
    hyperparameters: Hyperparameters,
    summer: PairSummer,
    given: KeyedVectors | None,
) -> tuple[Weights, LabelGraphs | None]:
    """Return the first weights, and the graphs of a spectral start, which training needs again."""
    weights = random_weights(
        data.taxonomy.index,
        data.uses,
        vector_size=hyperparameters.vector_size,
        seed=summer.seed,
        use_hierarchy=hyperparameters.hierarchy_weight > 0,
    )
    graphs = None
    if hyperparameters.init == "spectral":
        totals = summer.totals(data, sampled=True)
        # `build_vocab` may get a corpus without pairs, and `train` a later one that has some.
        if totals.has_pairs(hyperparameters.hierarchy_weight):
            graphs = summer.graphs(totals, weights.tree)
            _start_spectrally(weights, graphs, summer.seed, regions=hyperparameters.solver == "sgd")
    if given is not None:
        _start_from_given(weights, label_start(given, data.taxonomy))
    return weights, graphs


def _start_spectrally(weights: Weights, graphs: LabelGraphs, seed: int, *, regions: bool) -> None:
    """Set the vectors of the labels that have pairs."""
    logger.info("finding first vectors from %i distinct label pairs", graphs.tiles.pairs)
    rng = generator(seed, "start")
    size = weights.vectors.shape[1]
    with single_threaded_blas():
        factors = _left_factors(graphs, size, rng)
        vectors = NOISE * unit(rng.standard_normal((len(factors), size), dtype=np.float32))
        vectors[:, : factors.shape[1]] += factors
        if regions and graphs.hierarchy_share:
            pull = graphs.hierarchy_share * REGION_PULL.on(graphs.evidence)
            vectors += pull * graphs.regions(vectors)
    weights.vectors[graphs.tiles.rows] = LENGTH * unit(vectors)


def _start_from_given(weights: Weights, given: Start) -> None:
    """Copy the caller's vectors, and rotate the others into their space."""
    rows, vectors = given
    with single_threaded_blas():
        rotation, _ = scipy.linalg.orthogonal_procrustes(weights.vectors[rows], unit(vectors))
        weights.vectors[:] = weights.vectors @ rotation.astype(np.float32)
    weights.vectors[rows] = vectors
    weights.trained[rows] = True


def _left_factors(graphs: LabelGraphs, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return the unit rows of U·√Σ, partly whitened, of shape (rows, at most `size`)."""
    # SciPy's solvers would need a copy of the matrix, and multiply on one thread.
    ppmi = graphs.ppmi
    labels = len(ppmi.leaf_rows)
    sketch = rng.standard_normal((labels, min(size + OVERSAMPLING, labels)), dtype=np.float32)
    for _ in range(POWER_ITERATIONS):
        left = principal(ppmi.multiply(sketch), power=0)
        sketch = principal(ppmi.multiply(left, transposed=True), power=0)
    factors = principal(ppmi.multiply(sketch), power=0.5)[:, :size]
    return unit(factors @ whitening(factors, floor=0.1, power=0.25))
