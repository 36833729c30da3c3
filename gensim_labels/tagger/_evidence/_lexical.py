"""Evidence from a label's names in the text, and from how such matches fared in training."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gensim_labels._ext import ragged, tagger_text
from gensim_labels._utils.quantized import Quantized
from gensim_labels._utils.ragged import Ragged, gathered, looked_up, stacked
from gensim_labels._utils.sparse import CompactSparse, Operand, Sparse
from gensim_labels.tagger._data._run import TrainingRun
from gensim_labels.tagger._evidence._joint_space import text_vectors
from gensim_labels.tagger._evidence._mention_counts import (
    MentionCounts,
    count_labels,
    count_phrases,
    documents_that_may_name,
    find_phrases,
    kept_phrases,
    labels_of,
)
from gensim_labels.tagger._evidence._neighbours import Neighbours, dense_vote
from gensim_labels.tagger._evidence._protocol import (
    Batch,
    Candidates,
    DocumentChange,
    Evidence,
    EvidenceSource,
    Features,
    TaxonomyChange,
    cached,
    floored_log,
)
from gensim_labels.tagger._explanation import Match
from gensim_labels.tagger._settings import MIN_TO_BE_HOPELESS
from gensim_labels.tagger._text._lexicon import MIN_MENTION_SCORE, spans_of
from gensim_labels.tagger._text._matcher._matches import Matches
from gensim_labels.taxonomy import LabelIndex

MIN_SHARE_TO_MOVE_CENTROID = 0.05  # of the documents that name a label, that must come or go


@dataclass(frozen=True)
class Lexical(EvidenceSource):
    """The record of the matches in the kept documents.

    Attributes
    ----------
    mentioned : CompactSparse (documents, labels)
        The labels that each document names, but for the hopeless ones.
    phrase_counts, label_counts : MentionCounts
        How many documents have a match.
    phrase_trust, label_trust, family_trust : (phrases,), (labels,), (labels,)
        The share of those in which the label was right, smoothed; and that of its relatives.
    label_recall : (labels,)
        The share of the label's documents that name it.
    centroids : Quantized (labels, size)
        The centre of the documents that name the label, which needs no example of it.
    """

    name = "lexical"

    mentioned: CompactSparse
    phrase_counts: MentionCounts
    phrase_trust: np.ndarray
    label_counts: MentionCounts
    label_trust: np.ndarray
    family_trust: np.ndarray
    label_recall: np.ndarray
    centroids: Quantized

    @classmethod
    def fit(cls, evidence: Evidence, run: TrainingRun) -> "Lexical":
        documents, labels = evidence.documents, np.arange(len(evidence.index))
        phrases = kept_phrases(evidence, run.workers)
        mentioned = labels_of(phrases, evidence)
        return cls._from_counts(
            evidence,
            mentioned,
            count_phrases(phrases, documents, evidence),
            count_labels(mentioned, documents, evidence),
            _centroids(evidence, labels, mentioned).compact(),
        )

    def with_documents(
        self, evidence: Evidence, change: DocumentChange, run: TrainingRun
    ) -> "Lexical":
        old, kept = change.old, evidence.documents
        gone_rows = np.delete(np.arange(len(old.documents)), change.stayed)
        gone = old.documents.take(gone_rows)
        lost_phrases = count_phrases(find_phrases(gone, old, run.workers), gone, old)
        lost = count_labels(self.mentioned.take(gone_rows), gone, old)

        fresh = kept.take(np.arange(len(change.stayed), len(kept)))
        phrases = find_phrases(fresh, evidence, run.workers)
        named = labels_of(phrases, evidence)
        gained_phrases = count_phrases(phrases, fresh, evidence)
        gained = count_labels(named, fresh, evidence)

        parts = (self.mentioned.pattern(), change.stayed), (named, np.arange(len(named)))
        mentioned = gathered(*parts)
        changed = lost.uses + gained.uses
        touched = np.flatnonzero(changed > MIN_SHARE_TO_MOVE_CENTROID * self.label_counts.uses)
        return self._from_counts(
            evidence,
            mentioned,
            self.phrase_counts.minus(lost_phrases).plus(gained_phrases),
            self.label_counts.minus(lost).plus(gained),
            self.centroids.replaced(touched, _centroids(evidence, touched, mentioned)),
        )

    def with_taxonomy(
        self, evidence: Evidence, change: TaxonomyChange, run: TrainingRun
    ) -> "Lexical":
        """Search the kept documents for the reworded labels, and carry the others' counts over."""
        kept, reworded, unchanged = evidence.documents, change.reworded, change.unchanged_rows
        searched = documents_that_may_name(reworded, evidence)
        documents = kept.take(searched)
        phrases = find_phrases(documents, evidence, run.workers, reworded)
        phrase_counts = count_phrases(phrases, documents, evidence).overlaid(
            ~np.isin(evidence.lexicon.matcher.labels, reworded),
            self.phrase_counts,
            unchanged[change.old.lexicon.matcher.labels] >= 0,
        )

        # A document that lacks its text cannot be searched, and keeps the mentions that it had.
        without_text = np.arange(kept.first_with_text)
        only_reworded = np.where(unchanged < 0, change.new_rows, -1)
        carried = self.mentioned.take(without_text).mapped(only_reworded, change.size)
        rows = np.append(without_text, searched)
        named = stacked([carried, labels_of(phrases, evidence)])
        label_counts = count_labels(named, kept.take(rows), evidence)
        label_counts = label_counts.overlaid(
            unchanged[unchanged >= 0], self.label_counts, unchanged >= 0
        )

        mentioned = Ragged(self.mentioned.offsets, looked_up(unchanged, self.mentioned.columns))
        if unchanged.min() < 0:
            mentioned = mentioned.where(mentioned.values >= 0)
        mentioned = mentioned.appended(rows[named.row_indices()], named.values)
        fresh = _centroids(evidence, reworded, mentioned)
        centroids = self.centroids.gathered(change.old_rows, reworded, fresh)
        return self._from_counts(evidence, mentioned, phrase_counts, label_counts, centroids)

    @classmethod
    def _from_counts(
        cls,
        evidence: Evidence,
        mentioned: Ragged,
        by_phrase: MentionCounts,
        by_label: MentionCounts,
        centroids: Quantized,
    ) -> "Lexical":
        # An added label's first examples were picked for having it, so their matches prove nothing.
        has_record = ~evidence.stats.added
        judged, right = by_label.judged * has_record, by_label.right * has_record
        examples = evidence.documents.labels.counts(len(has_record)) * has_record
        family_trust = _family_trust(judged, right, evidence.index)
        prior = evidence.settings.prior_mentions
        trust = (right + prior * family_trust) / (judged + prior)

        is_hopeless = _is_hopeless(trust, judged, evidence)
        # These are most of the mentions of a large vocabulary.
        if len(mentioned.rows_with(is_hopeless)):
            mentioned = mentioned.where(~is_hopeless.take(mentioned.values))

        labels = evidence.lexicon.matcher.labels
        phrase_judged = by_phrase.judged * has_record[labels]
        phrase_right = by_phrase.right * has_record[labels]
        return cls(
            mentioned=CompactSparse.ones(mentioned, len(has_record)),
            phrase_counts=by_phrase,
            phrase_trust=((phrase_right + trust[labels]) / (phrase_judged + 1)).astype(np.float32),
            label_counts=by_label,
            label_trust=trust.astype(np.float32),
            family_trust=family_trust.astype(np.float32),
            label_recall=((right + 1) / (examples + 2)).astype(np.float32),
            centroids=centroids,
        )

    def nominate(self, batch: Batch) -> list[Ragged]:
        named = _all_named(batch)
        is_hopeless = _hopeless_labels(batch.evidence)[named.values]
        return [named.where(~is_hopeless), _best_by_name(batch)]

    def features(self, batch: Batch, candidates: Candidates) -> Features:
        places = _Places(ragged.places_in(candidates.by_text, _all_named(batch)), len(candidates))
        return (
            self._match_features(batch, candidates, places)
            | _graded_features(batch, candidates, places)
            | _overlap_features(batch, candidates)
        )

    def explain(self, batch: Batch, label: int, topn: int) -> dict[str, Any]:
        """Return the label's matches in order, without those inside another of its own."""
        evidence, [document] = batch.evidence, batch.documents
        found = evidence.lexicon.occurrences(batch.tokens, evidence.index, label)
        starts, ends = spans_of(found, evidence.terms.tokenizer.document_spans(document))
        ranges, text = set(zip(starts.tolist(), ends.tolist(), strict=True)), document.full_text
        matches: list[Match] = []
        for start, end in sorted(ranges, key=lambda pair: (pair[0], -pair[1])):
            if not matches or end > matches[-1].end:
                matches.append(Match(text[start:end], start, end))
        return {"matches": matches}

    def _match_features(self, batch: Batch, candidates: Candidates, places: "_Places") -> Features:
        """Measure the certain matches, and how well such matches did in training."""
        phrases, tokens = batch.evidence.lexicon.matcher, batch.tokens
        found = _all_matches(batch)
        certain, phrase, alone = places.where(~found.doubtful), found.phrase, ~found.inside
        phrase_uses = self.phrase_counts.uses[phrase].astype(np.float32)
        best = certain.largest(
            match_in_title=(found.start < tokens.title_lengths[found.text]) * (1 + alone),
            match_of_name=phrases.preferred[phrase],
            match_exact=found.exactness / 2,
            match_capitals=phrases.capitals[phrase],
            match_early=1 - found.start / tokens.words.lengths[found.text],
            match_length=np.minimum(phrases.lengths[phrase], 4),
            match_rarity=np.log1p(phrases.rarity[phrase]),
            match_trust=self.phrase_trust[phrase],
            match_novelty=1 / np.log2(2 + phrase_uses),
        )

        at, label = candidates.by_text, candidates.label
        label_uses = self.label_counts.uses[label].astype(np.float32)
        named_nearby = dense_vote(batch).shares.product_at(self.mentioned, at)
        return {
            "matches": np.log1p(certain.total(found.repeats)),
            "matches_alone": np.log1p(certain.total(alone * found.repeats)),
            "match_in_title": best.pop("match_in_title"),
            "match_of_name": best.pop("match_of_name"),
            "match_exact": best.pop("match_exact"),
            "match_doubtful": places.where(found.doubtful & alone).any() & ~certain.any(),
            **best,
            "named_in_training": floored_log(label_uses, 1),
            "mention_cosine": text_vectors(batch).dots_at(self.centroids, at),
            "named_nearby": floored_log(named_nearby, 0.02),
            "label_trust": floored_log(self.label_trust[label], 0.01),
            "label_recall": self.label_recall[label],
        }


