"""Eq. 1 to 3 of "On Learning Vector Representations in Hierarchical Label Spaces", in float64."""

import numpy as np


def pairs(label_sets, ancestors, hierarchy_weight):
    """Give (label, target, weight) for each term of Eq. 1. `ancestors` maps a label to a list."""
    for labels in label_sets:
        for label in labels:
            for target in ancestors(label) if hierarchy_weight else []:
                yield label, target, hierarchy_weight / (len(labels) * len(ancestors(label)))
            for target in labels:
                if target != label:
                    yield label, target, 1 / (len(labels) * (len(labels) - 1))


def pair_terms(vector, nodes, codes):
    """Give −log p of Eq. 3, and its gradients for the input and for the path's nodes."""
    signs = np.where(np.asarray(codes) == 0, 1.0, -1.0)
    margins = signs * (nodes @ vector)
    slopes = -signs * np.exp(-np.logaddexp(0, margins))
    return np.logaddexp(0, -margins).sum(), slopes @ nodes, np.outer(slopes, vector)


def objective(inputs, outputs, paths, weighted_pairs):
    """Give the summed loss, the summed weight, and the gradients of that loss."""
    inputs, outputs = inputs.astype(np.float64), outputs.astype(np.float64)
    total, mass, by_input, by_output = 0.0, 0.0, np.zeros_like(inputs), np.zeros_like(outputs)
    for label, target, weight in weighted_pairs:
        nodes, codes = paths[target]
        loss, for_input, for_nodes = pair_terms(inputs[label], outputs[nodes], codes)
        total, mass = total + weight * loss, mass + weight
        by_input[label] += weight * for_input
        by_output[nodes] += weight * for_nodes
    return total, mass, by_input, by_output


def descend(inputs, outputs, paths, weighted_pairs, rate, max_step=np.inf):
    """Give the weights after one step for each pair in turn."""
    inputs, outputs = inputs.astype(np.float64), outputs.astype(np.float64)
    for label, target, weight in weighted_pairs:
        nodes, codes = paths[target]
        _, for_input, for_nodes = pair_terms(inputs[label], outputs[nodes], codes)
        inputs[label] -= min(rate * weight, max_step) * for_input
        outputs[nodes] -= min(rate * weight, max_step) * for_nodes
    return inputs, outputs
