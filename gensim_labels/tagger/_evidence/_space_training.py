"""Train the joint space: afresh for the folds of a corpus, or further on new documents.

Further training runs on an excerpt: the new documents, a sample of the kept ones, and their terms
and labels. The nodes are frozen, and so are the common terms of which the new documents have only
a small share. So its cost follows the change, and the vectors of other documents stay valid.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._data._folds import Fold
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._protocol import DocumentChange, Evidence, kept_tfidf
from gensim_labels.tagger._settings import MIN_TO_BE_FROZEN
from gensim_labels.tagger._space._phases import TrainingPhase, train_spaces
from gensim_labels.tagger._space._softmax import Embeddings
from gensim_labels.tagger._space._vectors import (
    Space,
    label_composition,
    own_weights,
    random_embeddings,
)
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._terms import STEM

RESTART_SHARE = 0.6  # of the first learning rate, when held-out documents and hidden labels join
HARD_NEGATIVES = 30  # labels for each new document
MIN_SHARE_TO_THAW = 0.05  # of a common term's documents, that the new ones must make up


def train_afresh(whole: Evidence, folds: list[Fold], run: TrainingRun) -> list[Space]:
    """Return a space for each fold. The last has all documents, and goes on from the one before."""
    word_start = cache(partial(_word_start, whole, run))

    def start() -> Embeddings:
        terms, labels = len(whole.terms), len(whole.index)
        embeddings = random_embeddings(terms, labels, run.vector_size, run.rng("start"))
        pretrained = word_start()
        if pretrained is not None:
            words = whole.terms.words.find(StringTable.of(pretrained.words))
            pretrained.fill(embeddings, whole.terms.word_terms[words, STEM])
        return embeddings

    def composition(fold: Fold) -> Sparse:
        return label_composition(whole.lexicon, whole.index, fold.stats, run.settings)

    def phase(fold: Fold, epochs: int, alpha: float, *, afresh: bool) -> TrainingPhase:
        return TrainingPhase(
            replace(whole.documents, labels=fold.labels),
            fold.stats,
            composition(fold),
            rows=fold.rows,
            epochs=epochs,
            start_alpha=alpha,
            start=start if afresh else None,
        )

    *partial_folds, final = folds
    if run.epochs is None or not len(whole.documents):
        return [Space.packed(start(), composition(final), run.workers)]
    epochs, start_alpha, end_alpha = run.epochs.schedule
    if partial_folds:
        last_epochs = max(epochs // 3, 1)
        first_epochs = max(epochs - last_epochs, 1)
        restart_alpha = max(RESTART_SHARE * start_alpha, min(start_alpha, end_alpha))
        phases = [phase(fold, first_epochs, start_alpha, afresh=True) for fold in partial_folds]
        phases.append(phase(final, last_epochs, restart_alpha, afresh=False))
    else:
        phases = [phase(final, epochs, start_alpha, afresh=True)]
    tfidf = kept_tfidf(replace(whole, whole=whole), run.workers)
    return train_spaces(phases, tfidf, run.epochs, run)


def _word_start(whole: Evidence, run: TrainingRun) -> WordStart | None:
    """Prefer the user's vectors. The encoder's serve only where there is training to start."""
    if run.word_start or run.encoder is None or not len(whole.documents):
        return run.word_start
    return run.encoder.word_start(whole.terms, run.vector_size)


def train_further(
    space: Space, evidence: Evidence, change: DocumentChange, run: TrainingRun
) -> Space:
    """Train on `change.to_train`."""
    assert run.epochs is not None
    documents, stats = change.to_train, evidence.stats
    size, term_count = len(evidence.index), len(evidence.terms)
    compose = partial(label_composition, evidence.lexicon, evidence.index, stats, evidence.settings)
    free_labels, free_terms = _free_labels_and_terms(space, evidence, change)

    # Cut the excerpt out. Its table has the same three parts as the whole one.
    labels = _with_ancestors(np.union1d(free_labels, documents.labels.values), evidence)
    composition = compose(labels)
    terms = np.union1d(change.tfidf.columns, composition.column_range(0, term_count).columns)
    table_rows = np.concatenate([terms, term_count + labels, term_count + size + labels])
    columns, label_places = _places(table_rows, composition.width), _places(labels, size)
    composition = composition.renumbered(columns, len(table_rows))
    free_rows = np.concatenate([free_terms, term_count + size + free_labels])
    squares = np.full(len(table_rows), np.inf, np.float32)  # Adagrad then takes no step
    squares[columns[free_rows]] = space.squares[free_rows]
    excerpt = Space(
        space.terms.take(terms), space.nodes.take(labels), space.labels.take(labels), squares
    )

    excerpt_stats = stats.take(labels)
    trained = np.flatnonzero((change.old.stats.counts[labels] > 0) & (excerpt_stats.counts > 0))
    own = own_weights(excerpt_stats, evidence.settings)
    phase = TrainingPhase(
        documents=replace(
            documents,
            labels=Ragged(documents.labels.offsets, label_places[documents.labels.values]),
            undecided=documents.undecided.renumbered(label_places, len(labels)),
        ),
        stats=excerpt_stats,
        composition=composition,
        rows=np.arange(len(documents)),
        epochs=run.epochs.schedule.epochs,
        start_alpha=run.epochs.update_alpha,
        start=partial(excerpt.unpacked, composition, own, trained),
    )
    tfidf = change.tfidf.renumbered(columns, len(terms))
    (excerpt,) = train_spaces([phase], tfidf, run.epochs, run)

    # Put the excerpt back. Other labels that have a moved term move with it.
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


def _free_labels_and_terms(
    space: Space, evidence: Evidence, change: DocumentChange
) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels and the terms whose vectors the new documents may move."""
    stats, term_count = evidence.stats, len(evidence.terms)
    fresh = change.fresh_tfidf
    bias = stats.log_counts / np.float32(evidence.settings.logit_scale)
    queries = Quantized.queries(space.terms.unit_sums(fresh))
    nearly_given = queries.top(space.labels.unit, HARD_NEGATIVES, bias).columns

    parts = evidence.lexicon, evidence.index, stats, evidence.settings
    wording = label_composition(*parts, change.touched_labels).column_range(0, term_count)
    terms = np.union1d(fresh.columns, wording.columns)
    frequencies = stats.documents * np.exp(-evidence.terms.idf[terms])
    new_shares = fresh.counts(term_count)[terms] / frequencies
    is_free = (frequencies < MIN_TO_BE_FROZEN) | (new_shares >= MIN_SHARE_TO_THAW)
    return np.union1d(change.touched_labels, nearly_given), terms[is_free]


def _with_ancestors(labels: np.ndarray, evidence: Evidence) -> np.ndarray:
    """The index lists ancestors only up to a depth, so this asks until none is new."""
    while True:
        more = np.union1d(labels, evidence.index.ancestors.take(labels).values)
        if len(more) == len(labels):
            return labels
        labels = more


def _labels_with(terms: np.ndarray, evidence: Evidence) -> np.ndarray:
    lexicon = evidence.lexicon
    return np.union1d(
        lexicon.names.rows_with(terms), lexicon.descriptions.pattern().rows_with(terms)
    )


def _places(chosen: np.ndarray, size: int) -> np.ndarray:
    """Return for each number below `size` its place in `chosen`, or -1."""
    places = np.full(size, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places
