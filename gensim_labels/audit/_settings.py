"""The options that the audits share, checked once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from gensim_labels._base.encoders import Encoder, EncoderLike, excerpt, open_encoder
from gensim_labels._base.stemming import stemmer_language
from gensim_labels._utils import checks
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.progress import progress_bar, progress_option
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.seeds import generator
from gensim_labels._utils.threads import thread_map, worker_count
from gensim_labels.taxonomy import Label

ENCODED_CHARACTERS = 250  # the name and the start of the description

Result = TypeVar("Result")


@dataclass(frozen=True)
class Settings:
    encoder: Encoder | None
    language: str | None
    workers: int
    seed: int
    progress: bool | None

    @classmethod
    def of(
        cls,
        encoder: EncoderLike | None,
        language: str | None,
        workers: int | None,
        seed: int,
        progress: bool | None,
    ) -> "Settings":
        return cls(
            language=stemmer_language(language),
            workers=worker_count(workers),
            seed=checks.integer("seed", seed, low=0, high=2**32 - 1),
            progress=progress_option(progress),
            encoder=None if encoder is None else open_encoder(encoder),
        )

    def rng(self, *purpose: object) -> np.random.Generator:
        """Give a generator for one purpose, so that threads cannot change the draws."""
        return generator(self.seed, *purpose)

    def in_blocks(
        self,
        function: Callable[[np.ndarray], Result],
        items: np.ndarray,
        size: int,
        title: str,
        unit: str,
    ) -> Result:
        """Run `function` on `size` items at a time, on all workers, and concatenate its results.

        Without any items it is called once, so that the result has its types.
        """
        parts = [items[block] for block in blocks(len(items), size)] or [items]
        results = []
        with progress_bar(title, len(items), self.progress, unit) as bar:
            for part, result in zip(parts, thread_map(function, parts, self.workers), strict=True):
                results.append(result)
                bar.update(len(part))
        return concatenated(results)

    def encode(self, labels: Sequence[Label]) -> np.ndarray:
        """Give the encoder's vectors of these labels, centred: (labels, size)."""
        assert self.encoder is not None
        texts = [excerpt(label.text.replace("\n", ": ", 1), ENCODED_CHARACTERS) for label in labels]
        return centred(self.encoder.encode(texts, workers=self.workers, progress=self.progress))


def concatenated(parts: Sequence[Any]) -> Any:
    """Join arrays or lists end to end, and tuples or dataclasses of those field by field."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    if isinstance(first, list):
        return [item for part in parts for item in part]
    if isinstance(first, tuple):
        return tuple(map(concatenated, zip(*parts, strict=True)))
    return type(first)(*concatenated([tuple(vars(part).values()) for part in parts]))


def centred(vectors: np.ndarray) -> np.ndarray:
    """Take out the direction that all `vectors` (n, size) share, and give unit rows.

    Rows of zeros stay. The mean is shrunk, as that of a few rows is mostly their own.
    """
    vectors = unit_rows(np.asarray(vectors, np.float32))
    present = np.count_nonzero(vectors, axis=1) > 0
    mean = vectors.sum(axis=0) / np.float32(present.sum() + 10)
    return unit_rows(vectors - mean) * present[:, None]
