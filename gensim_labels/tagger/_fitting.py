"""Fit Tagger from the start.

The ranker must learn from evidence about documents that the other parts have not seen, and about
labels that they have not seen either. So those parts first train without some of each. The joint
space then trains on with everything, which costs less than a second fit.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gensim_labels._arrays import Ragged, blocks
from gensim_labels._checkpoint import Checkpoint
from gensim_labels._work import in_threads, progress_bar
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._examples import Examples, fingerprints
from gensim_labels.tagger._knowledge import Knowledge
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._matrices import Sparse, owners
from gensim_labels.tagger._ranker import Ranker, Trial
from gensim_labels.tagger._space import Space, Usage, label_recipes
from gensim_labels.tagger._space_training import SpaceTrainer, Weights
from gensim_labels.tagger._state import from_state, to_state
from gensim_labels.tagger._vocabulary import Vocabulary
from gensim_labels.taxonomy._index import LabelIndex

logger = logging.getLogger(__name__)

HELD_OUT = 3000
FEWEST_TO_CALIBRATE = 20  # distinct texts
HIDDEN_SHARE = 0.1
LAST_RATE = 0.1  # each stage's rate falls to this share of alpha
RESTART_RATE = 0.6


@dataclass(frozen=True)
class Job:
    """The settings of one call of `train`."""

    language: str | None
    vector_size: int
    epochs: int
    alpha: float
    max_documents: int
    seed: int
    workers: int
    progress: bool | None
    checkpoint: Checkpoint | None
    on_epoch_begin: Callable[[], None]
    on_epoch_end: Callable[[float, bool], None]  # the loss, and whether a checkpoint gave it

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])


@dataclass
class Stage:
    """Some epochs on some documents, whose `labels` lack the hidden ones."""

    rows: np.ndarray
    held_out: np.ndarray
    labels: Ragged
    usage: Usage
    epochs: int
    continues: bool = False


def fit(
    examples: Examples,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    index: LabelIndex,
    added: np.ndarray,
    job: Job,
) -> tuple[Knowledge, Ranker | None]:
    """Train on `examples`, which could not have had the `added` labels."""
    counts = examples.labels.counts(len(index))
    usage = Usage(counts, added & (counts == 0), len(examples))
    bags = examples.bags(vocabulary, job.workers)
    stages = _plan(examples.labels, bags, usage, job)
    spaces = _train_spaces(stages, bags, lexicon, index, job)

    def knowledge(number: int) -> Knowledge:
        stage = stages[number]
        kept = replace(examples, labels=stage.labels).take(stage.rows)
        kept = kept.take(kept.sample(job.max_documents, len(index), job.rng(1, number)))
        parts = vocabulary, lexicon, index, stage.usage, spaces[number], kept
        return Knowledge.build(*parts, job.workers)

    trials: list[Trial] = []
    shown = job.progress if len(examples) else False
    with progress_bar("calibrating", len(stages) + 1, shown, "steps") as bar:
        for number, stage in enumerate(stages[:-1]):
            trials += _trials(knowledge(number), index, examples, stage, usage, job, number)
            bar.update()
        logger.info("fitting the ranker on %i documents", sum(len(s.held_out) for s in stages))
        # The ranker trains on one thread, so the others build the final parts meanwhile.
        tasks = [
            lambda: Ranker.fit(trials, len(examples), job.rng(2), 1) if trials else None,
            lambda: knowledge(len(stages) - 1),
        ]
        ranker, final = in_threads(lambda task: task(), tasks, 1)
    return final, ranker  # type: ignore[return-value]


def _plan(labels: Ragged, bags: Sparse, usage: Usage, job: Job) -> list[Stage]:
    """Give the stages with held-out documents, and last the one with all of them."""
    everything, nothing = np.arange(len(labels)), np.arange(0)
    # Copies of a text stay on one side, or the ranker would learn to trust a perfect neighbour.
    _, firsts, text_of = np.unique(
        fingerprints(Ragged(bags.offsets, bags.columns)), return_index=True, return_inverse=True
    )
    if len(firsts) < FEWEST_TO_CALIBRATE:
        return [Stage(everything, nothing, labels, usage, job.epochs if len(labels) else 0)]
    rng = job.rng(3)
    last_epochs = max(job.epochs // 3, 1)
    stages = []
    for texts in _folds(rng.permutation(len(firsts))):
        rows = np.flatnonzero(~np.isin(text_of, texts))
        added = usage.added | _hidden(usage, rng)
        visible = Sparse.ones(labels, len(added)).where(~added[labels.values])
        kept = Ragged(visible.offsets, visible.columns)
        counts = usage.counts * ~added - kept.take(np.setdiff1d(everything, rows)).counts(
            len(added)
        )
        epochs = max(job.epochs - last_epochs, 1)
        stages.append(Stage(rows, firsts[texts], kept, Usage(counts, added, len(rows)), epochs))
    return [*stages, Stage(everything, nothing, labels, usage, last_epochs, continues=True)]


def _folds(texts: np.ndarray) -> list[np.ndarray]:
    """Hold out up to `HELD_OUT` texts, in turns where that would be too many at once."""
    size = min(HELD_OUT, len(texts) // (5 if len(texts) < HELD_OUT else 8))
    turns = min(round(HELD_OUT / size), 5 if len(texts) < HELD_OUT else 3)
    return [texts[turn * size : (turn + 1) * size] for turn in range(turns)]


def _hidden(usage: Usage, rng: np.random.Generator) -> np.ndarray:
    """Choose labels to pass for new ones. A new label is seldom among the commonest."""
    hidden = np.zeros(len(usage.counts), bool)
    used = usage.counts[usage.counts > 0]
    if len(used) >= 4:
        modest = np.flatnonzero(usage.counts <= max(usage.documents / 100, np.median(used)))
        by_count = modest[np.lexsort((rng.random(len(modest)), -usage.counts[modest]))]
        step = round(1 / HIDDEN_SHARE)
        hidden[by_count[rng.integers(min(step, len(by_count))) :: step]] = True
    return hidden


def _train_spaces(
    stages: list[Stage], bags: Sparse, lexicon: Lexicon, index: LabelIndex, job: Job
) -> list[Space]:
    done, saved = job.checkpoint.restore() if job.checkpoint else (0, None)
    spaces = [from_state(Space, state) for state in saved["spaces"].values()] if saved else []
    weights = from_state(Weights, saved["weights"]) if saved else None
    losses = saved["losses"] if saved else []
    for loss in losses:
        job.on_epoch_end(loss, True)
    total, step = sum(stage.epochs for stage in stages), 0
    for number, stage in enumerate(stages):
        if number < len(spaces):
            step += stage.epochs
            continue
        recipes = label_recipes(lexicon, index, stage.usage)
        if weights is None or (step >= done and not stage.continues):
            weights = Weights.random(bags.width, len(index), job.vector_size, job.rng(4))
        trainer = SpaceTrainer(bags, stage.labels, recipes, stage.usage, job.workers)
        start = RESTART_RATE if stage.continues else 1
        rates = job.alpha * np.linspace(start, LAST_RATE, stage.epochs + 1)
        for epoch in range(stage.epochs):
            step += 1
            if step <= done:
                continue
            # Callbacks hear of the epochs that lead to the final weights, not of other folds.
            reported = step > total - job.epochs
            if reported:
                job.on_epoch_begin()
            with progress_bar(f"pass {step}/{total}", len(stage.rows), job.progress) as bar:
                span = rates[epoch], rates[epoch + 1]
                loss = trainer.epoch(weights, stage.rows, span, job.rng(5, step), bar)
            logger.info(
                "pass %i of %i over %i documents: loss %.4f", step, total, len(stage.rows), loss
            )
            losses += [loss] * reported
            if job.checkpoint:
                finished = {str(at): to_state(space) for at, space in enumerate(spaces)}
                job.checkpoint.save(
                    step, {"spaces": finished, "weights": to_state(weights), "losses": losses}
                )
            if reported:
                job.on_epoch_end(loss, False)
        spaces.append(weights.frozen(recipes))
    return spaces


def _trials(
    knowledge: Knowledge,
    index: LabelIndex,
    examples: Examples,
    stage: Stage,
    usage: Usage,
    job: Job,
    number: int,
) -> list[Trial]:
    size = len(index)
    hidden = np.flatnonzero(stage.usage.added & ~usage.added)

    def trial(block: slice) -> Trial:
        rows, rng = stage.held_out[block], job.rng(6, number, block.start)
        evidence = Evidence(knowledge, index, examples.texts(knowledge.vocabulary, rows))
        # Filters ask about labels that no source nominates, so the ranker must meet such too.
        strays = np.arange(len(rows))[:, None] * size + rng.integers(size, size=(len(rows), 10))
        evidence.choose(np.concatenate([strays.ravel(), evidence.nearest_among(hidden, 30)]))
        gold = examples.labels.take(rows)
        right = np.isin(evidence.keys, owners(gold.offsets) * size + gold.values)
        as_trained = evidence.usual & ~stage.usage.added[evidence.label]
        wanted = int((~stage.usage.added[gold.values]).sum())
        counted = ~usage.added[evidence.label]
        return Trial(evidence, evidence.features(), right, counted, as_trained, wanted, block.start)

    return list(in_threads(trial, blocks(len(stage.held_out), 64), job.workers))
