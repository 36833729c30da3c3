"""Tell the user which documents `learn` could not use as they may have expected."""

from typing import Any

import numpy as np

from gensim_labels.errors import InputError, examples, warn
from gensim_labels.tagger._state import TaggerState
from gensim_labels.tagger._training._reader import TokenizedCorpus


def has_wrong_labels(corpus: TokenizedCorpus) -> bool:
    """Tell a corpus whose labels are all of another vocabulary from one that has no labels."""
    has_only_unknown = bool(corpus.has_unknown_label.any()) and not len(corpus.labels.values)
    return has_only_unknown or not len(corpus.taxonomy)


def report_left_out(
    corpus: TokenizedCorpus,
    is_example: np.ndarray,
    unlabelled: str | None,
    trained: TaggerState | None,
    *,
    taught_words: bool,
) -> None:
    """Warn of the documents that are no examples, or refuse a corpus that is of no use at all."""
    report, left_out = corpus.report, np.count_nonzero(~is_example)
    lacking = f"{report.without_text:,} lack text"
    if unlabelled != "negative":
        lacking += f" and {report.without_labels:,} a known label"
        if report.without_labels:
            lacking += ". If no label applies to those, pass unlabelled='negative'."
    advice: dict[str, Any] = {"option": "unlabelled", "values": ["negative"]}

    # Unlabelled documents alone leave a vocabulary's model as useful as it was.
    may_be_unlabelled = taught_words or (trained is None and report.without_text < len(corpus))
    is_useless = not is_example.any() and (has_wrong_labels(corpus) or not may_be_unlabelled)
    if is_useless or not len(corpus.taxonomy):
        cause = "none has a label" if is_example.any() else lacking
        raise InputError(f"Nothing to train on: of {len(corpus):,} documents, {cause}", **advice)
    is_meant_as_unlabelled = unlabelled is not None or not is_example.any()
    is_as_meant = taught_words and is_meant_as_unlabelled and not report.without_text
    if left_out and not is_as_meant:
        fate = "Learned only words from" if taught_words else "Left out"
        warn(f"{fate} {left_out:,} of {len(corpus):,} documents: {lacking}", **advice)


def warn_of_unsettled_texts(corpus: TokenizedCorpus) -> None:
    places = np.flatnonzero(corpus.has_unknown_label).tolist()
    if places:
        warn(
            f"{len(places):,} documents have an unknown label, so they do not correct their texts: "
            f"{examples(corpus.ids[place] or place for place in places)}"
        )


def warn_of_lost_calibration() -> None:
    warn(
        "The tagger has been fitted afresh, so its thresholds are again those of its training "
        "documents. To refit them, use calibrate."
    )
