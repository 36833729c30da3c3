"""How a model fared on documents that it had not learned from, and what those were like."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels.tagger._ranking._thresholds import PrecisionRecallCurve
from gensim_labels.tagger._text._terms import TermIndex
from gensim_labels.tagger._text._tokens import TokenBatch

MIN_KEPT_SCORE = 0.005  # lower ones are most of all, and no useful threshold lies among them
MAX_LOGIT = 36.0  # beyond it a float64 probability is 1
# A file without its held-out documents keeps its curve unless the retired and merged labels have
# more than this share of all uses.
MAX_UNMEASURED_SHARE = 0.05
# A batch is unlike the held-out documents if, in a trait, its texts exceed theirs in under 35% or
# over 65% of all pairs, and chance does not explain that.
MIN_SHIFT = 0.15
MAX_P_VALUE = 0.002
MIN_DIFFERENCE = 0.05  # of the means, for the traits that are shares
_TRAITS = (
    "they have {:,.0f} words, against {:,.0f}",
    "{:.0%} of their words are rare or unknown, against {:.0%}",
    "their best score is {:.2f}, against {:.2f}",
)


def text_traits(tokens: TokenBatch, terms: TermIndex, *, were_counted: bool) -> np.ndarray:
    """Return each text's length and its share of rare words, of shape (texts, 2).

    `were_counted` says that the texts are training documents, whose own uses must not count.
    """
    words, lengths = tokens.words.values, tokens.words.lengths
    is_rare = (words < 0) | terms.is_rare(words, less=int(were_counted))
    return np.column_stack([lengths, tokens.count(is_rare) / np.maximum(lengths, 1)])


@dataclass(frozen=True)
class HeldOutDocuments:
    """What is kept of the documents on which the thresholds were measured. It has no text.

    Attributes
    ----------
    positions : (documents,) int64
        Their places in the log, or -1 for those of `calibrate`.
    logits : Sparse (documents, labels)
        Of the scores from `MIN_KEPT_SCORE` up.
    labels : Ragged
        The right ones.
    unmet : (documents,) int64
        The number of further right labels, which the model has never met and so must miss.
    traits : (documents, 3) float32
        The `text_traits`, and the best score.
    """

    positions: np.ndarray
    logits: Sparse
    labels: Ragged
    unmet: np.ndarray
    traits: np.ndarray

    def take(self, rows: np.ndarray) -> "HeldOutDocuments":
        return HeldOutDocuments(
            self.positions[rows],
            self.logits.take(rows),
            self.labels.take(rows),
            self.unmet[rows],
            self.traits[rows],
        )


@dataclass(frozen=True)
class Validation:
    """The `curve` behind `threshold_for`, and the documents on which to measure it again.

    Files of formats 1 and 2 did not keep those. `curve` is None where it no longer holds.
    """

    curve: PrecisionRecallCurve | None
    documents: HeldOutDocuments | None

    @classmethod
    def measure(
        cls,
        candidates: Ragged,
        scores: np.ndarray,
        labels: Ragged,
        *,
        unmet: np.ndarray,
        traits: np.ndarray,
        positions: np.ndarray,
    ) -> "Validation":
        """Each document has a row of `candidates`, with `scores`, and a row of right `labels`."""
        logits = np.minimum(logit(scores), MAX_LOGIT)
        width = int(candidates.values.max(initial=0)) + 1
        by_label = Sparse(candidates.offsets, candidates.values, logits, width)
        traits = np.column_stack([traits, by_label.with_weights(scores).row_maxima()])
        kept = by_label.where(scores >= MIN_KEPT_SCORE)
        documents = HeldOutDocuments(positions, kept, labels, unmet, traits.astype(np.float32))
        return cls(_curve(candidates, scores, labels, unmet), documents)

    def relabelled(self, new_rows: np.ndarray, lost_share: float) -> "Validation":
        """Give label `i` the row `new_rows[i]`, or retire it for -1, and measure the curve again.

        `lost_share` is the retired and merged labels' share of all uses in training.
        """
        if self.documents is None:
            return self if lost_share <= MAX_UNMEASURED_SHARE else Validation(None, None)
        old, width = self.documents, int(new_rows.max(initial=0)) + 1
        labels = old.labels.mapped(new_rows, width)
        if np.all(np.diff(new_rows, prepend=-1) > 0):  # none was retired or merged
            logits = old.logits.renumbered(new_rows, width)
            return Validation(self.curve, replace(old, logits=logits, labels=labels))
        logits = old.logits.merged(new_rows, width)
        scores = expit(logits.weights.astype(float))
        traits = np.column_stack([old.traits[:, :-1], logits.with_weights(scores).row_maxima()])
        documents = replace(old, logits=logits, labels=labels, traits=traits)
        if not len(scores) or not len(labels.values):
            return Validation(None, documents)
        return Validation(_curve(logits, scores, labels, old.unmet), documents)

    def without(self, positions: np.ndarray) -> "Validation":
        """Forget these training documents. The curve, which only has sums, stays."""
        if self.documents is None:
            return self
        rows = np.flatnonzero(~np.isin(self.documents.positions, positions))
        return Validation(self.curve, self.documents.take(rows))

    def differences(self, traits: np.ndarray) -> list[str]:
        """Say how texts with these `traits` (texts, 3) differ from the held-out documents."""
        if self.documents is None or not len(self.documents.traits) or not len(traits):
            return []
        columns = zip(_TRAITS, traits.astype(np.float32).T, self.documents.traits.T, strict=True)
        return [
            phrase.format(theirs.mean(), ours.mean())
            for phrase, theirs, ours in columns
            if _is_shifted(theirs, ours)
        ]


def _is_shifted(sample: np.ndarray, held_out: np.ndarray) -> bool:
    from scipy.stats import mannwhitneyu

    test = mannwhitneyu(sample, held_out)
    share_above = test.statistic / (len(sample) * len(held_out))
    is_clear = test.pvalue <= MAX_P_VALUE
    # Even a single text is proof if none of hundreds came near it.
    is_beyond_all = sample.min() > 1.5 * held_out.max() or 1.5 * sample.max() < held_out.min()
    is_clear |= is_beyond_all and len(held_out) >= 200
    is_large = abs(sample.mean() - held_out.mean()) >= MIN_DIFFERENCE
    return bool(is_clear and is_large and abs(share_above - 0.5) >= MIN_SHIFT)


def _curve(
    candidates: Ragged, scores: np.ndarray, labels: Ragged, unmet: np.ndarray
) -> PrecisionRecallCurve:
    width = 1 + int(max(candidates.values.max(initial=0), labels.values.max(initial=0)))
    is_right = np.isin(candidates.keys(width), labels.keys(width))
    wanted = labels.lengths + unmet
    return PrecisionRecallCurve.measure(scores, is_right, candidates.row_indices(), wanted)
