"""Evidence from a label's names in the text, and from how such matches fared in training."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_labels._ext import tagger_text
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, offsets_of, row_blocks
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import thread_map
from gensim_labels.tagger._evidence._joint_space import text_vectors
from gensim_labels.tagger._evidence._neighbours import Neighbours, dense_vote
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    Evidence,
    Features,
    Source,
    cached,
    floored_log,
)
from gensim_labels.tagger._explanation import Match
from gensim_labels.tagger._lexicon import Matches
from gensim_labels.tagger._settings import TrainSettings
from gensim_labels.tagger._space import weighted_sums
from gensim_labels.taxonomy import LabelIndex


@dataclass(frozen=True)
class Lexical(Source):
    """The record of the matches in the kept documents.

    Attributes
    ----------
    mentioned : Ragged
        The labels that each document names.
    phrase_uses, label_uses : (phrases,), (labels,)
        How many documents have a match.
    phrase_trust, label_trust, family_trust : (phrases,), (labels,), (labels,)
        The share of those in which the label was right, smoothed; and that of its relatives.
    label_recall : (labels,)
        The share of the label's documents that name it.
    centroids : Quantized (labels, size)
        The centre of the documents that name the label, which needs no example of it.
    """

    name = "lexical"

    mentioned: Ragged
    phrase_uses: np.ndarray
    phrase_trust: np.ndarray
    label_uses: np.ndarray
    label_trust: np.ndarray
    family_trust: np.ndarray
    label_recall: np.ndarray
    centroids: Quantized

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainSettings) -> "Lexical":
        size, phrases, gold = (
            len(evidence.index),
            evidence.lexicon.phrases,
            evidence.documents.labels,
        )
        found = _phrases_by_document(evidence, run.workers)
        suggested = Ragged(found.offsets, phrases.labels[found.values])
        mentioned = Ragged.from_keys(suggested.keys(size), len(gold), size)

        # Nobody could have given the documents a label that was added later.
        judged = ~evidence.stats.added
        uses = mentioned.counts(size)
        right = np.bincount(mentioned.values, _is_right(mentioned, gold, size), size) * judged
        family_trust = _family_trust(uses * judged, right, evidence.index)
        prior = evidence.settings.prior_mentions
        trust = (right + prior * family_trust) / (uses * judged + prior)
        recall = (right + 1) / (gold.counts(size) * judged + 2)

        phrase_judged = judged[phrases.labels]
        phrase_uses = found.counts(len(phrases))
        phrase_right = np.bincount(found.values, _is_right(suggested, gold, size), len(phrases))
        phrase_trust = phrase_right * phrase_judged + trust[phrases.labels]
        phrase_trust /= phrase_uses * phrase_judged + 1
        return cls(
            mentioned=mentioned,
            phrase_uses=phrase_uses.astype(np.float32),
            phrase_trust=phrase_trust.astype(np.float32),
            label_uses=uses.astype(np.float32),
            label_trust=trust.astype(np.float32),
            family_trust=family_trust.astype(np.float32),
            label_recall=recall.astype(np.float32),
            centroids=_centroids(evidence, mentioned),
        )

    def nominate(self, batch: Batch) -> list[Ragged]:
        return [_labels_of(_all_matches(batch), batch), _best_by_name(batch)]

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        return self._match_features(batch, candidates) | _overlap_features(batch, candidates)

    def explain(self, batch: Batch, label: int, topn: int) -> dict[str, Any]:
        """Give the label's matches in order, without those inside another of its own."""
        phrases, found = batch.evidence.lexicon.phrases, _matches(batch)
        text = batch.documents[0].full_text
        spans = batch.evidence.terms.tokenizer.document_spans(batch.documents[0])
        own = phrases.labels[found.phrase] == label
        firsts = found.start[own]
        lasts = firsts + found.length[own] - 1
        ranges = set(zip(spans[firsts, 0].tolist(), spans[lasts, 1].tolist(), strict=True))
        matches: list[Match] = []
        for start, end in sorted(ranges, key=lambda pair: (pair[0], -pair[1])):
            if not matches or end > matches[-1].end:
                matches.append(Match(text[start:end], start, end))
        return {"matches": matches}

    @cached_property
    def _mention_matrix(self) -> Sparse:
        return Sparse.ones(self.mentioned, len(self.label_uses))

    def _match_features(self, batch: Batch, candidates: Candidates) -> Features:
        """Measure the exact matches, and how well such matches did in training."""
        phrases, found, tokens = batch.evidence.lexicon.phrases, _matches(batch), batch.tokens
        size = len(self.label_uses)
        places = candidates.keys.searchsorted(_labels_of(found, batch).keys(size))
        in_title = found.start < tokens.title_lengths[found.text]
        alone = found.inside == 0

        def log_count(marked: np.ndarray) -> np.ndarray:
            return np.log1p(np.bincount(places, marked, len(candidates)).astype(np.float32))

        def largest(values: np.ndarray) -> np.ndarray:
            best = np.zeros(len(candidates), np.float32)
            np.maximum.at(best, places, values.astype(np.float32))
            return best

        every = _all_matches(batch)
        doubts = _labels_of(every.where(every.doubtful > every.inside), batch).keys(size)
        doubtful = np.zeros(len(candidates), np.float32)
        doubtful[candidates.keys.searchsorted(doubts)] = 1
        doubtful[places] = 0

        at, label = candidates.by_text, candidates.label
        named_nearby = dense_vote(batch).shares.product_at(self._mention_matrix, at)
        return {
            "matches": log_count(np.ones(len(places))),
            "matches_alone": log_count(alone),
            "match_in_title": largest(in_title * (1 + alone)),
            "match_of_name": largest(phrases.preferred[found.phrase]),
            "match_exact": largest(found.exactness / 2),
            "match_doubtful": doubtful,
            "match_capitals": largest(phrases.capitals[found.phrase]),
            "match_early": largest(1 - found.start / tokens.words.lengths[found.text]),
            "match_length": largest(np.minimum(phrases.lengths[found.phrase], 4)),
            "match_rarity": largest(np.log1p(phrases.rarity[found.phrase])),
            "match_trust": largest(self.phrase_trust[found.phrase]),
            "match_novelty": largest(1 / np.log2(2 + self.phrase_uses[found.phrase])),
            "named_in_training": floored_log(self.label_uses[label], 1),
            "mention_cosine": text_vectors(batch).dots_at(self.centroids, at),
            "named_nearby": floored_log(named_nearby, 0.02),
            "label_trust": floored_log(self.label_trust[label], 0.01),
            "label_recall": self.label_recall[label],
        }


