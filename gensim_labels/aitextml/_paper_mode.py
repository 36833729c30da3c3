"""`mode="paper"`: Algorithm 1, and the inference of Section 3.4."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gensim_labels._base.options import Schedule
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.seeds import random_vectors, stable_seed
from gensim_labels.aitextml._mode import Embedded, Mode, Steps, TrainingData
from gensim_labels.aitextml._space import Locks, Space
from gensim_labels.aitextml._vocabulary import PADDING, NoiseTable
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import Label, LabelIndex


@dataclass(frozen=True)
class PaperMode(Mode):
    """A text's vector is a parameter, fitted so that it helps to predict the text's words."""

    noise: NoiseTable

    max_unknown_share = 1 / 3

    @property
    def output_size(self) -> int:
        return (2 * self.options.window + 1) * self.options.vector_size

    def start_words(self, words: list[str], known: int) -> np.ndarray:
        return random_vectors(len(words), self.options.vector_size, self.seed, "words")[known:]

    def start_labels(self, space: Space, labels: Sequence[Label], uses: np.ndarray) -> np.ndarray:
        drawn = random_vectors(len(labels), self.options.vector_size, self.seed, "labels")
        vectors = np.empty_like(drawn)
        # Those in use draw first, so that the rest of the taxonomy has no effect on training.
        vectors[np.argsort(uses == 0, kind="stable")] = drawn
        return vectors

    def epoch(self, space: Space, locks: Locks, data: TrainingData, seed: int) -> Steps:
        options = self.options
        seen = np.flatnonzero(space.label_counts).astype(np.int32)

        def train(positions: np.ndarray, alpha: float) -> np.ndarray:
            ranker = kernels.RankLayer(
                labels=space.lv,
                locks=locks.lv,
                bilinear=space.bilinear,
                table=seen,
                seen_count=len(seen),
                margin=options.margin,
                max_draws=options.max_draws or len(seen),
            )
            return kernels.train(
                self._word_layer(space, locks.wv),
                ranker,
                documents=space.dv,
                document_locks=locks.dv,
                rows=data.document_rows,
                texts=data.texts,
                label_sets=data.labels,
                descriptions=data.descriptions,
                positions=positions,
                rank_rate=alpha * options.rank_weight,
                doc_rate=alpha * options.doc_weight,
                label_rate=alpha * options.label_weight,
                seed=seed,
            )

        return Steps(train)

    def embed_documents(
        self, space: Space, documents: Sequence[Document], schedule: Schedule | None = None
    ) -> Embedded:
        tokens = (title + body for title, body in map(self.reader.document, documents))
        texts = space.vocabulary.encode(tokens)
        vectors = self._infer(space, texts, self.options.doc_weight, schedule)
        return Embedded(vectors, texts.lengths > 0)

    def embed_labels(self, space: Space, labels: Sequence[Label]) -> Embedded:
        options = self.options
        texts = space.vocabulary.encode(
            self.reader.text(label.name if options.new_labels == "names" else label.text)
            for label in labels
        )
        if options.new_labels == "infer":
            # A model that never trained on descriptions reads them as it reads documents.
            weight = options.label_weight or options.doc_weight
            vectors = self._infer(space, texts, weight)
        else:
            vectors = unit_rows(texts.to_csr(len(space.wv)) @ space.wv)
        return Embedded(vectors, texts.lengths > 0)

    def scores(
        self, space: Space, index: LabelIndex, documents: Sequence[Document], rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        vectors, known = self.embed_documents(space, documents)
        return kernels.score(vectors, space.bilinear, space.lv, rows), known

    def word_logits(self, space: Space, context: list[str]) -> np.ndarray:
        window, vocabulary = self.options.window, space.vocabulary
        padded = [PADDING] * window + context + [PADDING] * window
        gap = window + (len(context) + 1) // 2
        around = space.wv[vocabulary.rows(padded[gap - window : gap + window])]
        document = self.embed_documents(space, [Document(context)]).vectors
        return space.syn1neg @ np.concatenate([document, around]).ravel()

    def _infer(
        self, space: Space, texts: Ragged, weight: float, schedule: Schedule | None = None
    ) -> np.ndarray:
        schedule = schedule or self.options.inference_schedule()
        alphas = np.linspace(schedule.start_alpha, schedule.end_alpha, schedule.epochs)
        rates = (weight * alphas).astype(np.float32)
        seed = stable_seed(self.seed, "inference")
        return kernels.infer(self._word_layer(space), texts, rates, seed)

    def _word_layer(self, space: Space, locks: np.ndarray | None = None) -> kernels.WordLayer:
        """Return one thread's handle on the words."""
        return kernels.WordLayer(
            inputs=space.wv,
            outputs=space.syn1neg,
            cumulative=self.noise.cumulative,
            guide=self.noise.guide,
            padding=space.vocabulary.row_of[PADDING],
            negative=self.options.negative,
            locks=locks,
        )
