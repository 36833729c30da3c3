"""Label2Vec's states in earlier formats. That of LabelCounts has not changed."""

from typing import Any

from gensim_labels._storage.migrations.common import common_from_version_1


def from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    weights = state.get("weights")
    if weights is not None:
        weights = {**weights, "tree": {"branches": weights["branches"]}}
    return {
        "common": common_from_version_1(state),
        "settings": state["options"],
        "tallies": state["tallies"],
        "losses": state["losses"],
        "history": state["history"],
        "weights": weights,
        "counts": state.get("counts"),
        "pair_sums": None,
    }


def from_version_2(state: dict[str, Any]) -> dict[str, Any]:
    migrated = dict(state)
    settings = migrated.pop("settings")
    # Format 2 had no mode, and took this method whenever the caller set SGD's rate.
    method = settings["solver"], settings["init"], settings["smoothing"]
    mode = "paper" if method == ("sgd", "random", 0) else "smoothed"
    return migrated | {"hyperparameters": settings | {"mode": mode, "sample": 0.0}}
