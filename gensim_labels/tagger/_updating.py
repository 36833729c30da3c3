"""Change a trained Tagger without starting over: more documents, or another taxonomy."""

from dataclasses import replace

import numpy as np

from gensim_labels._work import progress_bar
from gensim_labels.tagger._examples import Examples, fingerprints
from gensim_labels.tagger._fitting import LAST_RATE, Job
from gensim_labels.tagger._knowledge import Knowledge
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._matrices import Quantized
from gensim_labels.tagger._mentions import Mentions
from gensim_labels.tagger._space import Space, Usage, label_recipes
from gensim_labels.tagger._space_training import SpaceTrainer, Weights
from gensim_labels.tagger._state import from_state, to_state
from gensim_labels.tagger._vocabulary import Vocabulary
from gensim_labels.taxonomy._index import LabelIndex

FURTHER_RATE = 0.3  # of alpha
REHEARSED_PER_NEW = 3  # old documents beside each new one, so that the rest is not forgotten
FEWEST_REHEARSED = 1000
SUSPECTS = 30  # labels that a new document may have been wrongly given


def with_taxonomy(
    old: Knowledge,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    index: LabelIndex,
    to: np.ndarray,
    job: Job,
) -> Knowledge:
    """Carry what is known over to another taxonomy, where old row `i` is `to[i]`, or -1."""
    size, terms, live = len(index), len(vocabulary.terms), to >= 0
    examples = old.examples.relabelled(to)
    rng, workers = job.rng(10, len(old.vocabulary.terms)), job.workers

    def summed(by_old_row: np.ndarray) -> np.ndarray:
        return np.bincount(to[live], by_old_row[live], size).astype(np.int64)

    # A document that had two merged labels counts once.
    doubled = summed(old.examples.labels.counts(len(to))) - examples.labels.counts(size)
    counts = summed(old.usage.counts) - doubled
    added = (summed(~old.usage.added) == 0) & (old.usage.documents > 0)
    usage = Usage(counts, added, old.usage.documents)
    space = old.space.with_terms(terms, rng).moved(to, old.usage.counts, size)
    space = space.composed(label_recipes(lexicon, index, usage), np.flatnonzero(counts == 0))
    neighbours = old.neighbours.relabelled(examples.labels, size, terms)
    linear = old.linear.moved(to, size, terms)
    if len(merged := np.flatnonzero(summed(old.usage.counts > 0) > 1)):
        bags, by_label = examples.bags(vocabulary, workers), examples.labels.transposed(size)
        linear = linear.refitted(merged, bags, by_label, neighbours.vectors, space.labels, workers)
    mentions = Mentions.build(examples, vocabulary, lexicon, index, usage, workers)
    return Knowledge(vocabulary, lexicon, usage, space, examples, neighbours, mentions, linear)


def superseded(kept: Examples, fresh: Examples) -> np.ndarray:
    """Mark the kept documents that new ones correct. Ids cannot tell: two files may reuse them."""
    return np.isin(fingerprints(kept.words), fingerprints(fresh.words))


def with_documents(
    old: Knowledge,
    stays: np.ndarray,
    fresh: Examples,
    vocabulary: Vocabulary,
    index: LabelIndex,
    job: Job,
) -> Knowledge:
    """Learn from `fresh`, beside a sample of the kept documents. The ranker stays as it is."""
    size, terms = len(index), len(vocabulary.terms)
    gone = ~stays
    withdrawn = old.examples.labels.take(np.flatnonzero(gone)).counts(size)
    gained = fresh.labels.counts(size)
    counts = old.usage.counts - withdrawn + gained
    documents = old.usage.documents - int(gone.sum()) + len(fresh)
    usage = Usage(counts, old.usage.added & (counts == 0), documents)
    examples = old.examples.take(np.flatnonzero(~gone)).joined(fresh)
    lexicon = old.lexicon.grown(terms)
    space = old.space.with_terms(terms, job.rng(7))
    space = _trained_on(
        space, examples, len(fresh), vocabulary, lexicon, index, old.usage, usage, job
    )
    due = np.arange(size)
    if len(fresh) * SUSPECTS < 10 * size:
        queries = Quantized.queries(space.embed(fresh.bags(vocabulary, job.workers)))
        suspects = queries.top(space.labels.unit, SUSPECTS, usage.bias).columns
        due = np.union1d(np.flatnonzero(gained + withdrawn), suspects)
    # A few corrections must not be lost in the draw.
    newest = min(len(fresh), job.max_documents // 10)
    kept = examples.take(examples.sample(job.max_documents, size, job.rng(8), newest))
    return Knowledge.build(
        vocabulary, lexicon, index, usage, space, kept, job.workers, (old.linear, due)
    )


def _trained_on(
    space: Space,
    examples: Examples,
    fresh: int,
    vocabulary: Vocabulary,
    lexicon: Lexicon,
    index: LabelIndex,
    before: Usage,
    usage: Usage,
    job: Job,
) -> Space:
    """Train further on the last `fresh` examples."""
    recipes = label_recipes(lexicon, index, usage)
    done, saved = job.checkpoint.restore() if job.checkpoint else (0, None)
    learned = np.flatnonzero((before.counts > 0) & (usage.counts > 0))
    weights = (
        from_state(Weights, saved["weights"])
        if saved
        else Weights.thawed(space, recipes, usage, learned)
    )
    bags = examples.bags(vocabulary, job.workers)
    trainer = SpaceTrainer(bags, examples.labels, recipes, usage, job.workers)
    older = len(examples) - fresh
    rehearsed = min(older, max(REHEARSED_PER_NEW * fresh, FEWEST_REHEARSED))
    rates = job.alpha * np.linspace(FURTHER_RATE, LAST_RATE, job.epochs + 1)
    losses = saved["losses"] if saved else []
    for loss in losses:
        job.on_epoch_end(loss, True)
    for epoch in range(done, job.epochs):
        job.on_epoch_begin()
        rng = job.rng(9, epoch)
        rows = np.append(rng.choice(older, rehearsed, replace=False), older + np.arange(fresh))
        with progress_bar(f"epoch {epoch + 1}/{job.epochs}", len(rows), job.progress) as bar:
            loss = trainer.epoch(weights, rows, (rates[epoch], rates[epoch + 1]), rng, bar)
        losses.append(loss)
        if job.checkpoint:
            job.checkpoint.save(epoch + 1, {"weights": to_state(weights), "losses": losses})
        job.on_epoch_end(loss, False)
    return weights.frozen(recipes)
