"""Which labels mean the same, or are used interchangeably?

A vocabulary has no known duplicates to learn from, so the evidence is weighed by a fixed rule.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import expit

from gensim_labels._base.encoders import EncoderLike
from gensim_labels._utils.sparse import Sparse, unit_sparse
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._classifier import Features, Rule
from gensim_labels.audit._findings import (
    findings,
    ids_of,
    joined,
    label_columns,
    names_of,
    warn_unjudged,
)
from gensim_labels.audit._likeness import NameLikeness, Neighbourhood, UsageLikeness, second_nearest
from gensim_labels.audit._parent_features import Hierarchy
from gensim_labels.audit._settings import Settings
from gensim_labels.audit._spaces import one_each
from gensim_labels.audit._texts import LabelTexts
from gensim_labels.audit._usage import Usage
from gensim_labels.taxonomy import LabelIndex, Taxonomy, as_taxonomy, loose

MIN_SCORE = 0.02
PAIRS_PER_BLOCK = 8192
LABELS_PER_BLOCK = 1024

NO_EVIDENCE = "with no word and too little use"

# Each piece of evidence adds to the logit that two labels are one.
WEIGHTS = {
    "same name": 4.0,
    "name is a synonym": 3.5,
    "shared synonym": 1.0,
    "acronym": 7.5,
    "names' spelling": 0.5,
    "synonyms' spelling": 2.5,
    "respelled": 6.0,
    "another number": -3.0,
    "another order": -9.0,
    "one more word": -0.5,
    "another word": -1.0,
    "words": 2.0,
    "words, ahead": 2.0,
    "description": 1.5,
    "description, ahead": 5.0,
    "contrast": -6.0,
    "named in the description": 1.0,
    "encoder": 1.0,
    "encoder, ahead": 6.0,
    "far apart": -2.5,
    "same use": 2.5,
    "other use": -0.6,
    "likeness of use": 1.5,
    "used together": -1.5,
    "always together": 1.3,
    "profile, ahead": 2.0,
}
RULE = Rule(WEIGHTS, bias=-7.0)


def near_duplicates(
    taxonomy: Taxonomy,
    corpus: Iterable[Any] | None = None,
    *,
    encoder: EncoderLike | None = None,
    language: str | None = "english",
    workers: int | None = None,
    seed: int = 1,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Find pairs of labels that mean the same, or that a corpus uses interchangeably.

    A label is never paired with one above it, and a shared parent is no evidence by itself.

    Parameters
    ----------
    taxonomy : Taxonomy
    corpus : iterable of Document or of label lists, optional
        Read once. Without it, only the labels' text counts.
    encoder, language, workers, progress
        As in `suggest_parents`.
    seed : int
        Accepted as by the other audits. Nothing here is random.

    Returns
    -------
    DataFrame with the columns label, label_name, other, other_name, score and reason
        Each pair once, the surest first. The score runs from 0 to 1, by a fixed rule.
        `attrs["unjudged"]` has the labels about which nothing is known.
    """
    taxonomy = as_taxonomy(taxonomy)
    settings = Settings.of(encoder, language, workers, seed, progress)
    index = taxonomy.index
    with single_threaded_blas():
        evidence = PairEvidence(index, Usage.read(corpus, taxonomy, settings), settings)
        labels, others, scores, reasons = settings.in_blocks(
            evidence.judge, evidence.nominate(), PAIRS_PER_BLOCK, "comparing", "pairs"
        )
    columns = label_columns("label", index, labels) | label_columns("other", index, others)
    table = findings(columns, scores, reasons, {NO_EVIDENCE: ids_of(index, evidence.unjudged())})
    return warn_unjudged(table, "whether some labels are duplicates")


