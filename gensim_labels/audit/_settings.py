"""The options that the audits share, checked once."""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gensim_labels._base.encoders import Encoder, EncoderLike, excerpt, open_encoder
from gensim_labels._base.stemming import stemmer_language
from gensim_labels._utils import checks
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.progress import progress_bar, progress_option
from gensim_labels._utils.seeds import stable_seed
from gensim_labels._utils.threads import thread_map, worker_count
from gensim_labels.taxonomy import Label

ENCODED_CHARACTERS = 250  # the name and the start of the description

Block = TypeVar("Block", bound=Sized)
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
        return np.random.default_rng(stable_seed(self.seed, *purpose))

    def map(
        self, what: str, function: Callable[[Block], Result], parts: Sequence[Block], unit: str
    ) -> Iterator[Result]:
        """Run `function` on each part, on all workers and with a progress bar."""
        with progress_bar(what, sum(map(len, parts)), self.progress, unit) as bar:
            for part, result in zip(parts, thread_map(function, parts, self.workers), strict=True):
                yield result
                bar.update(len(part))

    def encode(self, labels: Sequence[Label]) -> np.ndarray:
        """Give the encoder's vectors of these labels, centred: (labels, size)."""
        assert self.encoder is not None
        texts = [excerpt(label.text.replace("\n", ": ", 1), ENCODED_CHARACTERS) for label in labels]
        return centred(self.encoder.encode(texts, workers=self.workers, progress=self.progress))


def centred(vectors: np.ndarray) -> np.ndarray:
    """Take out the direction that all `vectors` (n, size) share, and give unit rows.

    Rows of zeros stay. The mean is shrunk, as that of a few rows is mostly their own.
    """
    vectors = unit_rows(np.asarray(vectors, np.float32))
    present = np.count_nonzero(vectors, axis=1) > 0
    mean = vectors.sum(axis=0) / np.float32(present.sum() + 10)
    return unit_rows(vectors - mean) * present[:, None]
