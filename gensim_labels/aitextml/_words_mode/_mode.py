"""`mode="words"`: documents and labels are built from their words, which all three losses train.

A document is the TF-IDF-weighted sum of its word vectors. A label is the same sum over its text,
plus a vector of its own. Both are scaled to length 1. A score is their cosine, plus a bias, plus
terms for the words that they share.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from gensim_labels._base.options import Schedule
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import Ragged, row_blocks
from gensim_labels._utils.seeds import random_vectors, stable_seed
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.tfidf import tfidf
from gensim_labels.aitextml._mode import Embedded, Mode, Steps, TrainingData
from gensim_labels.aitextml._space import Locks, Offsets, Space
from gensim_labels.aitextml._words_mode import _keywords
from gensim_labels.aitextml._words_mode._epoch import WordsEpoch, weighted_sums
from gensim_labels.aitextml._words_mode._label_words import LabelWords, LabelWordsCache, label_tfidf
from gensim_labels.aitextml._words_mode._offsets import Trial
from gensim_labels.aitextml._words_mode._scoring import WordScoring
from gensim_labels.aitextml._words_mode._word_loss import word_scores
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import Label, LabelIndex

# These bear on training alone. The constants that scoring needs are in `WordScoring`.
MIN_TRAINED_WEIGHT = 0.12  # training leaves out a label's fainter words, which would only cost time
TRIAL_EPOCHS = 3

WHITENING_DOCUMENTS = 20_000
WHITENING_SHRINKAGE = 0.5  # in mean eigenvalues
MAX_WHITENING = 4  # no direction is damped by much more than this factor


class _Texts(NamedTuple):
    """Some documents' TF-IDF weights. The columns of the `unknown` words follow the known ones."""

    weights: Sparse  # (documents, words + unknown)
    title_words: Sparse  # the same for the titles alone
    unknown: list[str]


