"""The scoring constants of the words mode."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class WordScoring:
    """They are saved with the model, so other defaults do not change a saved model's answers."""

    title_weight: float = 2.0  # a title's word counts so many times
    # A label's other texts, against the 1 of its name.
    synonym_weight: float = 0.4
    description_weight: float = 0.5

    # A label's bias is what it learned, plus a multiple of the log of its count. Common labels are
    # drawn as negatives more often, which lowers their scores in training. Prediction gives that
    # back, by a further `sampling_correction` times `ns_exponent`.
    prior_weight: float = 0.03
    sampling_correction: float = 0.075
    min_prior_count: int = 2  # a label without examples ranks beside those that have this many

    # A few hundred dimensions cannot keep all words apart, so a score has terms for exact words.
    overlap_weight: float = 0.25  # of the cosine of the document's and the label's TF-IDF weights
    name_weight: float = 0.06  # if the document has every word of the name, or of a synonym
    title_name_weight: float = 0.08  # further, if its title has
    new_label_factor: float = 3.0  # on those three, for a label without examples
    min_overlap_weight: float = 0.05  # a label's fainter words, such as "the", would only cost time
    keyword_weight: float = 2.0  # of the overlap with a document's keywords, in a search

    # A new label's vector adds its words' output vectors, which point to the texts that hold them.
    output_weight: float = 1.0

    # A word's first vector, which an unknown word keeps.
    start_length: float = 0.6  # so long that equal words match before any training
    # Words that begin alike, such as "infection" and "infections", start with this cosine.
    prefix_length: int = 5
    prefix_cosine: float = 0.5

    def field_weights(self, new_labels: str) -> tuple[float, float, float]:
        """Weigh a label's name, synonyms and description, by the `new_labels` option."""
        synonyms = self.synonym_weight if new_labels == "infer" else 0
        description = 0 if new_labels == "names" else self.description_weight
        return 1, synonyms, description

    def log_counts(self, counts: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(counts, self.min_prior_count)).astype(np.float32)

    def start_vectors(self, words: Sequence[str], size: int, seed: int) -> np.ndarray:
        """Return random vectors (words, size), each decided by its word's letters."""
        whole = _hashed((f"{seed} word {word}" for word in words), size)
        prefix = _hashed((f"{seed} prefix {word[: self.prefix_length]}" for word in words), size)
        to_unit_length = (3 / size) ** 0.5 / 128  # a uniform int8 has the variance 128² / 3
        vectors = whole * np.float32(to_unit_length * (1 - self.prefix_cosine) ** 0.5)
        vectors += prefix * np.float32(to_unit_length * self.prefix_cosine**0.5)
        return self.start_length * vectors


def _hashed(keys: Iterable[str], size: int) -> np.ndarray:
    """Return uniform int8 rows (keys, size)."""
    digests = (hashlib.shake_128(key.encode(errors="surrogatepass")).digest(size) for key in keys)
    return np.frombuffer(b"".join(digests), np.int8).reshape(-1, size) | 1  # odd, for a mean of 0
