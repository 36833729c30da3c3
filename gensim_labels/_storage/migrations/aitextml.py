"""AiTextML's states in earlier formats."""

from typing import Any

import numpy as np

from gensim_labels._storage.migrations.common import common_from_version_1

_ATTRIBUTES = (
    "losses",
    "train_count",
    "total_train_time",
    "corpus_count",
    "corpus_total_words",
    "effective_min_count",
    "min_alpha_yet_reached",
    "adapt_min_count",
    "epochs_trained",
    "lineage",
    "new_labels_stale",
)


def from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    words, documents, labels = state["words"], state["documents"], state["labels"]
    return {
        "common": common_from_version_1(state),
        "options": {**state["options"], "mode": "paper"},
        "word_scoring": None,
        "attributes": {name: state[name] for name in _ATTRIBUTES},
        "space": {
            "vocabulary": {
                "words": words["keys"],
                "counts": words["counts"],
                # The paper's mode, then the only one, has no use for these two.
                "document_counts": np.zeros(len(words["keys"]), np.int64),
                "documents": 0,
            },
            "documents": {name: documents[name] for name in ("keys", "fingerprints", "counted")},
            "label_counts": labels["counts"],
            "wv": words["inputs"],
            "syn1neg": words["outputs"],
            "dv": documents["vectors"],
            "lv": labels["vectors"],
            "bilinear": state["bilinear"],
            "word_extras": {},
            "label_extras": {},
        },
    }


def from_version_2(state: dict[str, Any]) -> dict[str, Any]:
    space = state["space"] | {
        "label_chances": np.ones(len(state["space"]["label_counts"]), np.int64),
        "offsets": {"added": 0.0, "unused": 0.0},
        "whitening": None,
        "keywords": {
            "offsets": np.zeros(1, np.int64),
            "columns": np.empty(0, np.int32),
            "weights": np.empty(0, np.float32),
            "width": 0,
        },
    }
    state = state | {
        "options": state["options"] | {"sample": 0.0},
        "attributes": state["attributes"] | {"trained_on_tokens": False},
        "space": space,
        "tokenizer": None,
    }
    return _words_mode_from_version_2(state) if state["options"]["mode"] == "words" else state


def _words_mode_from_version_2(state: dict[str, Any]) -> dict[str, Any]:
    """It had no word loss, ignored two of the weights, and scored by the cosine and bias alone."""
    words, size = state["space"]["wv"].shape
    scoring = {
        "overlap_weight": 0.0,
        "name_weight": 0.0,
        "title_name_weight": 0.0,
        "new_label_factor": 1.0,
        "min_overlap_weight": 0.05,
        "output_weight": 0.0,
        "keyword_weight": 0.0,
    }
    return state | {
        "options": state["options"] | {"rank_weight": 1 / 3, "doc_weight": 0.0, "sample": 100.0},
        "word_scoring": state["word_scoring"] | scoring,
        "space": state["space"] | {"syn1neg": np.zeros((words, size + 1), np.float32)},
    }
