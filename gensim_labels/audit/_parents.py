"""Suggest parents for new labels."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from gensim_labels._base.encoders import EncoderLike
from gensim_labels._utils import checks
from gensim_labels._utils.ragged import Ragged, offsets_of
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._findings import findings, joined, label_columns, texts, warn_unjudged
from gensim_labels.audit._options import AuditOptions
from gensim_labels.audit._placement import (
    BLOCK,
    ExtraQueries,
    Placement,
    training_labels,
)
from gensim_labels.audit._rows import (
    ranks_in_rows,
)
from gensim_labels.audit._usage import Usage
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy import Label, Taxonomy, as_taxonomy

NO_PARENT = "with no word or use in common with a broader label"


def suggest_parents(
    taxonomy: Taxonomy,
    labels: Iterable[Label | str] | Label | str,
    corpus: Iterable[Any] | None = None,
    topn: int = 5,
    *,
    encoder: EncoderLike | None = None,
    language: str | None = "auto",
    workers: int | None = None,
    seed: int = 1,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Suggest where labels belong, from their text, and from their use where a corpus has it.

    In a flat list, a parent must be shown to be the broader: the label's text names it, or it is
    the commoner and is on most of the label's documents.

    Parameters
    ----------
    taxonomy : Taxonomy
        The hierarchy to learn from, and to choose the parents from.
    labels : list of Label
        New labels. One that the taxonomy already has, which may also be given by id or name, is
        judged as if it had no parent. It is never placed under itself or a descendant, and the
        suggestions make no cycle, even if all of them are accepted.
    corpus : iterable of Document or of label lists, optional
        Read once. It may use the new labels.
    topn : int
        The most parents for each label.
    encoder : str, Path or object, optional
        A pretrained text encoder, as for `Tagger`.
    language : str or None
        The name or ISO code of a Snowball stemmer. "auto" finds it from the first documents, or
        else from the labels' names. None leaves words as they are.
    workers : int, optional
        The number of threads. It does not change the result.
    seed : int
        For the sample of edges to learn from, and for the folds.
    progress : bool, optional
        Show progress bars. By default they appear in a terminal or a notebook.

    Returns
    -------
    DataFrame
        The columns label, label_name, parent, parent_name, rank, score and reason. The surest rows
        come first; `rank` counts from 1 for each label. The score is the probability of that edge.
        `attrs["unjudged"]` has the labels that got no suggestion.

    Examples
    --------
    >>> arts = Taxonomy([Label("Music"), Label("Painting")])
    >>> suggest_parents(arts, Label("Chamber music")).loc[0, ["parent", "reason"]].tolist()
    ['Music', 'its name mentions Music']
    """
    taxonomy, topn = as_taxonomy(taxonomy), checks.integer("topn", topn)
    options = AuditOptions.checked(
        encoder=encoder, language=language, workers=workers, seed=seed, progress=progress
    )
    if not len(taxonomy):
        raise InputError("The taxonomy has no labels to choose parents from")
    asked = _as_labels(taxonomy, labels)
    new = [replace(x, parents=()) for x in asked if x.id not in taxonomy.index.row]
    options, corpus = options.with_language_of(corpus, taxonomy)
    with single_threaded_blas():
        placement = _fitted(taxonomy, new, asked, corpus, options)
        first = len(placement.index)  # the asked labels' queries follow the taxonomy's own

        def best(queries: np.ndarray) -> tuple[Any, ...]:
            pairs, features, logits = placement.suggest(queries)
            chosen = np.flatnonzero(
                (ranks_in_rows(pairs.parents, logits) < topn) & (logits > -np.inf)
            )
            reasons = [joined(*clauses) for clauses in placement.reasons(pairs, features, chosen)]
            places = pairs.spread(queries - first)[chosen]  # in `asked`
            return places, pairs.parents.values[chosen], logits[chosen], np.array(reasons, object)

        found = options.in_blocks(best, first + np.arange(len(asked)), BLOCK, "placing", "labels")
    is_kept = ~_closes_cycle(placement, placement.origins[first + found[0]], found[1])
    places, parents, logits, reasons = (column[is_kept] for column in found)
    by_label = Ragged(offsets_of(np.bincount(places, minlength=len(asked))), parents)
    columns = {
        "label": texts(asked[place].id for place in places),
        "label_name": texts(asked[place].name for place in places),
        **label_columns("parent", placement.index, parents),
        "rank": ranks_in_rows(by_label, logits) + 1,
    }
    unjudged = [asked[place].id for place in np.setdiff1d(np.arange(len(asked)), places)]
    table = findings(columns, expit(logits.astype(float)), reasons, {NO_PARENT: unjudged})
    return warn_unjudged(table, "the place of some labels")


