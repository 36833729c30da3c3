"""The model as published: Algorithm 1, and the inference of Section 3.4."""

import numpy as np

from gensim_labels._base.options import Schedule
from gensim_labels._ext import aitextml_kernels as kernels
from gensim_labels._utils.dense import unit_rows
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.seeds import stable_seed
from gensim_labels.aitextml._mode import Mode, TrainingData
from gensim_labels.aitextml._words import PADDING


class PaperMode(Mode):
    """A text's vector is a parameter, fitted so that it helps to predict the text's words."""

    def train(
        self, data: TrainingData, positions: np.ndarray, alpha: float, epoch: int
    ) -> np.ndarray:
        options, weights = self.options, self.weights
        ranker = kernels.RankLayer(
            labels=weights.lv,
            bilinear=weights.bilinear,
            seen=data.seen,
            margin=options.margin,
            max_draws=options.max_draws or len(data.seen),
        )
        return kernels.train(
            self._word_layer(),
            ranker,
            documents=weights.dv,
            rows=data.document_rows,
            texts=data.texts,
            label_sets=data.labels,
            descriptions=data.descriptions,
            positions=positions,
            rank_rate=alpha * options.rank_weight,
            doc_rate=alpha * options.doc_weight,
            label_rate=alpha * options.label_weight,
            seed=stable_seed(self.seed, "epoch", epoch),
        )

    def embed_documents(self, texts: Ragged, schedule: Schedule) -> np.ndarray:
        return self._infer(texts, schedule, self.options.doc_weight)

    def embed_labels(self, texts: Ragged) -> np.ndarray:
        if self.options.new_labels != "infer":  # the paper's baselines
            return unit_rows(texts.to_csr(len(self.vocabulary)) @ self.weights.wv)
        # A model that never trained on descriptions reads them as it reads documents.
        weight = self.options.label_weight or self.options.doc_weight
        return self._infer(texts, self.options.inference_schedule(), weight)

    def _infer(self, texts: Ragged, schedule: Schedule, weight: float) -> np.ndarray:
        alphas = np.linspace(schedule.start_alpha, schedule.end_alpha, schedule.epochs)
        rates = (weight * alphas).astype(np.float32)
        return kernels.infer(self._word_layer(), texts, rates, stable_seed(self.seed, "inference"))

    def _word_layer(self) -> kernels.WordLayer:
        """Give one thread its handle on the words."""
        return kernels.WordLayer(
            inputs=self.weights.wv,
            outputs=self.weights.syn1neg,
            cumulative=self.cum_table,
            guide=self.noise_guide,
            padding=self.vocabulary.row_of[PADDING],
            negative=self.options.negative,
        )
