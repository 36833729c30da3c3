"""Where does a new label belong?"""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from gensim_labels._base.encoders import EncoderLike
from gensim_labels._utils import checks
from gensim_labels._utils.threads import single_threaded_blas
from gensim_labels.audit._findings import findings, joined, label_columns, texts, warn_unjudged
from gensim_labels.audit._placement import NO_EVIDENCE, Placement, in_blocks, training_labels
from gensim_labels.audit._settings import Settings
from gensim_labels.audit._spaces import ranks_in_rows
from gensim_labels.audit._usage import Usage
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy import Label, Taxonomy, as_taxonomy


def suggest_parents(
    taxonomy: Taxonomy,
    labels: Iterable[Label | str] | Label | str,
    corpus: Iterable[Any] | None = None,
    topn: int = 5,
    *,
    encoder: EncoderLike | None = None,
    language: str | None = "english",
    workers: int | None = None,
    seed: int = 1,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Suggest where labels belong, from their text, and from their use where a corpus has it.

    Parameters
    ----------
    taxonomy : Taxonomy
    labels : list of Label
        New labels. One that the taxonomy already has, which may also be given by id or name, is
        judged as if it had no parent. It is never placed under itself or a descendant.
    corpus : iterable of Document or of label lists, optional
        Read once. It may use the new labels.
    topn : int
        The most parents for each label.
    encoder : str, Path or object, optional
        A pretrained text encoder, as for `Tagger`.
    language : str or None
        The name or ISO code of a Snowball stemmer. None leaves words as they are.
    workers, seed, progress
        As for the models. `workers` does not change the result.

    Returns
    -------
    DataFrame with the columns label, label_name, parent, parent_name, rank, score and reason
        The surest rows come first; `rank` counts from 1 for each label. The score is the
        probability of that edge. `attrs["unjudged"]` has the labels that got no suggestion.
    """
    taxonomy, topn = as_taxonomy(taxonomy), checks.integer("topn", topn)
    settings = Settings.of(encoder, language, workers, seed, progress)
    if not len(taxonomy):
        raise InputError("The taxonomy has no labels to choose parents from")
    asked = _as_labels(taxonomy, labels)
    new = [replace(x, parents=()) for x in asked if x.id not in taxonomy.index.row]
    with single_threaded_blas():
        placement = _fitted(taxonomy, new, asked, corpus, settings)
        first = len(placement.index)

        def best(queries: np.ndarray) -> tuple[np.ndarray, ...]:
            pairs, features, logits = placement.score(queries)
            ranks = ranks_in_rows(pairs.parents.row_indices(), logits)
            chosen = np.flatnonzero(ranks < topn)
            reasons = [joined(*clauses) for clauses in placement.reasons(pairs, features, chosen)]
            columns = pairs.spread(queries) - first, pairs.parents.values, ranks + 1, logits
            return *(column[chosen] for column in columns), np.array(reasons, object)

        queries = first + np.arange(len(asked))
        parts = settings.map("placing", best, in_blocks(queries) or [queries], "labels")
        places, parents, ranks, logits, reasons = map(np.concatenate, zip(*parts, strict=True))
    columns = {
        "label": texts(asked[place].id for place in places),
        "label_name": texts(asked[place].name for place in places),
        **label_columns("parent", placement.index, parents),
        "rank": ranks,
    }
    mute = [asked[place].id for place in np.setdiff1d(np.arange(len(asked)), places)]
    table = findings(columns, expit(logits.astype(float)), reasons.tolist(), {NO_EVIDENCE: mute})
    return warn_unjudged(table, "the place of some labels")


def _as_labels(taxonomy: Taxonomy, given: Any) -> list[Label]:
    if hasattr(given, "columns"):
        raise InputError("Expected labels, not a table. Convert it with read_taxonomy(table).")
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    labels: dict[str, Label] = {}
    for item in items:
        try:
            label = (
                item if isinstance(item, Label) else taxonomy[checks.identifier("A label", item)]
            )
        except KeyError as error:
            hint = "Give a new label as Label(id, name, description)."
            raise InputError(f"{error.args[0].rstrip('.')}. {hint}".replace("?.", "?")) from None
        if labels.setdefault(label.id, label) != label:
            raise InputError(f"Two different labels have the id {examples([label.id])}")
    return list(labels.values())


def _fitted(
    taxonomy: Taxonomy, new: list[Label], asked: list[Label], corpus: Any, settings: Settings
) -> Placement:
    """Fit on labels that have as little as the asked ones, which become the first variants.

    A model that has always had a description to read does badly on a bare name.
    """
    new_ids = {label.id for label in new}
    retired = {old: heir for old, heir in taxonomy.retired.items() if old not in new_ids}
    extended = Taxonomy([*taxonomy, *new], retired=retired) if new else taxonomy
    index = extended.index
    asked_rows, training = index.rows(x.id for x in asked), training_labels(index, settings)
    teachers = [index.labels[row] for row in training.tolist()]
    rng = settings.rng("thinning")

    def thinned(has: list[bool], wanted: list[bool]) -> list[bool]:
        share = fmean(wanted or [1]) / max(fmean(has or [1]), 1e-9)
        return (rng.random(len(has)) < share).tolist()

    keeps_description = thinned(*([bool(x.description) for x in xs] for xs in (teachers, asked)))
    keeps_synonyms = thinned(*([bool(x.synonyms) for x in xs] for xs in (teachers, asked)))
    teachers = [
        replace(x, description=x.description * description, synonyms=x.synonyms * synonyms)
        for x, description, synonyms in zip(
            teachers, keeps_description, keeps_synonyms, strict=True
        )
    ]
    usage: Usage | None = Usage.read(corpus, extended, settings)
    assert usage is not None
    keeps_usage = thinned(*((usage.counts[rows] > 0).tolist() for rows in (training, asked_rows)))
    if not usage.counts[asked_rows].any():
        usage = None
    placement = Placement(
        index,
        usage,
        settings,
        placed=np.array([id not in new_ids for id in index.ids]),
        variants=asked + teachers,
        variant_origins=[*asked_rows.tolist(), *training.tolist()],
        has_usage=[True] * len(asked) + keeps_usage,
    )
    placement.fit(len(index) + len(asked) + np.arange(len(training)))
    return placement
