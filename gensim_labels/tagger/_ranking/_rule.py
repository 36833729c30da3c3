"""Score candidates by fixed weights, where there are too few documents to fit a ranker."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from gensim_labels._utils.perceptron import Rule
from gensim_labels.tagger._evidence import Batch, Features
from gensim_labels.tagger._settings import ScoringConstants


def rule_logits(features: Mapping[str, np.ndarray], settings: ScoringConstants) -> np.ndarray:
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
    if not has_only_names(batch):  # examples and meanings may be as sure as a mention
        return np.where(is_clear, np.maximum(scores, by_names.floor + scores / 10), scores)
    overlap = name_overlap(features, settings)
    with_mention = by_names.floor + (1 - by_names.floor) * mention * overlap
    return np.where(is_clear, with_mention, (1 - by_names.floor) * overlap)


def has_only_names(batch: Batch) -> bool:
    return not batch.evidence.stats.documents and batch.encode is None


def name_overlap(features: Features, settings: ScoringConstants) -> np.ndarray:
    """Measure from 0 to 1 how much a text has of each candidate's names and description."""
    assert settings.names_rule is not None
    rule = Rule(settings.names_rule.weights, settings.names_rule.bias)
    return expit(rule.logits(features).astype(float))


def credible_overlap(features: Features, settings: ScoringConstants) -> np.ndarray:
    """Return `name_overlap`, but without a clear mention no more than a loose one may score."""
    assert settings.names_rule is not None
    is_clear = features["mention"] >= settings.names_rule.clear_mention
    highest = np.where(is_clear, 1, 1 - settings.names_rule.floor)
    return np.minimum(name_overlap(features, settings), highest)
