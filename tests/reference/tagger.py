"""The loss of Tagger's joint space, written out one document and one label at a time."""

import numpy as np


def space_loss(table, recipes, labels, log_counts, stands_for, sharpness):
    """`recipes` has the documents' rows and then the pooled labels'; `labels` index the pool."""
    vectors = recipes @ table
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    documents, pool = vectors[: len(labels)], vectors[len(labels) :]
    total = 0.0
    for document, right in zip(documents, labels, strict=True):
        odds = np.exp(sharpness * pool @ document + log_counts)
        wrong = sum(stands_for[k] * odds[k] for k in range(len(pool)) if k not in right)
        total -= sum(np.log(odds[k] / (odds[k] + wrong)) for k in right) / np.sqrt(len(right))
    return total


def numeric_gradient(function, values, step=1e-6):
    gradient = np.zeros(values.shape)
    for place in np.ndindex(values.shape):
        nudge = np.zeros(values.shape)
        nudge[place] = step
        gradient[place] = (function(values + nudge) - function(values - nudge)) / (2 * step)
    return gradient
