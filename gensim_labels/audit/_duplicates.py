"""Find labels that mean the same, or that are used interchangeably.

A vocabulary has no known duplicates to learn from, so the evidence is weighed by a fixed rule.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from gensim_labels._base.encoders import EncoderLike
from gensim_labels._utils.perceptron import Rule
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._classifier import Features
from gensim_labels.audit._findings import (
    findings,
    ids_of,
    joined,
    label_columns,
    names_of,
    warn_unjudged,
)
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._name_likeness import NameLikeness
from gensim_labels.audit._options import AuditOptions
from gensim_labels.audit._rows import (
    one_each,
    ranks_in_rows,
)
from gensim_labels.audit._texts import LabelTexts
from gensim_labels.audit._usage import Usage
from gensim_labels.audit._usage_likeness import UsageLikeness
from gensim_labels.audit._vectors import (
    DenseVectors,
    SparseVectors,
    Vectors,
)
from gensim_labels.audit._wordings import Wordings
from gensim_labels.taxonomy import LabelIndex, Taxonomy, as_taxonomy

MIN_SCORE = 0.02
NEIGHBOURS = 5
MIN_COSINE_TO_NOMINATE = 0.2
PAIRS_PER_BLOCK = 8192
LABELS_PER_BLOCK = 1024

NO_EVIDENCE = "with no word and too little use"

# Each piece of evidence adds to the logit that two labels are one. A cosine is "ahead" by as much
# as it exceeds that of either label to its second nearest, which is high in a series such as years.
WEIGHTS = {
    "same name": 4.0,
    "name is a synonym": 3.5,
    "shared synonym": 1.0,
    "other synonyms": -1.5,
    "acronym": 7.5,
    "names' spelling": 0.5,
    "synonyms' spelling": 2.5,
    "misspelled": 5.5,
    "one letter": 3.0,
    "another number": -3.0,
    "another order": -6.0,
    "only the stems": -3.0,
    "denied": -4.0,
    "one more word": -0.5,
    "another noun": -1.0,
    "another word": -0.5,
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
    language: str | None = "auto",
    workers: int | None = None,
    seed: int = 1,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Find pairs of labels that mean the same, or that a corpus uses interchangeably.

    A label is never paired with one above it, and a shared parent is no evidence by itself.

    Parameters
    ----------
    taxonomy : Taxonomy
        The labels to compare.
    corpus : iterable of Document or of label lists, optional
        Read once. Without it, only the labels' text counts.
    encoder : str, Path or object, optional
        A pretrained text encoder, as for `Tagger`.
    language : str or None
        The name or ISO code of a Snowball stemmer. "auto" finds it from the first documents, or
        else from the labels' names. None leaves words as they are.
    workers : int, optional
        The number of threads. It does not change the result.
    seed : int
        Accepted as by the other audits. Nothing here is random.
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.

    Returns
    -------
    DataFrame
        The columns label, label_name, other, other_name, score and reason. Each pair stands once,
        the surest first. The score runs from 0 to 1, by a fixed rule. `attrs["unjudged"]` has the
        labels about which nothing is known.

    Examples
    --------
    >>> labels = Taxonomy([Label("Tumour markers"), Label("Tumor markers"), Label("Asthma")])
    >>> near_duplicates(labels)[["label", "other", "reason"]].values.tolist()
    [['Tumor markers', 'Tumour markers', 'the names differ only in spelling']]
    """
    taxonomy = as_taxonomy(taxonomy)
    options = AuditOptions.checked(
        encoder=encoder, language=language, workers=workers, seed=seed, progress=progress
    )
    options, corpus = options.with_language_of(corpus, taxonomy)
    index = taxonomy.index
    with single_threaded_blas():
        evidence = PairEvidence(index, Usage.read(corpus, taxonomy, options), options)
        labels, others, scores, reasons = options.in_blocks(
            evidence.judge, evidence.nominate(), PAIRS_PER_BLOCK, "comparing", "pairs"
        )
    columns = label_columns("label", index, labels) | label_columns("other", index, others)
    table = findings(columns, scores, reasons, {NO_EVIDENCE: ids_of(index, evidence.unjudged())})
    return warn_unjudged(table, "whether some labels are duplicates")


