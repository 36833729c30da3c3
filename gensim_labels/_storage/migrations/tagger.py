"""Tagger's states in earlier formats."""

from typing import Any

from gensim_labels._storage.migrations.common import common_from_version_1


def from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    return {**state, "common": common_from_version_1(state["common"])}
