"""Steps that several kinds of model share."""

from typing import Any

_COMMON_KEYS = ("taxonomy", "open_vocabulary", "workers", "seed", "unknown_labels", "corpus_report")


def common_from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    """Return the part that all models have, from the dict in which version 1 held its keys."""
    return {key: state[key] for key in _COMMON_KEYS} | {"comment": state.get("comment")}