@dataclass(frozen=True)
class WordsMode(Mode):
    """A text's vector is computed from its words, so a new text needs no inference loop."""

    scoring: WordScoring
    cache: LabelWordsCache

    max_unknown_share = 0.02
    word_extras = ("squares",)  # Adagrad's sums
    # "length" is that of the label's sum, or 0 before training. It lets `lv` hold unit vectors.
    label_extras = ("length", "bias", "own_squares", "bias_squares")

    @property
    def output_size(self) -> int:
        return self.options.vector_size + 1  # the last column is the word's bias

    def start_words(self, words: list[str], known: int) -> np.ndarray:
        return self.scoring.start_vectors(words[known:], self.options.vector_size, self.seed)

    def start_labels(self, space: Space, labels: Sequence[Label], uses: np.ndarray) -> np.ndarray:
        size, used = self.options.vector_size, np.flatnonzero(uses)
        vectors = random_vectors(len(labels), size, self.seed, "labels")
        vectors[used] = random_vectors(len(used), size, self.seed, "labels in use")
        if self.options.label_weight:
            used_labels = [labels[row] for row in used.tolist()]
            weights, unknown = self._label_tfidf(space, used_labels, "infer")
            vectors[used] += self._embed(space, weights, unknown).vectors
        return unit_rows(vectors)

    def weighted(self, space: Space, data: TrainingData, index: LabelIndex) -> TrainingData:
        vocabulary = space.vocabulary

        def weigh(rows: np.ndarray) -> Sparse:
            return self._weigh(space, data.tokens.take(rows), data.title_lengths[rows], []).weights

        texts = Sparse.stacked(map(weigh, row_blocks(len(data.tokens))), len(vocabulary))
        labels = self._label_words(space, index).weights.column_range(0, len(vocabulary))
        is_described = (space.label_counts > 0) & (self.options.label_weight > 0)
        trained = (labels.weights >= MIN_TRAINED_WEIGHT) & is_described[labels.row_indices()]
        return replace(data, texts=texts, descriptions=labels.where(trained))

    def begin_run(self, space: Space, locks: Locks, data: TrainingData, index: LabelIndex) -> Space:
        keywords = _keywords.renewed(space, cast(Sparse, data.texts), data.document_rows)
        # Once a label has been trained, a trial can no longer hide it.
        is_first_run = not space.label_extras["length"].any()
        trial = Trial.draw(data, space.label_counts, self.seed) if is_first_run else None
        if trial is None:
            return replace(space, keywords=keywords)
        return replace(space, keywords=keywords, offsets=self._offsets(space, locks, trial, index))

    def _offsets(self, space: Space, locks: Locks, trial: Trial, index: LabelIndex) -> Offsets:
        """Train without the trial's hidden labels, and see how far their scores fall short."""
        trained = self._trained_on_trial(space, locks, trial)
        words = self._label_words(space, index)
        untrained = np.flatnonzero(trial.label_counts == 0)
        embedded = self._embed_new(trained, words.weights.take(untrained), list(words.unknown))
        trained.lv[untrained] = embedded.vectors

        def score(tokens: Ragged, title_lengths: np.ndarray) -> np.ndarray:
            texts = self._weigh(trained, tokens, title_lengths, [])
            cosines = self._embed_documents(trained, texts).vectors @ trained.lv.T
            return cosines + self._biases(trained) + self._word_terms(trained, words, texts)

        return trial.offsets(score)

    def _trained_on_trial(self, space: Space, locks: Locks, trial: Trial) -> Space:
        """Train a copy of the space, which is then thrown away."""
        positions = trial.data.document_rows
        copy = replace(
            space,
            label_counts=trial.label_counts,
            wv=space.wv.copy(),
            syn1neg=space.syn1neg.copy(),
            dv=np.zeros((len(positions), self.options.vector_size), np.float32),
            lv=space.lv.copy(),
            word_extras={name: extra.copy() for name, extra in space.word_extras.items()},
            label_extras={name: extra.copy() for name, extra in space.label_extras.items()},
            offsets=Offsets(added=0, unused=0),
        )
        locks = locks._replace(dv=np.ones(len(positions), np.float32))
        for number in range(TRIAL_EPOCHS):
            steps = self.epoch(copy, locks, trial.data, stable_seed(self.seed, "trial", number))
            for block in row_blocks(len(positions)):  # Ctrl-C is heard between them
                steps.train(block, self.options.alpha)
            steps.finish()
        return self.finish_run(copy, locks, trial.data)

    def epoch(self, space: Space, locks: Locks, data: TrainingData, seed: int) -> Steps:
        epoch = WordsEpoch(self.options, self.scoring, space, locks, data, seed)
        return Steps(epoch.train, epoch.finish)

    def finish_run(self, space: Space, locks: Locks, data: TrainingData) -> Space:
        """Sum the documents afresh: until now `dv` held what dropout had left of them."""
        texts, rows = cast(Sparse, data.texts), data.document_rows
        free = np.flatnonzero((locks.dv[rows] != 0) & (texts.lengths > 0))
        for block in row_blocks(len(free)):
            positions = free[block]
            space.dv[rows[positions]] = unit_rows(weighted_sums(texts.take(positions), space.wv))
        return replace(space, whitening=_whitening(space.dv))

    def embed_documents(
        self, space: Space, documents: Sequence[Document], schedule: Schedule | None = None
    ) -> Embedded:
        return self._embed_documents(space, self._read(space, documents))

    def embed_labels(self, space: Space, labels: Sequence[Label]) -> Embedded:
        return self._embed_new(space, *self._label_tfidf(space, labels, self.options.new_labels))

    def merged_labels(self, means: np.ndarray) -> np.ndarray:
        return unit_rows(means)

    def word_logits(self, space: Space, context: list[str]) -> np.ndarray:
        document = self.embed_documents(space, [Document(context)]).vectors[0]
        if not self.options.doc_weight:  # it has not learned to predict, so guess the nearest words
            return space.wv @ document
        gap, window = (len(context) + 1) // 2, self.options.window
        around = space.vocabulary.rows(context[max(gap - window, 0) : gap + window])
        return word_scores(space, document, np.array(around))

    def prepare_scoring(self, space: Space, index: LabelIndex) -> None:
        self._label_words(space, index)

    def scores(
        self, space: Space, index: LabelIndex, documents: Sequence[Document], rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        texts = self._read(space, documents)
        vectors, known = self._embed_documents(space, texts)
        cosines = kernels.score(vectors, space.bilinear, space.lv, rows)
        word_terms = self._word_terms(space, self._label_words(space, index), texts)
        return cosines + (self._biases(space) + word_terms)[:, rows], known

    def keyword_scores_for_label(self, space: Space, index: LabelIndex, row: int) -> np.ndarray:
        if space.label_counts[row]:  # its vector was fitted to these very documents
            return super().keyword_scores_for_label(space, index, row)
        query = self._label_words(space, index).weights.take(np.array([row]))
        return self.scoring.keyword_weight * _keywords.overlaps(space, query)

    def keyword_scores_for_text(self, space: Space, text: Document) -> np.ndarray:
        query = self._read(space, [text]).weights
        return self.scoring.keyword_weight * _keywords.overlaps(space, query)

    def _biases(self, space: Space) -> np.ndarray:
        """Return each label's prior, learned bias and offset together: (labels,)."""
        scoring, counts = self.scoring, space.label_counts
        prior_weight = scoring.prior_weight + scoring.sampling_correction * self.options.ns_exponent
        biases = prior_weight * scoring.log_counts(counts) + space.label_extras["bias"]
        offsets = np.where(counts > 0, 0.0, space.offsets.unused)
        offsets += _newness(space) * (space.offsets.added - offsets)
        return (biases + offsets).astype(np.float32)

    def _word_terms(self, space: Space, words: LabelWords, texts: _Texts) -> np.ndarray:
        """Return what the words that they share add to the scores: (documents, labels)."""
        scoring = self.scoring
        terms = scoring.overlap_weight * words.overlaps(texts.weights, texts.unknown)
        terms[words.named(texts.weights, texts.unknown)] += scoring.name_weight
        terms[words.named(texts.title_words, texts.unknown)] += scoring.title_name_weight
        # A trained label's vector has learned most of this, and a new label's has not.
        untrained_share = np.where(space.label_counts > 0, _newness(space), 1)
        factors = 1 + untrained_share * (scoring.new_label_factor - 1)
        return terms * factors.astype(np.float32)

    def _label_words(self, space: Space, index: LabelIndex) -> LabelWords:
        methods = np.where(space.label_counts > 0, "infer", self.options.new_labels)
        return self.cache.get(space.vocabulary, index, methods, self.reader, self.scoring)

    def _label_tfidf(
        self, space: Space, labels: Sequence[Label], method: str
    ) -> tuple[Sparse, list[str]]:
        fields = self.scoring.field_weights(method)
        return label_tfidf(space.vocabulary, self.reader, labels, fields)

    def _read(self, space: Space, documents: Sequence[Document]) -> _Texts:
        parts = list(map(self.reader.document, documents))
        tokens, unknown = space.vocabulary.encode_open(title + body for title, body in parts)
        title_lengths = np.array([len(title) for title, _ in parts], np.int32)
        return self._weigh(space, tokens, title_lengths, unknown)

    def _weigh(
        self, space: Space, tokens: Ragged, title_lengths: np.ndarray, unknown: list[str]
    ) -> _Texts:
        idf = space.vocabulary.idf_with_unknown(len(unknown))
        title_weight = self.scoring.title_weight
        weights = tfidf(tokens, idf, title_lengths=title_lengths, title_weight=title_weight)
        title_ends = np.repeat(tokens.offsets[:-1] + title_lengths, tokens.lengths)
        titles = tokens.where(np.arange(len(tokens.values)) < title_ends)
        return _Texts(weights, tfidf(titles, idf), unknown)

    def _embed_documents(self, space: Space, texts: _Texts) -> Embedded:
        vectors, known = self._embed(space, texts.weights, texts.unknown)
        vectors[~known] = 0
        return Embedded(vectors, known)

    def _embed_new(self, space: Space, weights: Sparse, unknown: list[str]) -> Embedded:
        """Place labels without examples, so that the documents about their words are nearest."""
        vectors, known = self._embed(space, weights, unknown)
        known_weights = weights.column_range(0, len(space.vocabulary))
        outputs = weighted_sums(known_weights, space.syn1neg)[:, :-1]  # without the words' biases
        vectors += self.scoring.output_weight * unit_rows(outputs)
        if space.whitening is not None:
            vectors = vectors @ space.whitening
        return Embedded(unit_rows(vectors), known)

    def _embed(self, space: Space, weights: Sparse, unknown: list[str]) -> Embedded:
        """Sum `weights` (texts, words + unknown) to unit vectors.

        An unknown word has the vector that it would start from, so a new label's rare name still
        matches a text that holds it.
        """
        words = len(space.vocabulary)
        known = weights.column_range(0, words)
        others = weights.column_range(words, words + len(unknown))
        sums = weighted_sums(known, space.wv)
        sums += weighted_sums(others, self.start_words(unknown, 0))
        return Embedded(unit_rows(sums), known.lengths > 0)


def _newness(space: Space) -> np.ndarray:
    """Return 1 for a label that was just added, and 0 for one that saw all training: (labels,).

    An added label loses its lift by degrees: as it gets examples, and as documents go by.
    """
    missed_share = 1 - space.label_chances / max(space.label_chances.max(), 1)
    return missed_share / (1 + space.label_counts)


def _whitening(documents: np.ndarray) -> np.ndarray:
    """Return the matrix (size, size) that damps the directions in which `documents` vary most.

    Training stretches the directions that separate the known labels. A new label, such as wheat
    under grain, differs from its neighbours in the other directions.
    """
    sample = documents[:: 1 + len(documents) // WHITENING_DOCUMENTS].astype(np.float64)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    # With few documents for its size, or few kinds of them, most of the matrix would be noise.
    size, mean = len(variances), variances.mean()
    shrinkage = (WHITENING_SHRINKAGE + size / len(sample)) * mean
    shrinkage = max(shrinkage, variances.max() / MAX_WHITENING**2)
    scales = 1 / np.sqrt(1 + variances / shrinkage)
    return ((axes * scales) @ axes.T).astype(np.float32)
