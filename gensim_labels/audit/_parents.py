"""Where does a new label belong?"""

from collections.abc import Callable, Iterable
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
from gensim_labels.audit._placement import BLOCK, NO_EVIDENCE, Placement, training_labels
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
        first = len(placement.index)  # the asked labels' queries follow the taxonomy's own

        def best(queries: np.ndarray) -> tuple[Any, ...]:
            pairs, features, logits = placement.score(queries)
            ranks = ranks_in_rows(pairs.parents.row_indices(), logits)
            chosen = np.flatnonzero(ranks < topn)
            reasons = [joined(*clauses) for clauses in placement.reasons(pairs, features, chosen)]
            places = pairs.spread(queries - first)[chosen]  # in `asked`
            return places, pairs.parents.values[chosen], ranks[chosen] + 1, logits[chosen], reasons

        places, parents, ranks, logits, reasons = settings.in_blocks(
            best, first + np.arange(len(asked)), BLOCK, "placing", "labels"
        )
    columns = {
        "label": texts(asked[place].id for place in places),
        "label_name": texts(asked[place].name for place in places),
        **label_columns("parent", placement.index, parents),
        "rank": ranks,
    }
    unjudged = [asked[place].id for place in np.setdiff1d(np.arange(len(asked)), places)]
    table = findings(columns, expit(logits.astype(float)), reasons, {NO_EVIDENCE: unjudged})
    return warn_unjudged(table, "the place of some labels")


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
    taxonomy: Taxonomy, new: list[Label], asked: list[Label], corpus: Any, settings: Settings
) -> Placement:
    """Fit on labels that have as little text and use as the asked ones, the first variants.

    A model that has always had a description to read does badly on a bare name.
    """
    new_ids = {label.id for label in new}
    retired = {old: heir for old, heir in taxonomy.retired.items() if old not in new_ids}
    extended = Taxonomy([*taxonomy, *new], retired=retired) if new else taxonomy
    index = extended.index
    asked_rows = index.rows(label.id for label in asked)
    training_rows = training_labels(index, settings)
    training = [index.labels[row] for row in training_rows.tolist()]
    usage = Usage.read(corpus, extended, settings)
    rng = settings.rng("thinning")

    def keeps(has: Callable[[Label], object]) -> list[bool]:
        """Draw the training labels that keep a trait, to make it as rare as among the asked."""
        wanted = fmean([bool(has(label)) for label in asked] or [1])
        present = fmean([bool(has(label)) for label in training] or [1])
        return (rng.random(len(training)) < wanted / max(present, 1e-9)).tolist()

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
    placement = Placement(
        index,
        usage if usage.counts[asked_rows].any() else None,
        settings,
        placed=np.array([id not in new_ids for id in index.ids]),
        variants=asked + thinned,
        variant_origins=[*asked_rows.tolist(), *training_rows.tolist()],
        has_usage=[True] * len(asked) + keeps_usage,
    )
    placement.fit(len(index) + len(asked) + np.arange(len(training)))
    return placement
