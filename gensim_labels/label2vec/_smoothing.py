"""Turn each trained vector towards its neighbours, at a small cost in loss."""

from dataclasses import replace

import numpy as np

from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.label2vec._graphs import REGION_PULL, LabelGraphs, Pull
from gensim_labels.label2vec._linalg import lengths, unit, whitening
from gensim_labels.label2vec._weights import Weights

PARTNER_PULL = Pull(1.5, half_at=1000)
RELATIVE_PULL = Pull(0.4, half_at=200)
TEXT_PULL = Pull(0.55, half_at=100)
LOSS_ALLOWANCE = 0.05  # smoothing is weakened until it adds no more than this share to the loss
RIDGE = 0.05


def smoothed(weights: Weights, graphs: LabelGraphs, strength: float, loss: float) -> Weights:
    """Smooth the labels that have pairs, and adapt the outputs. `loss` is that of `weights`."""
    tiles, rows = graphs.tiles, graphs.tiles.rows
    inputs = weights.vectors[rows]
    locks = weights.locks[rows, None]
    vectors = weights.vectors.copy()
    with single_threaded_blas():
        # Eq. 1 sees only the products of inputs and outputs, so this change of basis is free.
        basis = whitening(inputs, floor=0.5)
        old_inputs = inputs @ basis
        old_outputs = weights.syn1 @ np.linalg.inv(basis)
        directions = unit(old_inputs)
        by_corpus, by_vocabulary = _pulls(directions, graphs)

        allowed_loss = loss * (1 + LOSS_ALLOWANCE * max(1, strength))
        for share in (1, 1 / 2, 1 / 4, 1 / 8, 0):
            pull = share * strength
            turned = directions + pull * by_corpus
            turned = unit(turned @ whitening(turned, floor=0.2, power=min(pull, 1) / 2))
            turned = unit(turned + pull * by_vocabulary)
            rescaled = lengths(old_inputs) * turned
            new_inputs = locks * rescaled + (1 - locks) * inputs
            vectors[rows] = new_inputs
            # Moved into the outputs, this undoes much of what the smoothing did to the scores:
            # nearly all of it when there are fewer labels than dimensions.
            syn1 = old_outputs @ _linear_map(new_inputs, old_inputs, tiles.label_weights).T
            if not share or tiles.loss(vectors, syn1) <= allowed_loss:
                break

        # Labels that learned elsewhere have no neighbours here, but must follow the space.
        others = np.setdiff1d(np.flatnonzero(weights.trained), rows)
        if len(others):
            followed = vectors[others] @ _linear_map(inputs, new_inputs, np.ones(len(rows)))
            vectors[others] += weights.locks[others, None] * (followed - vectors[others])
    return replace(weights, vectors=vectors, syn1=syn1)


def _pulls(directions: np.ndarray, graphs: LabelGraphs) -> tuple[np.ndarray, np.ndarray]:
    """Return the pull of the corpus and that of the vocabulary, each of shape (rows, size)."""
    partners = graphs.partners(directions)
    partners = unit(partners @ whitening(partners, floor=0.2))
    by_corpus = PARTNER_PULL.on(graphs.evidence) * partners
    by_hierarchy = np.zeros_like(directions)
    if graphs.hierarchy_share:
        by_hierarchy += RELATIVE_PULL.on(graphs.evidence) * graphs.relatives(directions)
        by_hierarchy += REGION_PULL.on(graphs.evidence) * graphs.regions(directions)
    by_text = np.zeros_like(directions)
    if graphs.text_share:
        by_text += TEXT_PULL.on(graphs.evidence) * graphs.similar_texts(directions)
    return by_corpus, graphs.hierarchy_share * by_hierarchy + graphs.text_share * by_text


def _linear_map(source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Find the matrix (size, size) that best turns the rows of `source` into those of `target`.

    This is weighted least squares, with a ridge that draws the result towards the identity.
    """
    weighted = source.T * weights.astype(np.float32)
    gram = (weighted @ source).astype(np.float64)
    ridge = RIDGE * max(np.trace(gram), 1e-20) / len(gram) * np.eye(len(gram))
    return np.linalg.solve(gram + ridge, weighted @ target + ridge).astype(np.float32)
