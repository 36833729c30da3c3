"""The options that the audits share, and the work that depends on nothing else."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from gensim_labels._base.encoders import Encoder, EncoderLike, excerpt, open_encoder
from gensim_labels._base.stemming import stemmer_language
from gensim_labels._utils import checks
from gensim_labels._utils.progress import progress_bar, progress_option
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.seeds import generator
from gensim_labels._utils.threads import thread_map, worker_count
from gensim_labels.audit._vectors import (
    centred,
)
from gensim_labels.corpus import Document, as_documents, suited_to
from gensim_labels.tagger import DOCUMENTS_READ, find_language
from gensim_labels.taxonomy import Label, Taxonomy

AUTO = "auto"
ENCODED_CHARACTERS = 250  # the name and the start of the description

Result = TypeVar("Result")


@dataclass(frozen=True)
class AuditOptions:
    """A caller's options after checking, with the encoder opened."""

    encoder: Encoder | None
    language: str | None
    workers: int
    seed: int
    progress: bool | None

    @classmethod
    def checked(
        cls,
        *,
        encoder: EncoderLike | None = None,
        language: str | None = None,
        workers: int | None = None,
        seed: int = 1,
        progress: bool | None = None,
    ) -> "AuditOptions":
        return cls(
            language=AUTO if language == AUTO else stemmer_language(language),
            workers=worker_count(workers),
            seed=checks.integer("seed", seed, low=0, high=2**32 - 1),
            progress=progress_option(progress),
            encoder=None if encoder is None else open_encoder(encoder),
        )

    def with_language_of(
        self, corpus: Any, taxonomy: Taxonomy | None
    ) -> tuple["AuditOptions", Iterator[Document]]:
        """Settle a language of "auto". Return the documents too, as a stream is read once."""
        documents = as_documents(suited_to([] if corpus is None else corpus, taxonomy), "labels")
        if self.language != AUTO:
            return self, documents
        opening = list(islice(documents, DOCUMENTS_READ))
        return replace(self, language=find_language(opening, taxonomy)), chain(opening, documents)

    def rng(self, *purpose: object) -> np.random.Generator:
        """Return a generator for one purpose, so that threads cannot change the draws."""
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
        """Return the encoder's centred vectors of these labels, of shape (labels, size)."""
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
    as_tuples = [tuple(vars(part).values()) for part in parts]
    return type(first)(*concatenated(as_tuples))