class PairEvidence:
    """Finds pairs of similar labels, and weighs what speaks for and against each."""

    def __init__(self, index: LabelIndex, usage: Usage, settings: Settings) -> None:
        self._index, self._settings, self._hierarchy = index, settings, Hierarchy(index)
        self._texts = texts = LabelTexts(list(index.labels), len(index), settings.language)
        self._names = NameLikeness(texts)
        self._in_description = Sparse.from_scipy(texts.in_description)
        self._views = {"words": Neighbourhood(texts.words)}
        if texts.in_description.nnz:
            descriptions = unit_sparse(texts.in_description @ sp.diags_array(texts.idf))
            self._views["description"] = Neighbourhood(descriptions)
        if settings.encoder is not None and len(index):
            self._views["encoder"] = Neighbourhood(settings.encode(texts.labels))
        self._use = UsageLikeness(usage) if usage.counts.any() else None
        if self._use is not None:
            self._views["profile"] = self._use.neighbourhood
        # The cosine of each label's second nearest, which a true duplicate should be ahead of.
        # `nominate` fills these in.
        self._crowding = {name: np.zeros(len(index), np.float32) for name in self._views}

    def nominate(self) -> np.ndarray:
        """Give the pairs worth comparing, of shape (pairs, 2), each with its lower row first."""
        size = len(self._index)

        def search(labels: np.ndarray) -> np.ndarray:
            found = [self._names.nominate(labels)]
            for name, view in self._views.items():
                near = view.nearest(labels)
                self._crowding[name][labels] = second_nearest(near)
                found.append(near.where(near.weights > 0.2))
            own = np.concatenate([labels[rows.row_indices()] for rows in found])
            others = np.concatenate([rows.values for rows in found])
            within = self._hierarchy.is_within
            keys = np.minimum(own, others) * size + np.maximum(own, others)
            return keys[~within(own, others) & ~within(others, own)]

        if not size:
            return np.empty((0, 2), np.int64)
        keys = self._settings.in_blocks(
            search, np.arange(size), LABELS_PER_BLOCK, "searching", "labels"
        )
        return np.column_stack(np.divmod(np.unique(keys), size))

    def judge(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """Give the labels, others, scores and reasons of those `pairs` that are worth listing."""
        labels, others = pairs.T
        features = self.describe(labels, others)
        scores = expit(RULE.logits(features))
        chosen = np.flatnonzero(scores >= MIN_SCORE)
        reasons = []
        for pair in chosen:
            evidence = {name: values[pair] for name, values in features.items()}
            reasons.append(self.reason(labels[pair], others[pair], evidence))
        return labels[chosen], others[chosen], scores[chosen], reasons

    def describe(self, labels: np.ndarray, others: np.ndarray) -> Features:
        texts, parents = self._texts, self._hierarchy.parents
        features = self._names.features(labels, others)
        for name, view in self._views.items():
            cosines, crowding = view.cosines(labels, others), self._crowding[name]
            features[name] = cosines
            runner_up = np.maximum(crowding[labels], crowding[others])
            features[f"{name}, ahead"] = (cosines - runner_up).clip(0)
        if (alike := features.get("description")) is not None:
            # Siblings such as "Left…" and "Right…" have one description, but for that very word.
            differs = features["another word"] | features["one more word"]
            features["contrast"] = alike * (differs & (alike < 0.99) | features["another order"])
        mentions = [
            texts.name_shares.take(one).dots_at(self._in_description, one_each(another))
            for one, another in ((labels, others), (others, labels))
        ]
        features["named in the description"] = np.maximum(*mentions) ** 3
        lineage = self._hierarchy.lineage
        is_placed = (parents.lengths[labels] > 0) & (parents.lengths[others] > 0)
        common = lineage.take(labels).dots_at(lineage, one_each(others))
        fewest = np.minimum(lineage.lengths[labels], lineage.lengths[others]) - 1
        features["far apart"] = is_placed * (1 - common / np.maximum(fewest, 1))
        if self._use is not None:
            features |= self._use.features(labels, others)
        return features

    def unjudged(self) -> np.ndarray:
        is_known = np.diff(self._texts.words.indptr) > 0
        if self._use is not None:
            is_known |= self._use.is_known
        return np.flatnonzero(~is_known)

    def reason(self, label: int, other: int, evidence: dict[str, float]) -> str:
        clauses = [
            self._by_name(label, other, evidence),
            _by_description(evidence),
            self._by_use(label, other, evidence),
        ]
        if evidence["same name"] and evidence["far apart"] > 0.7:
            clauses.append("their parents are far apart, so they may be namesakes")
        return joined(*clauses) or "their texts are alike"

    def _by_name(self, label: int, other: int, evidence: dict[str, float]) -> str:
        one, another = self._index.labels[label], self._index.labels[other]
        if evidence["another order"]:
            return "the names have the same words, in another order"
        if evidence["same name"]:
            is_equal = loose(one.name) == loose(another.name)
            return "the same name" if is_equal else "the names have the same words"
        if evidence["name is a synonym"]:
            return "the name of one is a synonym of the other"
        if evidence["shared synonym"]:
            others = set(map(loose, another.synonyms))
            shared = (f"both have the synonym '{x}'" for x in one.synonyms if loose(x) in others)
            return next(shared, "they have a synonym with the same words")
        if evidence["acronym"]:
            return "one name is the initials of the other"
        if evidence["respelled"]:
            return "the names differ only in spelling"
        words = self._texts.shared_words(label, other)
        return f"both have {words}" if words else ""

    def _by_use(self, label: int, other: int, evidence: dict[str, float]) -> str:
        if self._use is None:
            return ""
        usage = self._use.usage
        both = int(usage.together[label, other])
        counts = f"{usage.counts[label]:,} and {usage.counts[other]:,} uses, {both:,} together"
        if evidence["always together"]:
            return f"nearly always used together ({counts})"
        if evidence["same use"]:
            others = set(usage.companions(other, 8).tolist())
            shared = np.array([x for x in usage.companions(label, 8) if x in others][:2], int)
            names = names_of(self._index, shared)
            company = f"both with {names}" if names else "on similar texts"
            return f"used alike, {company} ({counts})"
        return f"used on different documents ({counts})" if evidence["other use"] > 2 else ""


def _by_description(evidence: dict[str, float]) -> str:
    if evidence.get("description", 0) > 0.99:
        return "the same description"
    if evidence.get("description", 0) > 0.5:
        return "similar descriptions"
    if evidence["named in the description"] > 0.95:
        return "the description of one names the other"
    return "close by the encoder" if evidence.get("encoder, ahead", 0) > 0.05 else ""
