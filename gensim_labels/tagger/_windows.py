"""Score a long text as windows that are as long as the training texts, and pool their scores.

The ranker has learned what a match or a cosine means in a text of one length. In a text a hundred
times as long, nearly every label has some evidence, and its scores would swell.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.ragged import blocks, offsets_of
from gensim_labels.corpus import Document
from gensim_labels.tagger._evidence import Batch, choose_candidates, measure
from gensim_labels.tagger._explanation import Passage
from gensim_labels.tagger._ranking._ranker import probabilities
from gensim_labels.tagger._ranking._rule import credible_overlap, has_only_names
from gensim_labels.tagger._state import TaggerState
from gensim_labels.tagger._text._tokenizer import plain_text

WINDOWS_AT_ONCE = 64
MAX_ENCODED_WINDOWS = 24  # an encoder reads each window's opening, so with one they grow longer
MAX_POOLED_LABELS = 500
STEEPNESS = 50  # of the weights: the best tenth of a text has about half of them
UNPOOLED_SHARE = 1e-6  # of the whole text's score, for a label that no window nominates
# A window ends with a sentence if one ends soon, and else with a word.
_SENTENCE_END, _SPACE = re.compile(r"[.!?]\s|\n\n|。"), re.compile(r"\s")
_REACH = 300  # characters


@dataclass(frozen=True)
class Windows:
    """The windows of one text, and the candidates that each of them nominates.

    Attributes
    ----------
    bounds : (windows + 1,)
        They count in the `full_text`.
    window, label, score, overlap : (candidates,)
        `score` is the model's, and `overlap` is by the label's own text alone.
    names_share : float
        The overlap's part in a pooled score. A model takes a label that no short text had for
        unlikely, however often a report names it.
    is_usual : bool
        Most training texts were long too, and some were longer than this one.
    """

    bounds: np.ndarray
    window: np.ndarray
    label: np.ndarray
    score: np.ndarray
    overlap: np.ndarray
    names_share: float
    is_usual: bool

    @classmethod
    def of(cls, state: TaggerState, whole: Batch, text: int) -> "Windows | None":
        """Score one text of a batch, or return None if it is short. Each window has the title."""
        evidence, constants = state.evidence, state.evidence.settings.windows
        length = whole.tokens.words.offsets[text + 1] - whole.tokens.words.offsets[text]
        if constants is None:
            return None
        median, longest = state.ranker.lengths if state.ranker else (0, 0)
        size = min(max(median, constants.shortest), constants.longest)
        if length <= 2 * size or length <= min(longest, 2 * constants.longest):
            return None
        count = round(length / size)
        if whole.encode is not None:
            count = min(count, MAX_ENCODED_WINDOWS)

        document = whole.documents[text]
        body = evidence.terms.tokenizer.without_layout(plain_text(document))
        bounds = _bounds(body, count)
        parts = [Document(body[start:end], title=document.title) for start, end in pairwise(bounds)]
        columns = []
        for block in blocks(count, WINDOWS_AT_ONCE):
            batch = Batch.read(evidence, parts[block], whole.encode)
            candidates = choose_candidates(batch)
            features = measure(batch, candidates)
            scores = probabilities(state.ranker, batch, candidates, features)
            overlaps = credible_overlap(features, evidence.settings)
            columns.append((block.start + candidates.text, candidates.label, scores, overlaps))
        window, label, score, overlap = map(np.concatenate, zip(*columns, strict=True))
        in_full_text = len(document.full_text) - len(body) + np.array(bounds)
        share = 1 if has_only_names(whole) else constants.names_share
        is_usual = median >= constants.longest and bool(length <= longest)
        return cls(in_full_text, window, label, score, overlap, share, is_usual)

    @cached_property
    def best_labels(self) -> np.ndarray:
        labels, scores, overlaps = self._pooled
        return np.sort(labels[best_first(self._combined(scores, overlaps), MAX_POOLED_LABELS)])

    def rescored(self, labels: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """Return the text's scores for rising `labels`, given their scores on the `whole` of it.

        Those must include the `best_labels`.
        """
        pooled_labels, scores, overlaps = self._pooled
        best, pooled = (
            labels.searchsorted(self.best_labels),
            pooled_labels.searchsorted(self.best_labels),
        )
        combined = self._combined(scores[pooled], overlaps[pooled])
        if self.is_usual:
            # The thresholds were measured on such whole texts. So their scores stay, and the
            # windows only decide which label gets which.
            combined[np.argsort(combined, kind="stable")] = np.sort(whole[best])
        result = UNPOOLED_SHARE * whole
        result[best] = np.maximum(combined, result[best])
        return result

    def passages(self, label: int, topn: int) -> list[Passage]:
        """Return the windows that speak most for a label, best first."""
        own = np.flatnonzero(self.label == label)
        scores = self._combined(self.score[own], self.overlap[own])
        best = best_first(scores, topn)
        starts, ends = self.bounds[self.window[own[best]]], self.bounds[self.window[own[best]] + 1]
        return list(map(Passage, starts.tolist(), ends.tolist(), scores[best].tolist()))

    def _combined(self, scores: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
        if self.names_share == 1:
            return overlaps
        # Squared, the many faint overlaps stay below any useful threshold.
        return (1 - self.names_share) * scores + self.names_share * overlaps**2

    @cached_property
    def _pooled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The labels, and the weighted means of their scores and of their overlaps.

        A label's best windows weigh most, about as 1, 1/2, 1/3, …. The weights go by the share of
        the text and not by the number of windows, or a repeated text would score higher.
        """
        labels, counts = np.unique(self.label, return_counts=True)
        firsts = offsets_of(counts)[:-1]
        ranks = np.arange(len(self.label)) - np.repeat(firsts, counts)
        cumulative = np.log1p(STEEPNESS * np.linspace(0, 1, len(self.bounds)))
        weights = np.diff(cumulative)[ranks] / cumulative[-1]

        scores = self.score[np.lexsort((-self.score, self.label))]
        overlaps = self.overlap[np.lexsort((-self.overlap, self.label))]
        # A label that is faintly likely everywhere, and sure nowhere, is not a subject.
        mean_scores = np.add.reduceat(scores * weights, firsts) * scores[firsts]
        return labels, mean_scores, np.add.reduceat(overlaps * weights, firsts)


def _bounds(text: str, count: int) -> list[int]:
    """Cut a text into about equal parts."""
    bounds = [0]
    for place in np.linspace(0, len(text), count + 1)[1:-1].astype(int).tolist():
        reach = min(place + _REACH, place + len(text) // count // 2)
        cut = _SENTENCE_END.search(text, place, reach) or _SPACE.search(text, place, reach)
        bounds.append(cut.end() if cut else place)
    return [*bounds, len(text)]
