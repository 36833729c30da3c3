"""Turn a mode's epochs into jobs for gensim's threads."""

from collections.abc import Callable

import numpy as np

from gensim_labels._base.gensim_threads import Epoch
from gensim_labels._utils.ragged import blocks
from gensim_labels._utils.seeds import generator, stable_seed
from gensim_labels.aitextml._corpus import TrainingCorpus
from gensim_labels.aitextml._mode import Mode, TrainingData
from gensim_labels.aitextml._pretrained import Followers
from gensim_labels.aitextml._space import Locks, Space
from gensim_labels.errors import InputError

# gensim sizes a job by its documents' words, but their labels' descriptions may be far longer.
# A job therefore looks for Ctrl-C after this many documents.
_DOCUMENTS_PER_CALL = 64


def training_data(
    mode: Mode, space: Space, corpus: TrainingCorpus, rows: np.ndarray
) -> TrainingData:
    """Prepare a corpus whose documents have these `dv` rows, and whose labels are counted."""
    corpus.renumber_words(space.vocabulary)
    encoded, index = corpus.encoded, corpus.encoded.taxonomy.index
    is_described = (space.label_counts > 0) & (mode.options.label_weight > 0)
    descriptions = space.vocabulary.encode(
        mode.reader.text(index.labels[row].text) if described else []
        for row, described in enumerate(is_described.tolist())
    )
    data = TrainingData(
        sizes=encoded.tokens.lengths,
        tokens=encoded.tokens,
        title_lengths=encoded.title_lengths,
        labels=encoded.labels,
        document_rows=rows,
        description_tokens=descriptions,
        texts=encoded.tokens,
        descriptions=descriptions,
    )
    return mode.weighted(space, data, index)


def epoch(
    mode: Mode,
    space: Space,
    locks: Locks,
    data: TrainingData,
    number: int,
    record: Callable[[dict[str, float]], None],
) -> Epoch:
    """Return one pass over the documents that have text. `record` receives its losses."""
    steps = mode.epoch(space, locks, data, stable_seed(mode.seed, "epoch", number))
    followers = Followers(space, locks.wv)

    def train(positions: np.ndarray, alpha: float, stopped: Callable[[], bool]) -> np.ndarray:
        sums = np.zeros((2, 1))
        for block in blocks(len(positions), _DOCUMENTS_PER_CALL):
            if not stopped():
                sums = sums + steps.train(positions[block], alpha)
        return sums

    def finish(sums: np.ndarray) -> None:
        means = sums[0] / np.maximum(sums[1], 1)
        steps.finish()
        if not all(np.isfinite(x).all() for x in (means, space.bilinear, space.lv)):
            raise InputError("Training diverged: the weights are not finite. Lower alpha.")
        followers.follow()
        record(mode.options.named_losses(means))

    order = generator(mode.seed, "order", number).permutation(np.flatnonzero(data.sizes))
    return Epoch(order, train, finish)