class _Places(NamedTuple):
    """Each match's place among so many `candidates`, or one past them if its label is none.

    The methods return a value for each candidate.
    """

    places: np.ndarray
    candidates: int

    def where(self, keep: np.ndarray) -> "_Places":
        return _Places(np.where(keep, self.places, self.candidates), self.candidates)

    def any(self) -> np.ndarray:
        has_match = np.zeros(self.candidates + 1, bool)
        has_match[self.places] = True
        return has_match[:-1]

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.places, values, self.candidates + 1)[:-1].astype(np.float32)

    def largest(self, **values: np.ndarray) -> Features:
        table = np.array(list(values.values()), np.float32)
        best = ragged.maxima_at(table, self.places, self.candidates + 1)
        return dict(zip(values, best[:, :-1], strict=True))


def _graded_features(batch: Batch, candidates: Candidates, places: _Places) -> Features:
    """Measure the best of all matches, the scattered, shadowed and negated ones too."""
    found, at = _all_matches(batch), candidates.by_text
    affirmed = found.score * ~found.negated
    total = places.total(affirmed * found.repeats)
    density = 100 * affirmed * found.repeats / batch.tokens.words.lengths[found.text]
    best = places.largest(
        score=affirmed,
        wording=found.wording,
        log_density=np.log1p(density.astype(np.float32)),
        in_title=affirmed * (found.start < batch.tokens.title_lengths[found.text]),
        negated=found.score * found.negated,
        one_word=found.length == 1,
    )
    # Whether a hopeless label is a candidate must not change the others' scores.
    rivals = total * ~_hopeless_labels(batch.evidence)[at.values]
    highest_totals = Sparse(at.offsets, at.values, rivals, len(batch.evidence.index)).row_maxima()
    return {
        "mention": best["score"],
        "mention_share": total / (highest_totals[candidates.text] + 1),
        "mention_density": best["log_density"],
        "mention_total": np.log1p(total),
        "mention_in_title": best["in_title"],
        "mention_negated": best["negated"],
        "mention_refuted": best["wording"] - best["score"],  # the words mean something else here
        "mention_by_stem": best["one_word"] * (best["wording"] < MIN_MENTION_SCORE),
    }


