"""Fit Tagger's ranker without each kind of evidence, and score it on the development split.

    python benchmarks/tagger_ablation.py pubmed library_de
    python benchmarks/tagger_ablation.py pubmed --warp

The other parts are trained once, and the candidates stay the same, so a row shows what the ranker
loses. --warp instead trains the whole model with WARP in place of the joint space's softmax.
"""

import argparse
from dataclasses import replace
from unittest import mock

import numpy as np
import records
import scipy.sparse as sp
import tagger_quality
import yardstick

from gensim_labels.tagger._evidence import SOURCES, Batch, _joint_space, choose_candidates
from gensim_labels.tagger._ranking._ranker import Ranker
from gensim_labels.tagger._space._softmax import SoftmaxTrainer

MARGIN = 0.1


def silenced(features, names):
    return {name: values * (name not in names) for name, values in features.items()}


def ablate(corpus, task, workers):
    with mock.patch.object(Ranker, "fit", wraps=Ranker.fit) as fit:
        model = tagger_quality.train(corpus, task, workers=workers)
    model.update_taxonomy(records.taxonomy(task.labels))
    batches, lengths, tokens, settings, _ = fit.call_args.args
    state = model._state
    sample = Batch.read(state.evidence, records.documents(task.test[:1]))
    candidates = choose_candidates(sample)
    features = {x.name: x.features(sample, candidates) for x in state.evidence.sources.values()}
    for source in ["nothing", *(kind.name for kind in SOURCES if kind.name in features)]:
        names = features.get(source, ())
        weights = {name: x for name, x in settings.rule_weights.items() if name not in names}
        rule = replace(settings, rule_weights=weights)
        # The ranker clips a feature to the range that it has seen, so it stays 0 in prediction.
        without = [replace(x, features=silenced(x.features, names)) for x in batches]
        ranker, _ = Ranker.fit(without, lengths, tokens, rule, np.random.default_rng(0))
        evidence = replace(state.evidence, settings=rule)
        model._state = replace(state, evidence=evidence, ranker=ranker)
        print(corpus, "without", source, tagger_quality.figures(model, task)[0], flush=True)


def warp_loss(trainer, logits, labels, pool):
    """Each right label steps away from the pooled labels within the margin, by its log rank."""
    rows, places = labels.row_indices(), np.arange(len(labels.values))
    right = logits[rows, labels.values]
    logits[rows, labels.values] = -np.inf
    violators = (logits[rows] > right[:, None] - MARGIN * trainer._logit_scale).astype(np.float32)
    count = violators.sum(axis=1)
    weights = np.log1p(violators @ trainer._importance[pool]) / np.sqrt(labels.lengths[rows])
    shares = (weights / np.maximum(count, 1)).astype(np.float32)
    logits[:] = sp.csr_array((shares, (rows, places)), shape=(len(logits), len(rows))) @ violators
    logits[rows, labels.values] = -weights
    return float(weights.sum())


def with_warp(corpus, task, workers):
    def no_bias(evidence):
        return np.zeros(len(evidence.index), np.float32)

    with (
        mock.patch.object(SoftmaxTrainer, "_loss", warp_loss),
        mock.patch.object(_joint_space, "label_bias", no_bias),
    ):
        model = tagger_quality.train(corpus, task, workers=workers)
        model.update_taxonomy(records.taxonomy(task.labels))
        print(corpus, "with WARP", tagger_quality.figures(model, task)[0], flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--warp", action="store_true")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    for corpus in args.corpora:
        task = yardstick.development(yardstick.load(corpus))
        (with_warp if args.warp else ablate)(corpus, task, args.workers)


if __name__ == "__main__":
    main()