def _overlap_features(batch: Batch, candidates: Candidates) -> Features:
    """Measure looser overlaps with the label's names and description."""
    lexicon, at, label = batch.evidence.lexicon, candidates.by_text, candidates.label
    coverage = tagger_text.coverage_at(batch.tokens, lexicon.name_terms, lexicon.name_starts, at)
    cosines = batch.tfidf.dots_at(lexicon.names, at)
    best_cosines = _best_by_name(batch).row_maxima()

    def log_length(rows: Sparse) -> np.ndarray:
        lengths = rows.offsets[label + 1] - rows.offsets[label]
        return floored_log(lengths.astype(np.float32), 1)

    return {
        "name_covered": coverage[0],
        "any_name_covered": coverage[1],
        "covered_in_title": coverage[2],
        "covered_closely": coverage[3],
        "name_cosine": cosines,
        "name_cosine_share": cosines / (best_cosines[candidates.text] + 0.05),
        "description_cosine": batch.tfidf.dots_at(lexicon.descriptions, at),
        "description_length": log_length(lexicon.descriptions),
        "name_length": log_length(lexicon.names),
    }


@cached
def _all_matches(batch: Batch) -> Matches:
    return batch.evidence.lexicon.phrases.find(batch.tokens)


@cached
def _matches(batch: Batch) -> Matches:
    return _all_matches(batch).certain()


def _labels_of(found: Matches, batch: Batch) -> Ragged:
    """Give the label of each match, by text."""
    offsets = offsets_of(np.bincount(found.text, minlength=len(batch)))
    return Ragged(offsets, batch.evidence.lexicon.phrases.labels[found.phrase])


@cached
def _best_by_name(batch: Batch) -> Sparse:
    evidence = batch.evidence
    return batch.tfidf.product_top(_labels_by_term(evidence), evidence.settings.name_candidates)


@cached
def _labels_by_term(evidence: Evidence) -> Sparse:
    return evidence.lexicon.names.transpose().largest(evidence.settings.labels_per_term)


def _phrases_by_document(evidence: Evidence, workers: int) -> Ragged:
    documents, phrases = evidence.documents, evidence.lexicon.phrases

    def find(rows: np.ndarray) -> Sparse:
        found = phrases.find(documents.tokens(evidence.terms, rows)).certain()
        keys = found.text * len(phrases) + found.phrase
        return Sparse.ones(Ragged.from_keys(keys, len(rows), len(phrases)), len(phrases))

    return Sparse.stacked(thread_map(find, row_blocks(len(documents)), workers), len(phrases))


def _is_right(suggested: Ragged, gold: Ragged, size: int) -> np.ndarray:
    """Give 1 for each suggested label that its document has, and else 0."""
    identity = Ragged(np.arange(len(gold) + 1), np.arange(len(gold)))
    return Sparse.ones(identity, len(gold)).product_at(Sparse.ones(gold, size), suggested)


def _family_trust(uses: np.ndarray, right: np.ndarray, index: LabelIndex) -> np.ndarray:
    """Guess a label's trust from the other labels under its ancestors, the nearest most.

    The name of a drug is seldom a passing remark; the name of a method often is.
    """
    weight = uses / (uses + 3)
    earned = weight * right / np.maximum(uses, 1)
    overall = (earned.sum() + 0.3) / (weight.sum() + 1)
    above = index.ancestors.to_csr(len(index))
    below_weight, below_earned = weight @ above, earned @ above
    closeness = 1 / (below_weight + 2) ** 1.5
    own = above @ closeness
    others_earned = above @ (closeness * below_earned) - own * earned
    others_weight = above @ (closeness * below_weight) - own * weight
    return (others_earned + 0.1 * overall) / (others_weight + 0.1)


def _centroids(evidence: Evidence, mentioned: Ragged) -> Quantized:
    neighbours = evidence[Neighbours]
    documents = neighbours.vectors.vectors()
    documents -= documents.sum(axis=0) / max(len(documents), 1)
    naming = Sparse.ones(mentioned, len(evidence.index)).transpose()
    naming = naming.with_weights(1 / (naming.lengths[naming.row_indices()] + 1))
    count = evidence.settings.documents_per_name
    alike = evidence.lexicon.names.product_top(neighbours.by_term, count).row_shares()
    weights = Sparse.from_scipy(naming.to_scipy() + alike.to_scipy())
    return Quantized.of(weighted_sums(weights, documents)).unit