def _overlap_features(batch: Batch, candidates: Candidates) -> Features:
    """Measure looser overlaps with the label's names and description."""
    lexicon, at, label = batch.evidence.lexicon, candidates.by_text, candidates.label
    coverage = tagger_text.coverage_at(batch.tokens, lexicon.name_terms, lexicon.name_starts, at)
    cosines = batch.tfidf.dots_at(lexicon.names, at)
    best_cosines = _best_by_name(batch).row_maxima()

    def log_length(rows: Operand) -> np.ndarray:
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


def _is_hopeless(trust: np.ndarray, judged: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Mark the labels whose names are everyday words, often met and hardly ever right."""
    return (trust < evidence.settings.hopeless_trust) & (judged >= MIN_TO_BE_HOPELESS)


@cached
def _hopeless_labels(evidence: Evidence) -> np.ndarray:
    lexical = evidence[Lexical]
    judged = lexical.label_counts.judged * ~evidence.stats.added
    return _is_hopeless(lexical.label_trust, judged, evidence)


@cached
def _all_matches(batch: Batch) -> Matches:
    return batch.evidence.lexicon.find(batch.tokens, batch.evidence.index)


@cached
def _all_named(batch: Batch) -> Ragged:
    """Return the label of each match, by text."""
    found = _all_matches(batch)
    offsets = found.text.searchsorted(np.arange(len(batch) + 1))
    return Ragged(offsets, batch.evidence.lexicon.matcher.labels[found.phrase])


@cached
def named_labels(batch: Batch) -> Ragged:
    """Return the label of each certain match, by text. One may stand twice."""
    return _all_named(batch).where(~_all_matches(batch).doubtful)


def mention_strengths(batch: Batch) -> Sparse:
    """Return how surely and often each text names the labels, of shape (texts, labels)."""
    found, labels = _all_matches(batch), named_labels(batch)
    strengths = (found.score * np.log2(1 + found.repeats))[~found.doubtful]
    size = len(batch.evidence.index)
    return Sparse(labels.offsets, labels.values, strengths, size).deduplicated()


@cached
def _best_by_name(batch: Batch) -> Sparse:
    evidence = batch.evidence
    return batch.tfidf.product_top(_labels_by_term(evidence), evidence.settings.name_candidates)


@cached
def _labels_by_term(evidence: Evidence) -> Sparse:
    return evidence.lexicon.names.transpose().largest(evidence.settings.labels_per_term)


def _family_trust(uses: np.ndarray, right: np.ndarray, index: LabelIndex) -> np.ndarray:
    """Guess a label's trust from the other labels under its ancestors, the nearest most.

    The name of a drug is seldom a passing remark; the name of a method often is.
    """
    weight = uses / (uses + 3)
    earned = weight * right / np.maximum(uses, 1)
    overall = (earned.sum() + 0.3) / (weight.sum() + 1)

    # An ancestor speaks for the labels below it, and more loudly the fewer those are.
    above = index.ancestors.to_csr(len(index))
    below_weight, below_earned = weight @ above, earned @ above
    closeness = 1 / (below_weight + 2) ** 1.5

    # A label is among those below its ancestors, so its own record is taken out again.
    own = above @ closeness
    others_earned = above @ (closeness * below_earned) - own * earned
    others_weight = above @ (closeness * below_weight) - own * weight
    return (others_earned + 0.1 * overall) / (others_weight + 0.1)


def _centroids(evidence: Evidence, labels: np.ndarray, mentioned: Ragged) -> Quantized:
    """Return the centre of the kept documents that name each of `labels`, or are like its name."""
    is_wanted = np.zeros(len(evidence.index), bool)
    is_wanted[labels] = True
    rows = mentioned.rows_with(is_wanted)
    naming = Sparse.ones(gathered((mentioned, rows)), len(is_wanted)).transpose().take(labels)
    naming = naming.renumbered(rows, len(mentioned))
    neighbours, count = evidence[Neighbours], evidence.settings.documents_per_name
    documents = neighbours.vectors
    everything = Sparse.ones(Ragged.from_arrays([np.arange(len(documents))]), len(documents))
    mean = documents.sums(everything) / max(len(documents), 1)

    def centroids_of(places: np.ndarray) -> np.ndarray:
        named = naming.take(places)
        named = named.with_weights(1 / (named.lengths[named.row_indices()] + 1))
        names = evidence.lexicon.names.take(labels[places])
        alike = names.product_top(neighbours.by_term, count).row_shares()
        totals = (named.lengths / (named.lengths + 1) + (alike.lengths > 0)).astype(np.float32)
        return documents.sums(named) + documents.sums(alike) - totals[:, None] * mean

    return Quantized.computed(len(labels), documents.size, centroids_of).unit
