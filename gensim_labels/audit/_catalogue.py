"""Find the labels that are probably wrong on a record, and those that it lacks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gensim_labels._base.copies import copy_groups
from gensim_labels._base.encoders import EncoderLike, excerpt
from gensim_labels._utils.perceptron import Rule
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._classifier import CrossFitted, FeatureRows
from gensim_labels.audit._damage import with_a_label_hidden, with_wrong_labels
from gensim_labels.audit._findings import (
    fault_probability,
    findings,
    label_columns,
    texts,
    warn_unjudged,
)
from gensim_labels.audit._held_out import score_held_out
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._options import AuditOptions, concatenated
from gensim_labels.audit._record_features import RecordFeatures, Versions
from gensim_labels.audit._record_reasons import why_missing, why_wrong
from gensim_labels.audit._rows import (
    entries_at,
)
from gensim_labels.audit._usage import Usage, read_labelled
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy, as_taxonomy

DECOYS = 24_000  # of each kind, but at most MAX_DECOYS_PER_RECORD on a record
MAX_DECOYS_PER_RECORD = 4
TRAINING_RECORDS = 12_000
EXAMPLES_OF_NO_FAULT = 50_000
TITLE_LENGTH = 100
BLOCK = 500
# The log likelihood ratio from which a row is listed. Candidates far outnumber labels.
MIN_WRONG, MIN_MISSING = 0.0, 1.0

NO_EVIDENCE = "with no readable text and too few labels"

# The perceptrons correct these rules, which decide alone for a handful of records.
_WRONG_RULE = Rule({"lift": -0.5, "against its usual logit": -0.2, "mean lift": -1.0}, bias=-0.5)
_MISSING_RULE = Rule({"lift": 0.5, "score": 2.0, "mean lift": 1.0}, bias=-1.5)

Classify = Callable[[Versions], np.ndarray]  # the log likelihood ratio of a fault, by asked label


@dataclass(frozen=True, repr=False)
class CatalogueReport:
    """The two tables that `catalogue` returns.

    Attributes
    ----------
    wrong, missing : DataFrame
        With the columns document, title, label, label_name, score and reason, the surest first.
        `document` is the record's id, or its position from 0 if it has none. `attrs["unjudged"]`
        has the records that could not be judged.

    Examples
    --------
    >>> report = catalogue([["tea", "cup"], ["beer", "glass"]] * 10)
    >>> list(report.wrong.columns)
    ['document', 'title', 'label', 'label_name', 'score', 'reason']
    """

    wrong: pd.DataFrame
    missing: pd.DataFrame

    def __repr__(self) -> str:
        return (
            f"CatalogueReport<{len(self.wrong):,} doubtful labels, {len(self.missing):,} missing>"
        )


def catalogue(
    corpus: Iterable[Any],
    taxonomy: Taxonomy | None = None,
    *,
    encoder: EncoderLike | None = None,
    language: str | None = "auto",
    workers: int | None = None,
    seed: int = 1,
    progress: bool | None = None,
) -> CatalogueReport:
    """Find the labels that records have and should not, and those that they lack.

    Each record is scored by a Tagger that saw neither it nor a copy of it, and by how its labels go
    together on the other records. That takes three Taggers, each on two thirds of the catalogue.

    Parameters
    ----------
    corpus : iterable of Document or of label lists
        Read once, and held in memory. Records without text are judged by their other labels.
    taxonomy : Taxonomy, optional
        Without it the labels are flat, and are those of the corpus.
    encoder : str, Path or object, optional
        A pretrained text encoder, as for `Tagger`.
    language : str or None
        The name or ISO code of a Snowball stemmer. "auto" finds it from the first documents, or
        else from the labels' names. None leaves words as they are.
    workers : int, optional
        The number of threads. It does not change the result.
    seed : int
        For the folds, the Taggers and the faults that are planted to learn from.
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.

    Returns
    -------
    CatalogueReport
        The tables `wrong` and `missing`. A score is the probability of a fault if one in 50 of the
        assigned labels is wrong, and one in 50 of the candidates is missing.

    Examples
    --------
    >>> records = [["tea", "cup"], ["beer", "glass"]] * 10 + [["tea", "cup", "beer"]]
    >>> catalogue(records).wrong[["document", "label"]].head(1).values.tolist()
    [[20, 'beer']]
    """
    if isinstance(corpus, Taxonomy):
        raise InputError("catalogue takes the corpus first, and then the taxonomy")
    taxonomy = None if taxonomy is None else as_taxonomy(taxonomy)
    options = AuditOptions.checked(
        encoder=encoder, language=language, workers=workers, seed=seed, progress=progress
    )
    options, corpus = options.with_language_of(corpus, taxonomy)
    documents = list(corpus)
    encoded = read_labelled(documents, taxonomy, options)
    label_sets, index = encoded.labels, encoded.taxonomy.index
    groups = copy_groups(encoded.ids, encoded.tokens, encoded.title_lengths)
    labelled = np.flatnonzero(label_sets.lengths)
    distinct = len(np.unique(groups[labelled]))
    if distinct < 2:
        raise InputError(
            "A record is judged by the others, so this needs at least 2 different records with "
            f"known labels. The corpus has {distinct}."
        )

    rng = options.rng("damage")
    sample = np.sort(rng.permutation(labelled)[:TRAINING_RECORDS])
    decoys_per_record = min(DECOYS // len(sample), MAX_DECOYS_PER_RECORD)
    damaged = np.repeat(sample, decoys_per_record)
    decoys = with_wrong_labels(damaged, label_sets, index, rng)
    # The Taggers' scores are kept for each record's own labels and its decoys.
    decoy_keys = decoys.records * len(index) + decoys.asked.values
    keys = np.append(label_sets.keys(len(index)), decoy_keys)
    asked = Ragged.from_keys(keys, len(documents), len(index))
    with single_threaded_blas():
        held_out = score_held_out(documents, encoded, groups, asked, options)
        terms = Usage(encoded, options).terms
        features = RecordFeatures(label_sets, terms, groups, held_out, Hierarchy(index))
        audit = _Audit(documents, label_sets, groups, features, options)
        gaps = with_a_label_hidden(damaged, label_sets, features.counts, rng)
        report = CatalogueReport(audit.wrong(sample, decoys), audit.missing(sample, gaps))
    warn_unjudged(report.wrong, "some records")
    return report


@dataclass
class _Audit:
    """Learns each kind of fault from planted ones, and lists the records that seem to have it."""

    documents: list[Document]
    label_sets: Ragged
    groups: np.ndarray
    features: RecordFeatures
    options: AuditOptions

    def wrong(self, sample: np.ndarray, decoys: Versions) -> pd.DataFrame:
        def assigned(records: np.ndarray) -> Versions:
            sets = self.label_sets.take(records)
            return Versions(records, sets, sets)

        classify = self._fit(decoys, assigned(sample), _WRONG_RULE)
        can_judge = self._has_text() | (self.label_sets.lengths > 1)
        reasons = partial(why_wrong, self.features)
        return self._table(can_judge, assigned, classify, MIN_WRONG, reasons)

    def missing(self, sample: np.ndarray, gaps: Versions) -> pd.DataFrame:
        def candidates(records: np.ndarray) -> Versions:
            sets = self.label_sets.take(records)
            return Versions(records, sets, self.features.nominate(records, sets))

        # Only a hidden label that the search finds is like the candidates that are to be judged.
        nominated = self.features.nominate(gaps.records, gaps.label_sets)
        is_found = entries_at(Sparse.ones(nominated, len(self.features.counts)), gaps.asked) > 0
        found_gaps = gaps.take(np.flatnonzero(is_found))
        classify = self._fit(found_gaps, candidates(sample), _MISSING_RULE)
        can_judge = self._has_text() | (self.label_sets.lengths > 0)
        reasons = partial(why_missing, self.features, documents=self.documents)
        return self._table(can_judge, candidates, classify, MIN_MISSING, reasons)

    def _has_text(self) -> np.ndarray:
        return self.features.held_out.scores.lengths > 0

    def _fit(self, faults: Versions, others: Versions, rule: Rule) -> Classify:
        """Learn to tell the labels that `faults` asks about from those of `others`."""

        def describe(versions: Versions) -> FeatureRows:
            features = self.features.describe(versions)
            groups = versions.spread(self.groups[versions.records])
            return FeatureRows.of(features, rule.logits(features), groups)

        def describe_all(versions: Versions) -> FeatureRows:
            rows = np.arange(len(versions.records))
            return self.options.in_blocks(
                lambda block: describe(versions.take(block)), rows, BLOCK, "learning", "docs"
            )

        positive, negative = describe_all(faults), describe_all(others)
        # The top of the list is decided among the few right pairs that look wrong, so keep those.
        hardness = np.exp(0.7 * negative.rule.clip(-2, 4))
        p_keep = np.minimum(hardness * EXAMPLES_OF_NO_FAULT / max(hardness.sum(), 1), 1)
        chosen = self.options.rng("no fault").random(len(p_keep)) < p_keep
        is_fault = np.repeat([True, False], [len(positive.rule), chosen.sum()])
        weights = np.append(np.ones(len(positive.rule)), 1 / p_keep[chosen])
        examples = concatenated([positive, negative.take(chosen)])
        classifier = CrossFitted(examples, is_fault, weights, self.options, ratio=True)
        return lambda versions: classifier.logits(describe(versions))

    def _table(
        self,
        can_judge: np.ndarray,
        versions_of: Callable[[np.ndarray], Versions],
        classify: Classify,
        min_log_ratio: float,
        reasons_for: Callable[[Versions], list[str]],
    ) -> pd.DataFrame:
        """Classify the labels that `versions_of` asks about, on each record that can be judged."""

        def judge(records: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
            versions = versions_of(records)
            logits = classify(versions)
            is_listed = logits > min_log_ratio
            listed = replace(versions, asked=versions.asked.where(is_listed))
            return (
                listed.spread(records),
                listed.asked.values,
                logits[is_listed],
                reasons_for(listed),
            )

        records, labels, logits, reasons = self.options.in_blocks(
            judge, np.flatnonzero(can_judge), BLOCK, "judging", "docs"
        )
        listed = [self.documents[record] for record in records.tolist()]
        columns = {
            "document": pd.Series(self._ids(records)) if len(records) else texts([]),
            "title": texts(excerpt(x.title or x.full_text, TITLE_LENGTH) for x in listed),
            **label_columns("label", self.features.hierarchy.index, labels),
        }
        unjudged = {NO_EVIDENCE: self._ids(np.flatnonzero(~can_judge))}
        return findings(columns, fault_probability(logits), reasons, unjudged)

    def _ids(self, records: np.ndarray) -> list[str | int]:
        return [self.documents[record].id or record for record in records.tolist()]
