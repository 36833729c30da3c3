"""Find labels that sit under the wrong parent.

A low score for the present parent is not enough: many right edges have one. So a second model
learns to tell the real edges from decoys, which put a label under a parent that it does not have.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from gensim_labels._base.encoders import EncoderLike
from gensim_labels._utils.ragged import Ragged
from gensim_labels._utils.sparse import Sparse
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._classifier import CrossFitted, FeatureRows, Features
from gensim_labels.audit._findings import (
    fault_probability,
    findings,
    ids_of,
    joined,
    label_columns,
    names_of,
    warn_unjudged,
)
from gensim_labels.audit._hierarchy import Hierarchy
from gensim_labels.audit._options import AuditOptions
from gensim_labels.audit._parent_features import ParentPairs, best_above
from gensim_labels.audit._placement import BLOCK, NO_EVIDENCE, Placement, training_labels
from gensim_labels.audit._rows import (
    draw_from_rows,
    entries_at,
    entry_numbers,
    one_each,
    ranks_in_rows,
    row_maxima,
    row_sums,
)
from gensim_labels.audit._usage import Usage
from gensim_labels.taxonomy import LabelIndex, Taxonomy, as_taxonomy

DECOYS = 12_000  # in all, but from one to MAX_DECOYS_PER_LABEL for each label
MAX_DECOYS_PER_LABEL = 8
ANYWHERE_SHARE = 0.2  # of the decoys; the others stay in the branch of an ancestor
EXTRA_PARENT_SHARE = 0.2  # of the decoys; the others replace all of a label's parents
NO_FIT = -10.0  # the logit of a parent that is not there

FLAT = "in a list without a hierarchy"


@dataclass
class _Edges:
    """Real edges and decoys, each with the best parent that its label does not have."""

    examples: FeatureRows  # its groups are the labels
    parents: np.ndarray
    better: np.ndarray
    is_decoy: np.ndarray
    is_outdone: np.ndarray  # `better` scores higher than the parent
    reasons: np.ndarray


def misplaced(
    taxonomy: Taxonomy,
    corpus: Iterable[Any] | None = None,
    *,
    encoder: EncoderLike | None = None,
    language: str | None = "auto",
    workers: int | None = None,
    seed: int = 1,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Find labels whose text and use fit another parent better than their own.

    Parameters
    ----------
    taxonomy : Taxonomy
        The hierarchy to check.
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
        For the wrong edges that are planted to learn from, and for the folds.
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.

    Returns
    -------
    DataFrame
        The columns label, parent and better_parent, each with its name, and score and reason. There
        is a row for each edge that another parent outdoes, the most doubtful first. The score is
        the probability of a fault if one edge in 50 is wrong. `attrs["unjudged"]` has the labels
        that could not be judged, by reason.

    Examples
    --------
    >>> parents = {"Folk music": "Music", "Oil painting": "Painting", "Dance music": "Painting"}
    >>> children = [Label(name, parents=parent) for name, parent in parents.items()]
    >>> arts = Taxonomy([Label("Music"), Label("Painting"), *children])
    >>> misplaced(arts).loc[0, ["label", "better_parent"]].tolist()
    ['Dance music', 'Music']
    """
    taxonomy = as_taxonomy(taxonomy)
    options = AuditOptions.checked(
        encoder=encoder, language=language, workers=workers, seed=seed, progress=progress
    )
    index = taxonomy.index
    with_parents = np.flatnonzero(index.parents.lengths)
    if not len(with_parents):
        none = np.empty(0, int)
        return _table(index, none, none, none, np.empty(0), [], {FLAT: index.ids})
    options, corpus = options.with_language_of(corpus, taxonomy)
    with single_threaded_blas():
        usage = Usage.read(corpus, taxonomy, options)
        placed = np.ones(len(index), bool)
        placement = Placement(index, usage if usage.counts.any() else None, options, placed)
        placement.fit(training_labels(index, options))
        per_label = int(np.clip(DECOYS // len(with_parents), 1, MAX_DECOYS_PER_LABEL))
        describe = partial(_describe, placement, _Decoys(placement.hierarchy, per_label), options)
        edges = options.in_blocks(describe, with_parents, BLOCK, "checking", "labels")
        examples, weights = edges.examples, np.ones(len(edges.parents))
        classifier = CrossFitted(examples, edges.is_decoy, weights, options, ratio=True)
        outdone = np.flatnonzero(edges.is_outdone & ~edges.is_decoy)
        log_ratios = classifier.logits(examples.take(outdone))
    doubtful = outdone[log_ratios > 0]
    return _table(
        index,
        labels=examples.groups[doubtful],
        parents=edges.parents[doubtful],
        better=edges.better[doubtful],
        scores=fault_probability(log_ratios[log_ratios > 0]),
        reasons=edges.reasons[doubtful].tolist(),
        unjudged={NO_EVIDENCE: ids_of(index, np.setdiff1d(with_parents, examples.groups))},
    )


def _table(
    index: LabelIndex,
    labels: np.ndarray,
    parents: np.ndarray,
    better: np.ndarray,
    scores: np.ndarray,
    reasons: list[str],
    unjudged: dict[str, list[str]],
) -> pd.DataFrame:
    columns = label_columns("label", index, labels) | label_columns("parent", index, parents)
    columns |= label_columns("better_parent", index, better)
    return warn_unjudged(findings(columns, scores, reasons, unjudged), "the place of some labels")


class _Decoys:
    """Draws wrong parents, near and far: in the branch of any of a label's higher ancestors."""

    def __init__(self, hierarchy: Hierarchy, per_label: int) -> None:
        self._hierarchy, self._per_label = hierarchy, per_label
        has_children = hierarchy.index.children.lengths > 0
        self._inner = np.flatnonzero(has_children)
        self._inner_below = hierarchy.branches.where(has_children[hierarchy.branches.columns])

    def draw(self, labels: np.ndarray, rng: np.random.Generator) -> Ragged:
        hierarchy, index = self._hierarchy, self._hierarchy.index
        places = np.repeat(np.arange(len(labels)), self._per_label)
        own = labels[places]
        # The higher of two ancestors, as a parent's own branch holds few real mistakes.
        first, second = (draw_from_rows(index.ancestors, own, rng) for _ in range(2))
        tops = np.where(index.depths[first] < index.depths[second], first, second)
        decoys = draw_from_rows(self._inner_below, tops, rng)
        anywhere = hierarchy.are_on_one_path(own, decoys) | (rng.random(len(own)) < ANYWHERE_SHARE)
        decoys[anywhere] = rng.choice(self._inner, anywhere.sum())
        is_kin = hierarchy.are_on_one_path(own, decoys)
        keys = places * len(index) + decoys
        return Ragged.from_keys(keys[~is_kin], len(labels), len(index))


def _describe(
    placement: Placement, decoys: _Decoys, options: AuditOptions, labels: np.ndarray
) -> _Edges:
    """Describe the real edges of these labels, and some decoys for each."""
    size = len(placement.index)
    rng = options.rng("decoys", int(labels[0]))
    real = placement.index.parents.take(labels)
    wrong = decoys.draw(labels, rng)
    keys = np.concatenate([real.keys(size), wrong.keys(size)])
    pairs, features, logits = placement.score(labels, Ragged.from_keys(keys, len(labels), size))
    query_of_pair = pairs.parents.row_indices()
    has_evidence = row_maxima(pairs.parents, pairs.is_nominated) > 0
    is_edge = np.isin(pairs.parents.keys(size), keys)  # the other pairs are only alternatives
    edges = np.flatnonzero(is_edge & has_evidence[query_of_pair])
    is_decoy = ~pairs.is_parent[edges]
    keeps_parents = ~is_decoy | (rng.random(len(edges)) < EXTRA_PARENT_SHARE)

    # Set each edge beside all of its label's pairs, to find the best other parent. A decoy that
    # replaces the real parents has those among its alternatives, as a misplaced label would.
    beside = entry_numbers(pairs.parents).take(query_of_pair[edges])
    edge, other = beside.row_indices(), beside.values
    is_other = other != edges[edge]
    is_kept = is_other & pairs.is_parent[other] & keeps_parents[edge]
    is_alternative = is_other & ~is_kept & pairs.is_nominated[other]
    is_alternative &= _has_grounds(placement, pairs, edges[edge], other)
    other_fits = np.where(is_alternative, logits[other].clip(NO_FIT), NO_FIT - 1)
    is_best = ranks_in_rows(beside, other_fits) == 0
    best, best_fits = other[is_best], other_fits[is_best]

    fits = logits[edges].clip(NO_FIT)
    parents, better = pairs.parents.values[edges], pairs.parents.values[best]
    own = {name: values[edges] for name, values in features.items()}
    own |= _region(placement.hierarchy, pairs, logits, edges)
    own |= _kinship(placement.hierarchy, parents, better)
    own["fit"] = fits
    own["best other fit"] = best_fits
    own["fit of its other parents"] = row_maxima(beside, is_kept * expit(logits[other]))
    own["has other parents"] = row_maxima(beside, is_kept)
    rule = 0.6 * (best_fits - fits) - 2 * own["lineage in common"] - 0.5

    is_outdone = best_fits > fits  # never without an alternative, as `fits` is at least NO_FIT
    shown = is_outdone & ~is_decoy
    reasons = np.full(len(edges), "", object)
    reasons[shown] = _reasons(placement, pairs, features, edges[shown], best[shown])
    examples = FeatureRows.of(own, rule, labels[query_of_pair[edges]])
    return _Edges(examples, parents, better, is_decoy, is_outdone, reasons)


def _has_grounds(
    placement: Placement, pairs: ParentPairs, present: np.ndarray, proposed: np.ndarray
) -> np.ndarray:
    """Tell whether a label may be moved from each `present` pair's parent to the `proposed` one's.

    Where there are only names, the name must belong there, and not where it is. It is no reason to
    move up to an ancestor, under which the label is already.
    """
    has_only_names = pairs.spread(placement.has_only_names(pairs))[present]
    if not has_only_names.any():
        return ~has_only_names
    belongs, parents = placement.grounds.name_belongs(pairs), pairs.parents.values
    is_move_up = placement.hierarchy.is_within(parents[present], parents[proposed])
    return ~has_only_names | (belongs[proposed] & ~belongs[present] & ~is_move_up)


def _region(
    hierarchy: Hierarchy, pairs: ParentPairs, logits: np.ndarray, edges: np.ndarray
) -> Features:
    """Measure how much of a label's likely places lies in or near the branch of each edge."""
    at = pairs.parents
    likely = Sparse(at.offsets, at.values, expit(logits) + 1e-6, len(hierarchy))
    likely = likely.where(pairs.is_nominated).row_shares()
    in_branch = Sparse.from_scipy(likely.to_scipy() @ hierarchy.lineage_matrix)
    in_branch = in_branch.take(at.row_indices()[edges])
    parents = at.values[edges]
    lineage = hierarchy.lineage.take(parents)
    along_lineage = row_sums(lineage, entries_at(in_branch, lineage))
    shares = {
        "likely in the branch": entries_at(in_branch, one_each(parents)),
        "likely in the grandparent's branch": best_above(in_branch, one_each(parents), hierarchy),
        "likely along the lineage": along_lineage / lineage.lengths,
    }
    return {name: np.log(share + 0.003) for name, share in shares.items()}


def _kinship(hierarchy: Hierarchy, parents: np.ndarray, better: np.ndarray) -> Features:
    """Measure the distance between the two parents. A short one is a matter of taste."""
    lineage = hierarchy.lineage
    common = hierarchy.shared_lineage(parents, better)
    return {
        "lineage in common": common / lineage.lengths[parents],
        "better lineage in common": common / lineage.lengths[better],
        "steps up": np.log1p(lineage.lengths[parents] - common),
    }


def _reasons(
    placement: Placement,
    pairs: ParentPairs,
    features: Features,
    edges: np.ndarray,
    best: np.ndarray,
) -> list[str]:
    """Say for each edge what speaks for the `best` other parent, and what for the present one."""
    usage = placement.usage
    labels = pairs.spread(pairs.origins)[edges]
    parents = pairs.parents.values[edges]
    reasons = []
    in_favour = placement.reasons(pairs, features, best)
    for label, parent, clauses in zip(labels.tolist(), parents.tolist(), in_favour, strict=True):
        if usage is not None and usage.counts[label] > 2 and len(usage.companions(label)):
            clauses.append(f"used with {names_of(placement.index, usage.companions(label))}")
        words = placement.wordings.shared_words(label, parent)
        against = f"with its parent it shares {words}" if words else ""
        reasons.append(joined(*clauses, against or "no key word in common with its parent"))
    return reasons
