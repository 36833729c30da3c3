"""`mode="words"`: documents and labels are built from their words, which the ranking loss trains.

A document is the TF-IDF-weighted sum of its word vectors. A label is the same sum over its text,
plus a vector of its own. Both are scaled to length 1, and a score is their cosine plus a bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from gensim_labels._base.encoding import EncodedCorpus
from gensim_labels._base.options import Schedule
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import row_blocks
from gensim_labels._utils.seeds import random_vectors
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.tfidf import tfidf
from gensim_labels.aitextml._mode import Embedded, Mode, Steps, TrainingData
from gensim_labels.aitextml._space import Locks, Space
from gensim_labels.aitextml._word_scoring import WordScoring
from gensim_labels.aitextml._words import Vocabulary, document_tokens, text_tokens
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import Label

# These bear on training alone. What decides a score is in `WordScoring`.
MIN_TRAINED_WEIGHT = 0.12  # training leaves out a label's fainter words, which would only cost time
WORD_DROPOUT = 0.25

# Adagrad's rates, as shares of `alpha`, which is that of a document's words.
DESCRIPTION_RATE = 0.4
OWN_RATE = 0.3  # times the log of the label's count, so that a rare label stays near its text
BIAS_RATE = 0.08

NEGATIVE_SLOTS_PER_LABEL = 8  # on average, in the table that negatives are drawn from


@dataclass(frozen=True)
class WordsMode(Mode):
    scoring: WordScoring

    max_unknown_share = 0.02
    word_extras = ("squares",)  # Adagrad's sums
    # "length" is that of the label's sum, or 0 before training. It lets `lv` hold unit vectors.
    label_extras = ("length", "bias", "own_squares", "bias_squares")

    @property
    def output_size(self) -> int:
        return 0

    def start_words(self, words: list[str], known: int) -> np.ndarray:
        return self.scoring.start_vectors(words[known:], self.options.vector_size, self.seed)

    def start_labels(self, space: Space, labels: Sequence[Label], uses: np.ndarray) -> np.ndarray:
        size, used = self.options.vector_size, np.flatnonzero(uses)
        vectors = random_vectors(len(labels), size, self.seed, "labels")
        vectors[used] = random_vectors(len(used), size, self.seed, "labels in use")
        if self.options.label_weight:
            used_labels = [labels[row] for row in used.tolist()]
            vectors[used] += self.embed_labels(space, used_labels).vectors
        return unit_rows(vectors)

    def training_words(
        self, space: Space, corpus: EncodedCorpus, described: Sequence[Label | None]
    ) -> tuple[Sparse, Sparse]:
        vocabulary, title_weight = space.vocabulary, self.scoring.title_weight

        def weighted(rows: np.ndarray) -> Sparse:
            tokens, titles = corpus.tokens.take(rows), corpus.title_lengths[rows]
            return tfidf(tokens, vocabulary.idf, title_lengths=titles, title_weight=title_weight)

        texts = Sparse.stacked(map(weighted, row_blocks(len(corpus))), len(vocabulary))
        labels, _ = _label_tfidf(vocabulary, described, self.scoring.field_weights("infer"))
        trained = (labels.weights >= MIN_TRAINED_WEIGHT) & (labels.columns < len(vocabulary))
        return texts, labels.where(trained).resized(width=len(vocabulary))

    def epoch(self, space: Space, locks: Locks, data: TrainingData, seed: int) -> Steps:
        options, counts, extras = self.options, space.label_counts, space.label_extras
        texts, descriptions = cast(Sparse, data.texts), cast(Sparse, data.descriptions)
        # A partly locked label follows its words only that far.
        descriptions = descriptions.with_weights(
            descriptions.weights * locks.lv[descriptions.row_indices()]
        )
        own = _own_vectors(space, descriptions)
        own_rates = (OWN_RATE * np.log1p(counts)).astype(np.float32)
        prior = self.scoring.prior_weight * self.scoring.log_counts(counts)
        bias = prior + extras["bias"]
        table = _negative_table(counts, options.ns_exponent)
        seen_count = int(np.count_nonzero(counts))

        def train(positions: np.ndarray, alpha: float) -> np.ndarray:
            layer = kernels.BagLayer(
                words=space.wv,
                word_locks=locks.wv,
                word_squares=space.word_extras["squares"],
                descriptions=descriptions,
                own=own,
                own_rates=own_rates,
                own_squares=extras["own_squares"],
                bias_squares=extras["bias_squares"],
                word_rate=alpha,
                description_rate=alpha * DESCRIPTION_RATE,
                bias_rate=alpha * BIAS_RATE,
            )
            ranker = kernels.RankLayer(
                labels=space.lv,
                locks=locks.lv,
                bilinear=space.bilinear,
                table=table,
                seen_count=seen_count,
                margin=options.margin,
                max_draws=options.max_draws or seen_count,
                bias=bias,
            )
            return kernels.train_bags(
                layer,
                ranker,
                documents=space.dv,
                document_locks=locks.dv,
                rows=data.document_rows,
                texts=texts,
                label_sets=data.labels,
                positions=positions,
                dropout=WORD_DROPOUT,
                seed=seed,
            )

        def finish(losses: np.ndarray) -> dict[str, float]:
            extras["bias"][:] = bias - prior
            moved = np.flatnonzero((counts > 0) & (locks.lv != 0))
            sums = own[moved] + _sums(descriptions.take(moved), space.wv)
            extras["length"][moved] = np.linalg.norm(sums, axis=1)
            space.lv[moved] = unit_rows(sums)
            return {"rank": float(losses[0]), "total": float(losses[0])}

        return Steps(train, finish)

    def finish_run(self, space: Space, locks: Locks, data: TrainingData) -> None:
        """Sum the documents afresh: until now `dv` held what dropout had left of them."""
        texts, rows = cast(Sparse, data.texts), data.document_rows
        free = np.flatnonzero((locks.dv[rows] != 0) & (texts.lengths > 0))
        for block in row_blocks(len(free)):
            space.dv[rows[free[block]]] = unit_rows(_sums(texts.take(free[block]), space.wv))

    def embed_documents(
        self, space: Space, documents: Sequence[Document], schedule: Schedule | None = None
    ) -> Embedded:
        tokens = list(map(document_tokens, documents))
        texts, unknown = space.vocabulary.encode_open(title + body for title, body in tokens)
        weights = tfidf(
            texts,
            space.vocabulary.idf_with_unknown(len(unknown)),
            title_lengths=np.array([len(title) for title, _ in tokens], np.int32),
            title_weight=self.scoring.title_weight,
        )
        vectors, known = self._embed(space, weights, unknown)
        vectors[~known] = 0
        return Embedded(vectors, known)

    def embed_labels(self, space: Space, labels: Sequence[Label]) -> Embedded:
        field_weights = self.scoring.field_weights(self.options.new_labels)
        weights, unknown = _label_tfidf(space.vocabulary, labels, field_weights)
        return self._embed(space, weights, unknown)

    def merged_labels(self, means: np.ndarray) -> np.ndarray:
        return unit_rows(means)

    def word_logits(self, space: Space, context: list[str]) -> np.ndarray:
        return space.wv @ self.embed_documents(space, [Document(context)]).vectors[0]

    def scores(self, space: Space, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        scoring = self.scoring
        prior = scoring.prior_weight + scoring.sampling_correction * self.options.ns_exponent
        bias = prior * scoring.log_counts(space.label_counts) + space.label_extras["bias"]
        return super().scores(space, vectors, rows) + bias[rows]

    def _embed(self, space: Space, weights: Sparse, unknown: list[str]) -> Embedded:
        """Sum `weights` (texts, words + unknown) to unit vectors.

        An unknown word has the vector that it would start from, so a new label's rare name still
        matches a text that holds it.
        """
        words = len(space.vocabulary)
        known = weights.column_range(0, words)
        others = weights.column_range(words, words + len(unknown))
        sums = _sums(known, space.wv)
        sums += _sums(others, self.start_words(unknown, 0))
        return Embedded(unit_rows(sums), known.lengths > 0)


def _sums(weights: Sparse, vectors: np.ndarray) -> np.ndarray:
    """Multiply `weights` (texts, words) by `vectors` (words, size), each row in its own order."""
    return weights.to_scipy() @ vectors


def _label_tfidf(
    vocabulary: Vocabulary, labels: Sequence[Label | None], field_weights: Sequence[float]
) -> tuple[Sparse, list[str]]:
    """Give each label's weights (labels, words + unknown) of length 1, and the unknown words."""
    fields = (
        (label.name, "\n".join(label.synonyms), label.description) if label else ("", "", "")
        for label in labels
    )
    texts, unknown = vocabulary.encode_open(text_tokens(text) for three in fields for text in three)
    weights = tfidf(texts, vocabulary.idf_with_unknown(len(unknown))).to_scipy()
    # Each label has three rows in turn.
    name, synonyms, description = (weights[n::3] * weight for n, weight in enumerate(field_weights))
    return Sparse.from_scipy(unit_sparse(name + synonyms + description)), unknown


def _own_vectors(space: Space, descriptions: Sparse) -> np.ndarray:
    """Give what each label's sum holds beyond its words: (labels, size).

    Working this out from `lv` lets merged, reworded and user-set labels go on from where they are.
    """
    from_words = _sums(descriptions, space.wv)
    trained_lengths = space.label_extras["length"]
    first_lengths = np.maximum(np.linalg.norm(from_words, axis=1), 1)
    lengths = np.where(trained_lengths > 0, trained_lengths, first_lengths)
    return lengths[:, None] * space.lv - from_words


def _negative_table(counts: np.ndarray, exponent: float) -> np.ndarray:
    """List the rows of the labels that have examples, each as often as its count to this power."""
    seen = np.flatnonzero(counts)
    weights = counts[seen] ** exponent
    slots = np.rint(NEGATIVE_SLOTS_PER_LABEL * weights / weights.mean()).astype(np.int64)
    return np.repeat(seen, np.maximum(slots, 1)).astype(np.int32)
