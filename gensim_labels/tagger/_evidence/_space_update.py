"""Train a large joint space on a few documents, at a cost that does not follow its size.

The epochs run on an excerpt: the new documents, a sample of the kept ones, and their terms and
labels. Common terms, which a few documents would hardly move, are frozen with the nodes. So the
vectors of other labels and documents stay valid.
"""

from functools import partial

import numpy as np

from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels.tagger._evidence._protocol import DocumentChange, Evidence
from gensim_labels.tagger._space._phases import TrainingPhase, train_spaces
from gensim_labels.tagger._space._vectors import Space, label_composition, own_weights
from gensim_labels.tagger._training._documents import LabelStats
from gensim_labels.tagger._training._run import TrainingRun

HARD_NEGATIVES = 30  # labels for each new document
MAX_TERM_DOCUMENTS = 100  # about; a term that more documents have is frozen


def train_locally(
    space: Space, evidence: Evidence, change: DocumentChange, rows: np.ndarray, run: TrainingRun
) -> Space:
    """Train on these `rows` of `change.documents`, which end with the new ones."""
    assert run.epochs is not None
    stats, size, term_count = evidence.stats, len(evidence.index), len(evidence.terms)
    compose = partial(label_composition, evidence.lexicon, evidence.index, stats, evidence.settings)
    documents = change.documents.take(rows)
    tfidf = documents.tfidf(evidence.terms, run.workers)
    fresh = tfidf.take(np.arange(len(rows) - len(change.fresh), len(rows)))

    bias = stats.log_counts / np.float32(evidence.settings.logit_scale)
    queries = Quantized.queries(space.terms.unit_sums(fresh))
    nearest = queries.top(space.labels.unit, HARD_NEGATIVES, bias).columns
    free_labels = np.union1d(change.relabelled, nearest)
    wording = compose(change.relabelled).column_range(0, term_count)
    free_terms = np.union1d(fresh.columns, wording.columns)
    min_idf = np.log(len(change.documents) / MAX_TERM_DOCUMENTS)
    free_terms = free_terms[evidence.terms.idf[free_terms] >= min_idf]

    labels = _with_ancestors(np.union1d(free_labels, documents.labels.values), evidence)
    composition = compose(labels)
    terms = np.union1d(tfidf.columns, composition.column_range(0, term_count).columns)
    table_rows = np.concatenate([terms, term_count + labels, term_count + size + labels])
    columns, label_places = _places(table_rows, composition.width), _places(labels, size)
    composition = composition.renumbered(columns, len(table_rows))
    free_rows = np.concatenate([free_terms, term_count + size + free_labels])
    squares = np.full(len(table_rows), np.inf, np.float32)  # Adagrad then takes no step
    squares[columns[free_rows]] = space.squares[free_rows]
    excerpt = Space(
        space.terms.take(terms), space.nodes.take(labels), space.labels.take(labels), squares
    )

    excerpt_stats = LabelStats(stats.counts[labels], stats.added[labels], stats.documents)
    trained = np.flatnonzero((change.old.stats.counts[labels] > 0) & (excerpt_stats.counts > 0))
    own = own_weights(excerpt_stats, evidence.settings)
    phase = TrainingPhase(
        labels=Ragged(documents.labels.offsets, label_places[documents.labels.values]),
        undecided=documents.undecided.renumbered(label_places, len(labels)),
        stats=excerpt_stats,
        composition=composition,
        rows=lambda _: np.arange(len(rows)),
        epochs=run.epochs.schedule.epochs,
        start_alpha=run.epochs.update_alpha,
        start=partial(excerpt.unpacked, composition, own, trained),
    )
    (excerpt,) = train_spaces([phase], tfidf.renumbered(columns, len(terms)), run.epochs, run)

    # Other labels that have a moved term move with it.
    moved_terms = excerpt.terms.take(columns[free_terms])
    steps = moved_terms.vectors() - space.terms.take(free_terms).vectors()
    term_places = _places(free_terms, term_count + 2 * size)
    followers = np.setdiff1d(_labels_with(term_places[:term_count] >= 0, evidence), free_labels)
    weights = compose(followers).renumbered(term_places, len(free_terms))
    followed = Quantized.of(space.labels.take(followers).vectors() + weights.to_scipy() @ steps)
    moved_labels = Quantized.stacked([excerpt.labels.take(label_places[free_labels]), followed])
    squares = np.array(space.squares)
    squares[free_rows] = excerpt.squares[columns[free_rows]]
    return Space(
        terms=space.terms.replaced(free_terms, moved_terms),
        nodes=space.nodes,
        labels=space.labels.replaced(np.concatenate([free_labels, followers]), moved_labels),
        squares=squares,
    )


def _with_ancestors(labels: np.ndarray, evidence: Evidence) -> np.ndarray:
    while len(more := np.union1d(labels, evidence.index.ancestors.take(labels).values)) > len(
        labels
    ):
        labels = more
    return labels


def _labels_with(terms: np.ndarray, evidence: Evidence) -> np.ndarray:
    lexicon = evidence.lexicon
    return np.union1d(
        lexicon.names.rows_with(terms), lexicon.descriptions.pattern().rows_with(terms)
    )


def _places(chosen: np.ndarray, size: int) -> np.ndarray:
    """Give each number below `size` its place in `chosen`, or -1."""
    places = np.full(size, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places