class PairEvidence:
    """Finds pairs of similar labels, and weighs what speaks for and against each."""

    def __init__(self, index: LabelIndex, usage: Usage, options: AuditOptions) -> None:
        self._index = index
        self._options = options
        self._hierarchy = Hierarchy(index)
        self._texts = texts = LabelTexts(list(index.labels), len(index), options.language)
        self._wordings = Wordings(texts.labels, len(index), options.language)
        self._names = NameLikeness(texts, self._wordings)
        self._in_description = Sparse.from_scipy(texts.in_description)
        self._views: dict[str, Vectors] = {"words": SparseVectors(texts.word_vectors)}
        if texts.in_description.nnz:
            self._views["description"] = SparseVectors(texts.description_vectors)
        if options.encoder is not None and len(index):
            self._views["encoder"] = DenseVectors(options.encode(texts.labels))
        self._use = UsageLikeness(usage) if usage.counts.any() else None
        if self._use is not None:
            self._views["profile"] = self._use.profiles
        # The cosine of each label to its second nearest, in each view. `nominate` fills these in.
        self._runners_up = {name: np.zeros(len(index), np.float32) for name in self._views}

    def nominate(self) -> np.ndarray:
        """Return the pairs worth comparing, of shape (pairs, 2), each with its lower row first."""
        size = len(self._index)

        def search(labels: np.ndarray) -> np.ndarray:
            found = [self._names.nominate(labels)]
            for name, view in self._views.items():
                near = view.neighbours(labels, NEIGHBOURS)
                is_second = ranks_in_rows(near, near.weights) == 1
                self._runners_up[name][labels] = near.where(is_second).row_maxima()
                found.append(near.where(near.weights > MIN_COSINE_TO_NOMINATE))
            own = np.concatenate([labels[rows.row_indices()] for rows in found])
            others = np.concatenate([rows.values for rows in found])
            keys = np.minimum(own, others) * size + np.maximum(own, others)
            return keys[~self._hierarchy.are_on_one_path(own, others)]

        if not size:
            return np.empty((0, 2), np.int64)
        labels = np.arange(size)
        keys = self._options.in_blocks(search, labels, LABELS_PER_BLOCK, "searching", "labels")
        return np.column_stack(np.divmod(np.unique(keys), size))

    def judge(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """Return the labels, others, scores and reasons of those `pairs` that are worth listing."""
        labels, others = pairs.T
        features = self.describe(labels, others)
        scores = expit(RULE.logits(features))
        chosen = np.flatnonzero(scores >= MIN_SCORE)
        reasons = []
        for pair in chosen:
            evidence = {name: values[pair] for name, values in features.items()}
            reasons.append(self.reason(labels[pair], others[pair], evidence))
        chosen = chosen[np.array(list(map(bool, reasons)), bool)]
        return labels[chosen], others[chosen], scores[chosen], list(filter(None, reasons))

    def describe(self, labels: np.ndarray, others: np.ndarray) -> Features:
        """Return the features of each pair of a label and the other in the same place."""
        features = self._names.features(labels, others)
        for name, view in self._views.items():
            runners_up = self._runners_up[name]
            features[name] = view.pair_dots(labels, others)
            lead = features[name] - np.maximum(runners_up[labels], runners_up[others])
            features[f"{name}, ahead"] = lead.clip(0)
        if "description" in features:
            features["contrast"] = _contrast(features)
        mention = np.maximum(self._mention(labels, others), self._mention(others, labels))
        features["named in the description"] = mention**3
        features["far apart"] = self._distance_in_hierarchy(labels, others)
        if self._use is not None:
            features |= self._use.features(labels, others)
        return features

    def unjudged(self) -> np.ndarray:
        """Return the rows of the labels that have neither words nor enough use."""
        is_known = np.diff(self._texts.word_vectors.indptr) > 0
        if self._use is not None:
            is_known |= self._use.is_known
        return np.flatnonzero(~is_known)

    def reason(self, label: int, other: int, evidence: dict[str, float]) -> str:
        """Return "" for a pair that is alike only in stems, as Socialism and Social costs are."""
        clauses = [
            self._names.reason(label, other, evidence),
            self._by_description(label, other, evidence),
            self._by_use(label, other, evidence),
        ]
        if evidence["same name"] and evidence["far apart"] > 0.7:
            clauses.append("their parents are far apart, so they may be namesakes")
        return joined(*clauses)

    def _mention(self, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the share of each label's name, by IDF, that the other's description has."""
        names = self._texts.name_shares.take(labels)
        return names.dots_at(self._in_description, one_each(others))

    def _distance_in_hierarchy(self, labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return 0 for siblings and for roots, and up to 1 for labels with no common ancestor."""
        ancestor_counts = self._index.ancestors.lengths
        fewest = np.minimum(ancestor_counts[labels], ancestor_counts[others])
        shared = self._hierarchy.shared_lineage(labels, others)
        return (fewest > 0) * (1 - shared / np.maximum(fewest, 1))

    def _by_description(self, label: int, other: int, evidence: dict[str, float]) -> str:
        wordings = self._wordings
        own, others = wordings.descriptions[label], wordings.descriptions[other]
        if evidence.get("description", 0) > 0.5:
            return "the same description" if own == others else "similar descriptions"
        has_stems = evidence["named in the description"] > 0.95
        if has_stems and (wordings.mention(own, other) or wordings.mention(others, label)):
            return "the description of one names the other"
        return "close by the encoder" if evidence.get("encoder, ahead", 0) > 0.05 else ""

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
            shared = [row for row in usage.companions(label, 8) if row in others]
            names = names_of(self._index, np.array(shared[:2], int))
            company = f"both with {names}" if names else "on similar texts"
            return f"used alike, {company} ({counts})"
        return f"used on different documents ({counts})" if evidence["other use"] > 2 else ""


def _contrast(features: Features) -> np.ndarray:
    """Return the likeness of the descriptions where it means a contrast, and 0 elsewhere.

    Siblings such as "Left…" and "Right…" have one description, but for that very word.
    """
    cosines = features["description"]
    names_differ = features["another word"] | features["one more word"] | features["denied"]
    descriptions_differ = cosines < 0.99
    is_contrast = (names_differ & descriptions_differ) | features["another order"]
    return cosines * is_contrast
