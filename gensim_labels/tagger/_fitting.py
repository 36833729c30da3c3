"""Fit Tagger from the start.

The ranker must learn from evidence about documents that the other parts have not seen, and about
labels that they have not seen either. So those parts first train without some of each. The joint
space then trains on with everything, which costs less than a second fit.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, blocks
from gensim_labels._utils.threads import thread_map
from gensim_labels.tagger._evidence import Evidence
from gensim_labels.tagger._examples import Examples, fingerprints
from gensim_labels.tagger._job import Job
from gensim_labels.tagger._knowledge import Knowledge
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._matrices import Sparse, owners
from gensim_labels.tagger._passes import Course, train_spaces
from gensim_labels.tagger._ranker import Ranker, Trial
from gensim_labels.tagger._space import Usage, label_recipes
from gensim_labels.tagger._space_training import Weights
from gensim_labels.tagger._vocabulary import Vocabulary
from gensim_labels.taxonomy import LabelIndex

logger = logging.getLogger(__name__)

HELD_OUT = 3000
FEWEST_TO_CALIBRATE = 20  # distinct texts
MIXED = 60  # pairs of held-out documents that are also shown as one
HIDDEN_SHARE = 0.1
RESTART_RATE = 0.6  # of alpha, when the held-out documents and hidden labels join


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
    courses = [_course(stage, bags.width, lexicon, index, job) for stage in stages]
    spaces = train_spaces(courses, bags, job)

    def knowledge(number: int, beside: Callable[[], object] = lambda: None) -> Knowledge:
        stage = stages[number]
        kept = replace(examples, labels=stage.labels)
        drawn = kept.sample(stage.rows, job.max_documents, len(index), job.rng("keep", number))
        parts = vocabulary, lexicon, index, stage.usage, spaces[number], kept.take(drawn)
        return Knowledge.build(*parts, job.workers, beside=beside)

    @cache
    def ranker() -> Ranker | None:
        return Ranker.fit(trials, len(examples), job.rng("ranker")) if trials else None

    trials: list[Trial] = []
    shown = job.progress if len(examples) else False
    with progress_bar("calibrating", len(stages), shown, "steps") as bar:
        for number, stage in enumerate(stages[:-1]):
            trials += _trials(knowledge(number), index, examples, stage, usage, job, number)
            bar.update()
        logger.info("fitting the ranker on %i documents", sum(len(s.held_out) for s in stages))
        # The ranker trains on one thread, so the others build the final parts meanwhile.
        return knowledge(len(stages) - 1, beside=ranker), ranker()


def _plan(labels: Ragged, bags: Sparse, usage: Usage, job: Job) -> list[Stage]:
    """Give the stages with held-out documents, and last the one with all of them."""
    everything, nothing = np.arange(len(labels)), np.arange(0)
    # Copies of a text stay on one side, or the ranker would learn to trust a perfect neighbour.
    _, firsts, text_of = np.unique(
        fingerprints(Ragged(bags.offsets, bags.columns)), return_index=True, return_inverse=True
    )
    if len(firsts) < FEWEST_TO_CALIBRATE:
        return [Stage(everything, nothing, labels, usage, job.epochs if len(labels) else 0)]
    rng = job.rng("hold out")
    last_epochs = max(job.epochs // 3, 1)
    stages = []
    for texts in _folds(rng.permutation(len(firsts))):
        held = np.isin(text_of, texts)
        rows, added = np.flatnonzero(~held), usage.added | _hidden(usage, rng)
        visible = Sparse.ones(labels, len(added)).where(~added[labels.values])
        kept = Ragged(visible.offsets, visible.columns)
        counts = (usage.counts - labels.take(np.flatnonzero(held)).counts(len(added))) * ~added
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


def _course(stage: Stage, terms: int, lexicon: Lexicon, index: LabelIndex, job: Job) -> Course:
    def start() -> Weights:
        return Weights.random(terms, len(index), job.vector_size, job.rng("start"))

    return Course(
        stage.labels,
        stage.usage,
        label_recipes(lexicon, index, stage.usage),
        rows=lambda _: stage.rows,
        epochs=stage.epochs,
        first_rate=RESTART_RATE if stage.continues else 1,
        start=None if stage.continues else start,
    )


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

    held_out = examples.take(stage.held_out)
    # Where each document has one topic, the ranker would learn that topics exclude each other.
    mixed = examples.take(stage.held_out[: 2 * min(len(held_out) // 4, MIXED)]).paired()

    def trial(task: tuple[Examples, slice]) -> Trial:
        source, block = task
        rows, rng = np.arange(block.start, block.stop), job.rng("strays", number, block.start)
        evidence = Evidence(knowledge, index, source.texts(knowledge.vocabulary, rows))
        # Filters ask about labels that no source nominates, so the ranker must meet such too.
        strays = np.arange(len(rows))[:, None] * size + rng.integers(size, size=(len(rows), 10))
        evidence.choose(np.concatenate([strays.ravel(), evidence.nearest_among(hidden, 30)]))
        gold = source.labels.take(rows)
        real = source is held_out
        return Trial(
            evidence,
            evidence.features(),
            right=np.isin(evidence.keys, owners(gold.offsets) * size + gold.values),
            counted=~usage.added[evidence.label],
            as_trained=real & evidence.usual & ~stage.usage.added[evidence.label],
            wanted=real * int((~stage.usage.added[gold.values]).sum()),
            first_document=block.start,
        )

    tasks = [(source, block) for source in (held_out, mixed) for block in blocks(len(source), 64)]
    return list(thread_map(trial, tasks, job.workers))
