"""Score candidates by fixed weights, where there are too few documents to fit a ranker."""

import numpy as np
from scipy.special import expit

from gensim_labels._utils.perceptron import Rule
from gensim_labels.tagger._evidence import Batch, Features
from gensim_labels.tagger._settings import ScoringConstants


def rule_logits(features: Features, settings: ScoringConstants) -> np.ndarray:
    """Weigh all the evidence. A ranker adds its own say to this."""
    return Rule(settings.rule_weights, settings.rule_bias).logits(features)


def rule_scores(batch: Batch, features: Features) -> np.ndarray:
    """Return scores from 0 to 1. A clear mention gets over 0.5, and a mere overlap does not."""
    settings = batch.evidence.settings
    scores = expit(rule_logits(features, settings).astype(float))
    by_names = settings.names_rule
    if by_names is None:
        return scores

    mention = features["mention"]
    is_clear = mention >= by_names.clear_mention
    has_only_names = not batch.evidence.stats.documents and batch.encode is None
    if not has_only_names:  # examples and meanings may be as sure as a mention
        return np.where(is_clear, np.maximum(scores, by_names.floor + scores / 10), scores)
    overlap = expit(Rule(by_names.weights, by_names.bias).logits(features).astype(float))
    with_mention = by_names.floor + (1 - by_names.floor) * mention * overlap
    return np.where(is_clear, with_mention, (1 - by_names.floor) * overlap)
