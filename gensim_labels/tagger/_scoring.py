"""Score a batch of documents."""

from collections.abc import Sequence

import numpy as np

from gensim_labels._base.prediction import Scored
from gensim_labels._utils.ragged import blocks
from gensim_labels.corpus import Document
from gensim_labels.tagger._evidence import BY_SPACE, Evidence
from gensim_labels.tagger._learning import Learned
from gensim_labels.tagger._ranker import chances
from gensim_labels.taxonomy import LabelIndex

DOUBT = 0.01  # the ranker's say on a text whose labels a correction gave
CANDIDATES_AT_ONCE = 100_000  # bounds the memory of one call


def score(
    learned: Learned,
    index: LabelIndex,
    documents: Sequence[Document],
    rows: np.ndarray | None,
    topn: int | None,
) -> list[Scored]:
    """Score the usual candidates among `rows`, and enough others to fill the top-n."""
    size = len(index) if rows is None else len(rows)
    extra = size if topn is None else min(size, 2 * topn + BY_SPACE)
    if rows is None and topn is not None and topn <= BY_SPACE:
        extra = 0
    batches = blocks(len(documents), max(CANDIDATES_AT_ONCE // max(extra, 1), 1))
    return [one for at in batches for one in _score(learned, index, documents[at], rows, extra)]


def _score(
    learned: Learned,
    index: LabelIndex,
    documents: Sequence[Document],
    rows: np.ndarray | None,
    extra: int,
) -> list[Scored]:
    texts = learned.knowledge.vocabulary.read(documents)
    evidence = Evidence(learned.knowledge, index, texts)
    among = np.arange(len(index)) if rows is None and extra else rows
    asked = [] if among is None else [evidence.nearest_among(among, extra)]
    corrected = learned.knowledge.corrections(texts)
    given = [text * len(index) + labels.astype(np.int64) for text, labels in corrected.items()]
    evidence.choose(np.concatenate(asked + given) if asked or given else None)
    scores = chances(learned.ranker, evidence)
    if corrected:
        # One example cannot outweigh thousands, but its author expects it to hold for that text.
        told = np.isin(evidence.text, list(corrected))
        right = np.isin(evidence.keys[told], np.concatenate(given))
        scores[told] = DOUBT * scores[told] + (1 - DOUBT) * right
    wanted = texts.readable()[evidence.text]
    if rows is not None:
        wanted &= np.isin(evidence.label, rows)
    cuts = evidence.text[wanted].searchsorted(np.arange(1, len(texts)))
    labels = np.split(evidence.at.values[wanted], cuts)
    return list(zip(labels, np.split(scores[wanted], cuts), strict=True))