def _closes_cycle(placement: Placement, labels: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Mark the suggested edges to drop, so that the rest and the present edges make no cycle.

    Among labels that lie on cycles together, an edge must lead to a more general label: one with a
    larger branch, or else a shorter name, or else more uses. Every present edge does.
    """
    hierarchy, size = placement.hierarchy, len(placement.index)
    suggested = sp.csr_array((np.ones(len(labels)), (labels, parents)), shape=(size, size))
    _, tangles = connected_components(suggested + hierarchy.parents.to_scipy(), connection="strong")
    uses = np.zeros(size) if placement.usage is None else placement.usage.counts
    name_lengths = placement.texts.names.lengths[:size]
    generality = np.argsort(np.lexsort((uses, -name_lengths, hierarchy.branches.lengths)))
    return (tangles[labels] == tangles[parents]) & (generality[parents] < generality[labels])


def _as_labels(taxonomy: Taxonomy, given: Any) -> list[Label]:
    if hasattr(given, "columns"):
        raise InputError("Expected labels, not a table. Convert it with read_taxonomy(table).")
    labels: dict[str, Label] = {}
    for item in checks.one_or_many(given):
        label = item if isinstance(item, Label) else _known_label(taxonomy, item)
        if labels.setdefault(label.id, label) != label:
            raise InputError(f"Two different labels have the id {examples([label.id])}")
    return list(labels.values())


def _known_label(taxonomy: Taxonomy, key: Any) -> Label:
    try:
        return taxonomy[checks.identifier("A label", key)]
    except KeyError as error:
        reason = error.args[0] if error.args[0].endswith((".", "?")) else f"{error.args[0]}."
        raise InputError(f"{reason} Give a new label as Label(id, name, description).") from None


def _fitted(
    taxonomy: Taxonomy, new: list[Label], asked: list[Label], corpus: Any, options: AuditOptions
) -> Placement:
    """Fit on labels that are thinned to as little text and use as the asked ones have.

    A model that has always had a description to read does badly on a bare name. The first extra
    queries of the result are the asked labels.
    """
    new_ids = {label.id for label in new}
    retired = {old: heir for old, heir in taxonomy.retired.items() if old not in new_ids}
    extended = Taxonomy([*taxonomy, *new], retired=retired) if new else taxonomy
    index = extended.index
    asked_rows = index.rows(label.id for label in asked)
    training_rows = training_labels(index, options)
    training = [index.labels[row] for row in training_rows.tolist()]
    usage = Usage.read(corpus, extended, options)
    rng = options.rng("thinning")

    def keeps(has: Callable[[Label], object]) -> list[bool]:
        """Draw the training labels that keep a trait, to make it as rare as among the asked."""
        wanted = fmean([bool(has(label)) for label in asked] or [1])
        present = fmean([bool(has(label)) for label in training] or [1])
        p_keep = wanted / max(present, 1e-9)
        return (rng.random(len(training)) < p_keep).tolist()

    keeps_description = keeps(lambda label: label.description)
    keeps_synonyms = keeps(lambda label: label.synonyms)
    keeps_usage = keeps(lambda label: usage.counts[index.row[label.id]])
    thinned = [
        replace(
            label,
            description=label.description if keeps_description[place] else "",
            synonyms=label.synonyms if keeps_synonyms[place] else (),
        )
        for place, label in enumerate(training)
    ]
    extras = ExtraQueries(
        labels=asked + thinned,
        origins=[*asked_rows.tolist(), *training_rows.tolist()],
        keeps_usage=[True] * len(asked) + keeps_usage,
    )
    placed = np.array([id not in new_ids for id in index.ids])
    asked_are_used = usage.counts[asked_rows].any()
    placement = Placement(index, usage if asked_are_used else None, options, placed, extras)
    placement.fit(len(index) + len(asked) + np.arange(len(training)))
    return placement
