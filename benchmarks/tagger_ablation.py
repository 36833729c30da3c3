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

from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._matrices import owners
from gensim_labels.tagger._ranker import Ranker
from gensim_labels.tagger._space import SHARPNESS, Usage
from gensim_labels.tagger._space_training import SpaceTrainer

# The methods of Evidence that measure each kind.
KINDS = {
    "nothing": [],
    "joint space": ["joint"],
    "linear classifiers": ["linear"],
    "neighbours": ["votes"],
    "lexical evidence": ["mentions", "wording"],
    "hierarchy": ["hierarchy"],
}
MARGIN = 0.1


def silenced(method):
    def measure(*arguments):
        return {name: np.zeros_like(values) for name, values in method(*arguments).items()}

    return measure


def ablate(corpus, task, workers):
    with mock.patch.object(Ranker, "fit", wraps=Ranker.fit) as fit:
        model = tagger_quality.train(corpus, task, workers=workers)
    model.update_taxonomy(records.taxonomy(task.labels))
    trials, documents, _ = fit.call_args.args
    for kind, methods in KINDS.items():
        patches = {name: silenced(getattr(Evidence, name)) for name in methods}
        with mock.patch.multiple(Evidence, choose=Evidence.choose, **patches):
            fresh = [replace(trial, features=trial.evidence.features()) for trial in trials]
            model._learned.ranker = Ranker.fit(fresh, documents, np.random.default_rng(0))
            print(corpus, "without", kind, tagger_quality.figures(model, task)[0], flush=True)


def warp_loss(trainer, logits, labels, pool):
    """Each right label steps away from the pooled labels within the margin, by its log rank."""
    rows, places = owners(labels.offsets), np.arange(len(labels.values))
    right = logits[rows, labels.values]
    logits[rows, labels.values] = -np.inf
    violators = (logits[rows] > right[:, None] - MARGIN * SHARPNESS).astype(np.float32)
    count = violators.sum(axis=1)
    weights = np.log1p(violators @ trainer._stands_for[pool]) / np.sqrt(labels.lengths[rows])
    shares = (weights / np.maximum(count, 1)).astype(np.float32)
    logits[:] = sp.csr_array((shares, (rows, places)), shape=(len(logits), len(rows))) @ violators
    logits[rows, labels.values] = -weights
    return float(weights.sum())


def with_warp(corpus, task, workers):
    no_bias = property(lambda usage: np.zeros(len(usage.counts), np.float32))
    with (
        mock.patch.object(SpaceTrainer, "_loss", warp_loss),
        mock.patch.object(Usage, "bias", no_bias),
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
