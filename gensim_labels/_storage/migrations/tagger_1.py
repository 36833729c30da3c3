"""Bring Tagger's state from format 1 to format 2."""

from math import log
from typing import Any

import numpy as np

from gensim_labels._storage.migrations.common import common_from_version_1

State = dict[str, Any]

# Version 1 saved no settings. These were the constants of its code.
_TERM_SETTINGS_1 = {
    "stemmer_version": None,
    "tokenizer_version": 1,
    "title_weight": 2.0,
    "part_weights": [1.0, 0.8, 0.8, 0.4, 0.4, 0.0, 0.0],
    "shortest_part": 4,
    "shortest_hangul_part": 4,
    "longest_compound": 60,
}
_SETTINGS_1 = {
    "logit_scale": 16.0,
    "space_candidates": 100,
    "unused_skipped_from": 2**62,
    "synonym_weight": 1.0,
    "description_weight": 0.6,
    "hierarchy_weight": 0.4,
    "own_weight": 0.15,
    "neighbours": 40,
    "vote_candidates": 40,
    "dense_vote_scale": 15.0,
    "sparse_vote_scale": 10.0,
    "min_term_weight": 0.06,
    "documents_per_term": 500,
    "name_candidates": 20,
    "labels_per_term": 300,
    "prior_mentions": 2.0,
    "documents_per_name": 20,
    "opening_words": 12,
    "added_candidates": 25,
    "added_mention_weight": 0.4,
    "added_family_weight": 0.3,
    "added_mention_bias": 0.02,
    "added_descendant_bias": 0.015,
    "rule_weights": {
        "matches": 0.8,
        "match_in_title": 0.4,
        "any_name_covered": 1.5,
        "name_cosine": 3.0,
        "description_cosine": 3.0,
        "cosine": 3.0,
        "meaning_votes": 2.0,
        "wording_votes": 2.0,
    },
    "rule_bias": -5.0,
    "new_label_features": {
        "log_count": log(0.5),
        "unused": 1.0,
        "added": 1.0,
        "linear": 0.0,
        "linear_intercept": 0.0,
        "has_linear": 0.0,
    },
    "correction_doubt": 0.01,
}


def from_version_1(state: State) -> State:
    options, learned = state["options"], state["learned"]
    return {
        "common": common_from_version_1(state["common"]),
        "options": {**options, "min_alpha": 0.1 * options["alpha"], "unlabelled": "skip"},
        "losses": state["losses"],
        "encoder": None,
        "word_start": None,
        "state": learned and _learned_from_version_1(learned),
    }


def _learned_from_version_1(learned: State) -> State:
    parts = _with_places(learned["knowledge"])
    vocabulary, mentions, profiles = parts["vocabulary"], parts["mentions"], parts["profiles"]
    phrases = parts["lexicon"]["phrases"]
    phrases = phrases | {"is_acronym": np.zeros(len(phrases["labels"]), bool)}
    descriptions = _exact(parts["lexicon"]["descriptions"])
    lexicon = parts["lexicon"] | {"phrases": phrases, "descriptions": descriptions}
    neighbours, linear = parts["neighbours"], parts["linear"]
    mentioned = _ones(mentions["by_document"], len(parts["usage"]["counts"]))
    ranker = learned["ranker"]
    undecided = {
        "offsets": np.zeros(len(parts["examples"]["ids"]) + 1, np.int64),
        "columns": np.empty(0, np.int32),
        "weights": np.empty(0, np.float32),
        "width": 0,
    }
    return {
        "settings": _SETTINGS_1,
        "terms": _terms_from_version_1(vocabulary),
        "lexicon": _renamed(lexicon, name_terms="bags", name_starts="bag_starts"),
        "stats": parts["usage"],
        "documents": _renamed(parts["examples"], is_correction="settled")
        | {"undecided": undecided},
        "sources": {
            "joint_space": {"space": parts["space"]},
            "neighbours": neighbours | {"by_term": _exact(neighbours["by_term"])},
            "linear": linear | {"weights": _exact(linear["weights"])},
            "lexical": _renamed(mentions | profiles, centroids="by_mention")
            | {"mentioned": mentioned},
            "hierarchy": _renamed(profiles, centroids="by_family"),
            "frequency": {},
        },
        "ranker": ranker and ranker | {"curve": ranker["curve"] | {"sizes": None}},
        "calibration": None,
        "former_names": learned["former_names"],
    }


def _terms_from_version_1(vocabulary: State) -> State:
    return vocabulary | {
        "settings": {**_TERM_SETTINGS_1, "language": vocabulary["language"]},
        "words": _string_table(vocabulary["words"]),
        "first_content_word": 0,
        "word_terms": np.pad(vocabulary["entries"], ((0, 0), (0, 2)), constant_values=-1),
        "terms": _string_table(vocabulary["terms"]),
    }


def _string_table(strings: list[str]) -> State:
    encoded = [string.encode() for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return {"offsets": offsets, "data": np.frombuffer(b"".join(encoded), np.uint8)}


def _with_places(state: Any) -> Any:
    """Every table of vectors had codes of its own for each row."""
    if not isinstance(state, dict):
        return state
    if state.keys() == {"codes", "scales"}:
        return state | {"places": None}
    return {key: _with_places(value) for key, value in state.items()}


def _exact(sparse: State) -> State:
    return sparse | {"scale": 1.0}


def _ones(ragged: State, width: int) -> State:
    columns = np.array(ragged["short"], np.int32)
    columns[columns == 2**16 - 1] = ragged["long"]
    return _exact(
        {"offsets": ragged["offsets"], "columns": columns, "weights": None, "width": width}
    )


def _renamed(state: State, **old_names: str) -> State:
    """Add some values under new names. The loader passes over the old ones."""
    return state | {new: state[old] for new, old in old_names.items()}
