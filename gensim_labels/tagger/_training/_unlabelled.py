"""Learn words from documents without labels: their vectors, and how common each is.

The result is a start for the next fresh fit. No text of those documents is kept.
"""

import logging
from dataclasses import replace

import numpy as np
from gensim.models import Word2Vec

from gensim_labels._utils.progress import progress_bar
from gensim_labels._utils.ragged import Ragged, blocks, gathered
from gensim_labels._utils.tfidf import document_frequencies
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._settings import MIN_TO_GET_A_VECTOR
from gensim_labels.tagger._space._word_start import WordStart
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._training._reader import TokenizedCorpus

logger = logging.getLogger(__name__)

MAX_TOKENS = 2_000_000  # of the sample
TOKENS_IN_ALL_EPOCHS = 6_000_000
MAX_EPOCHS = 15
MAX_SIZE = 128
MAX_WORDS = 100_000
LONGEST_SENTENCE = 10_000  # gensim reads no further


def learn_words(
    corpus: TokenizedCorpus, fingerprints: np.ndarray, run: TrainingRun
) -> WordStart | None:
    """Train skip-gram vectors on a sample of all texts. Return None if no word is common enough."""
    texts = _sample(corpus.tokens, fingerprints, run.rng("unlabelled"))
    texts, words = _as_stems(texts, corpus, run)
    if not len(words):
        return None
    logger.info("learning %i words from %i documents", len(words), len(texts))
    sentences = [text[x] for text in texts.tolist() for x in blocks(len(text), LONGEST_SENTENCE)]
    epochs = min(TOKENS_IN_ALL_EPOCHS // len(texts.values), MAX_EPOCHS)

    # One worker, or the result would depend on the threads.
    size, seed = min(run.vector_size, MAX_SIZE), int(run.rng("skip-gram").integers(2**31))
    model = Word2Vec(vector_size=size, sg=1, min_count=1, sample=3e-4, workers=1, seed=seed)
    model.build_vocab(sentences)
    rates = np.linspace(2 * model.alpha, model.min_alpha, epochs + 1)
    with progress_bar("learning words", epochs, run.progress, "passes") as bar:
        for epoch in range(epochs):
            model.alpha = model.min_alpha_yet_reached = rates[epoch]
            model.train(
                sentences, total_examples=len(sentences), epochs=1, end_alpha=rates[epoch + 1]
            )
            bar.update()

    vectors = model.wv.vectors[np.argsort(model.wv.index_to_key)]
    start = WordStart.of(words, vectors, run.vector_size)
    frequencies = document_frequencies(texts, len(words)).astype(np.int32)
    return replace(start, frequencies=frequencies, documents=len(texts))


def _sample(texts: Ragged, fingerprints: np.ndarray, rng: np.random.Generator) -> Ragged:
    """Draw distinct texts, up to `MAX_TOKENS` in all. The last may be cut."""
    _, firsts = np.unique(fingerprints, return_index=True)
    rows = rng.permutation(firsts[fingerprints[firsts] != 0])
    count = np.searchsorted(np.cumsum(texts.lengths[rows]), MAX_TOKENS) + 1
    sample = gathered((texts, rows[:count]))
    return Ragged(np.minimum(sample.offsets, MAX_TOKENS), sample.values[:MAX_TOKENS])


def _as_stems(texts: Ragged, corpus: TokenizedCorpus, run: TrainingRun) -> tuple[Ragged, list[str]]:
    """Number the common stems, and drop all other tokens. Return each stem's commonest word too."""
    terms = TermIndex.empty(run.term_settings)
    used = np.unique(texts.values[texts.values >= terms.tokenizer.markers])
    spellings = corpus.words.take(used)
    stems = terms.forms_of(spellings).stems
    stem_of = stems.find(stems)

    # The word that stands for a stem will be readable in the model, so it must be common itself.
    frequencies = document_frequencies(texts, len(corpus.words))[used]
    commonest_first = np.lexsort((spellings.hashes(), -frequencies))
    commonest_first = commonest_first[frequencies[commonest_first] >= MIN_TO_GET_A_VECTOR]
    _, firsts = np.unique(stem_of[commonest_first], return_index=True)
    chosen = commonest_first[np.sort(firsts)[:MAX_WORDS]]

    number_of_stem = np.full(len(used), -1, np.int32)
    number_of_stem[stem_of[chosen]] = np.arange(len(chosen))
    numbers = np.full(len(corpus.words), -1, np.int32)
    numbers[used] = number_of_stem[stem_of]
    numbered = Ragged(texts.offsets, numbers[texts.values])
    return numbered.where(numbered.values >= 0), spellings.take(chosen).tolist()
