"""Change a trained Tagger without starting over: more documents, or another taxonomy."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._examples import Examples, fingerprints
from gensim_labels.tagger._job import Job
from gensim_labels.tagger._knowledge import Knowledge
from gensim_labels.tagger._lexicon import Lexicon
from gensim_labels.tagger._matrices import Quantized
from gensim_labels.tagger._mentions import Mentions
from gensim_labels.tagger._passes import Course, train_spaces
from gensim_labels.tagger._profiles import Profiles
from gensim_labels.tagger._space import Usage, label_recipes
from gensim_labels.tagger._space_training import Weights
from gensim_labels.tagger._vocabulary import Vocabulary
from gensim_labels.taxonomy import LabelIndex

FURTHER_RATE = 0.3  # of alpha
REHEARSED_PER_NEW = 3  # old documents beside each new one, so that the rest is not forgotten
FEWEST_REHEARSED = 1000
ESTABLISHED = 50  # examples, from which an added label is judged by its count alone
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
    rng, workers = job.rng("new terms", len(old.vocabulary.terms)), job.workers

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
    profiles = Profiles.build(space, lexicon, neighbours, mentions, index, usage)
    parts = vocabulary, lexicon, usage, space, examples, neighbours, mentions, profiles, linear
    return Knowledge(*parts)


def superseded(kept: Examples, fresh: Examples) -> np.ndarray:
    """Mark the kept documents that new ones correct: for each, the latest with the same words.

    Ids cannot tell, as two files may reuse them.
    """
    old, new = (fingerprints(x.words, in_order=True) for x in (kept, fresh))
    unspent, gone = Counter(new[np.isin(new, old)].tolist()), np.zeros(len(kept), bool)
    for row in np.flatnonzero(np.isin(old, new))[::-1].tolist():
        gone[row] = unspent[old.item(row)] > 0
        unspent[old.item(row)] -= 1
    return gone


def with_documents(
    old: Knowledge,
    stays: np.ndarray,
    fresh: Examples,
    vocabulary: Vocabulary,
    index: LabelIndex,
    job: Job,
) -> Knowledge:
    """Learn from `fresh`, beside a sample of the kept documents. The ranker stays as it is."""
    fresh = replace(fresh, settled=np.ones(len(fresh), bool))
    examples = old.examples.take(np.flatnonzero(stays)).joined(fresh)
    vocabulary = vocabulary.with_terms(examples.words, Ragged.from_lists([]), job.workers)
    size, terms, gone = len(index), len(vocabulary.terms), ~stays
    withdrawn = old.examples.labels.take(np.flatnonzero(gone)).counts(size)
    gained = fresh.labels.counts(size)
    counts = old.usage.counts - withdrawn + gained
    documents = old.usage.documents - int(gone.sum()) + len(fresh)
    usage = Usage(counts, old.usage.added & (counts < ESTABLISHED), documents)
    lexicon = old.lexicon.grown(terms)
    space = old.space.with_terms(terms, job.rng("new words"))
    recipes = label_recipes(lexicon, index, usage)
    learned = np.flatnonzero((old.usage.counts > 0) & (counts > 0))
    course = Course(
        examples.labels,
        usage,
        recipes,
        rows=partial(_with_rehearsal, len(examples) - len(fresh), len(fresh)),
        epochs=job.epochs,
        first_rate=FURTHER_RATE,
        start=partial(Weights.thawed, space, recipes, usage, learned),
    )
    (space,) = train_spaces([course], examples.bags(vocabulary, job.workers), job)
    due = np.arange(size)
    if len(fresh) < size:
        vectors = space.terms.unit_sums(fresh.bags(vocabulary, job.workers))
        suspects = Quantized.queries(vectors).top(space.labels.unit, SUSPECTS, usage.bias).columns
        due = np.union1d(np.flatnonzero(gained + withdrawn), suspects)
    # A few corrections must not be lost in the draw.
    newest = min(len(fresh), job.max_documents // 10)
    drawn = examples.sample(
        np.arange(len(examples)), job.max_documents, size, job.rng("keep"), newest
    )
    parts = vocabulary, lexicon, index, usage, space, examples.take(drawn)
    return Knowledge.build(*parts, job.workers, earlier=(old.linear, due))


def _with_rehearsal(older: int, fresh: int, rng: np.random.Generator) -> np.ndarray:
    rehearsed = min(older, max(REHEARSED_PER_NEW * fresh, FEWEST_REHEARSED))
    return np.append(rng.choice(older, rehearsed, replace=False), older + np.arange(fresh))
