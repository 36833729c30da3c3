"""The word loss of the words mode: its constants, and its tables for one epoch."""

from dataclasses import dataclass

import numpy as np

from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels.aitextml._hyperparameters import EQUAL_WEIGHT, Hyperparameters
from gensim_labels.aitextml._mode import TrainingData
from gensim_labels.aitextml._space import Space
from gensim_labels.aitextml._vocabulary import PADDING, NoiseTable

INPUT_SCALE = 3.0  # a context is about 1 long, and its scores must reach several nats
# Most pairs of a context and a word are noise. Without a bias to say so, all word vectors would
# lean one way, and so would all sums of them.
BIAS_INPUT = 2.0
NOISE_EXPONENT = 0.75

# Rates, as shares of `alpha`. Plain steps, unlike Adagrad's, leave a rare word near its start.
OUTPUT_RATE = 1 / 6
WINDOW_RATE = 1 / 60
SUM_WEIGHT = 0.06  # of the gradient at a text's vector, against the 1 of the ranking loss
# A word's steps in windows shrink once an epoch has this many of its tokens. Else the common words
# would grow long, and drown in each sum the rarer ones that tell labels apart.
UNDAMPED_TOKENS = 50


@dataclass(frozen=True)
class WordLoss:
    """What all threads of an epoch share."""

    options: Hyperparameters
    space: Space
    data: TrainingData
    described: np.ndarray  # the label rows whose descriptions are trained
    keep: np.ndarray  # (words,) the chance that a token is kept
    damping: np.ndarray  # (words,)
    noise: NoiseTable

    @classmethod
    def of(cls, options: Hyperparameters, space: Space, data: TrainingData) -> "WordLoss":
        is_word = space.vocabulary.idf > 0  # and not NUM, UNK or the padding
        counts = space.vocabulary.counts * is_word
        keep = (is_word * keep_chances(counts, options.sample)).astype(np.float32)
        damping = (1 / np.sqrt(1 + counts * keep / UNDAMPED_TOKENS)).astype(np.float32)
        described = np.flatnonzero(data.description_tokens.lengths).astype(np.int32)
        noise = NoiseTable.of_weights(counts**NOISE_EXPONENT)
        return cls(options, space, data, described, keep, damping, noise)

    def layer(self, alpha: float) -> kernels.ContextLayer:
        """Return one thread's handle on the tables."""
        options, space = self.options, self.space
        words = kernels.WordLayer(
            inputs=space.wv,
            outputs=space.syn1neg,
            cumulative=self.noise.cumulative,
            guide=self.noise.guide,
            padding=space.vocabulary.row_of[PADDING],
            negative=options.negative,
        )
        return kernels.ContextLayer(
            words,
            documents=self.data.tokens,
            descriptions=self.data.description_tokens,
            described=self.described,
            keep=self.keep,
            damping=self.damping,
            window=options.window,
            input_scale=INPUT_SCALE,
            bias_input=BIAS_INPUT,
            output_rate=alpha * OUTPUT_RATE,
            window_rate=alpha * WINDOW_RATE,
            sum_weight=SUM_WEIGHT,
            document_weight=options.doc_weight / EQUAL_WEIGHT,
            description_weight=options.label_weight / EQUAL_WEIGHT,
        )


def keep_chances(counts: np.ndarray, sample: float) -> np.ndarray:
    """Return word2vec's chance that a word's token is kept, of shape (words,).

    The formula is that of gensim's `prepare_vocab`: a `sample` below 1 is a share of all tokens, a
    larger one is a count, and 0 keeps every token.
    """
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + np.sqrt(5)) / 2)
    ratios = threshold / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratios) + ratios, 1)


def word_scores(space: Space, document: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Score each word (words,) amid the rows `window` of a text with this vector (size,)."""
    context = INPUT_SCALE * (document + space.wv[window].mean(axis=0))
    return space.syn1neg @ np.append(context, np.float32(BIAS_INPUT))
