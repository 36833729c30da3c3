"""Turn each trained vector towards its neighbours, at a small cost in loss."""

from collections.abc import Callable

import numpy as np

from gensim_labels.label2vec._graphs import REGION_PULL, LabelGraphs, Pull
from gensim_labels.label2vec._linalg import lengths, unit, whitening

PARTNER_PULL = Pull(1.5, half_at=1000)
RELATIVE_PULL = Pull(0.3, half_at=200)
LOSS_ALLOWANCE = 0.05  # smoothing is weakened until it adds no more than this share to the loss
RIDGE = 0.05


def smooth(
    inputs: np.ndarray,
    outputs: np.ndarray,
    graphs: LabelGraphs,
    *,
    strength: float,
    loss_before: float,
    current_loss: Callable[[], float],
) -> None:
    """Smooth `inputs` (rows, size) in place, and adapt `outputs` (nodes, size) to them."""
    # Eq. 1 sees only the products of inputs and outputs, so this change of basis is free.
    basis = whitening(inputs, floor=0.5)
    old_inputs = inputs @ basis
    old_outputs = outputs @ np.linalg.inv(basis)
    directions = unit(old_inputs)

    partners = graphs.partners(directions)
    partners = unit(partners @ whitening(partners, floor=0.2))
    by_corpus = PARTNER_PULL.on(graphs.uses) * partners
    by_hierarchy = np.zeros_like(directions)
    if graphs.hierarchy_share:
        by_hierarchy += RELATIVE_PULL.on(graphs.uses) * graphs.relatives(directions)
        by_hierarchy += REGION_PULL.on(graphs.uses) * graphs.regions(directions)

    allowed_loss = loss_before * (1 + LOSS_ALLOWANCE * max(1, strength))
    for share in (1, 1 / 2, 1 / 4, 1 / 8, 0):
        pull = share * strength
        turned = directions + pull * by_corpus
        turned = unit(turned @ whitening(turned, floor=0.2, power=min(pull, 1) / 2))
        turned = unit(turned + pull * graphs.hierarchy_share * by_hierarchy)
        inputs[:] = lengths(old_inputs) * turned
        outputs[:] = old_outputs @ _map_back(inputs, old_inputs, graphs.tiles.label_weights).T
        if not share or current_loss() <= allowed_loss:
            break


def _map_back(new: np.ndarray, old: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Find the matrix (size, size) that best turns the new inputs into the old, by least squares.

    Moved into the outputs, it undoes much of what the smoothing did to the scores: nearly all of
    it when there are fewer labels than dimensions.
    """
    weighted = new.T * weights.astype(np.float32)
    gram = (weighted @ new).astype(np.float64)
    ridge = RIDGE * np.trace(gram) / len(gram) * np.eye(len(gram))
    return np.linalg.solve(gram + ridge, weighted @ old + ridge).astype(np.float32)
