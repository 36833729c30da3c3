"""Bring a saved state from each format version to the next.

A step works on plain dicts and arrays, and imports no model. It spells out the values that held in
its time, so that later changes to the code cannot alter what an old file means.
"""

from collections.abc import Callable
from typing import Any

from gensim_labels._storage.migrations import aitextml, label2vec, tagger_1, tagger_2
from gensim_labels._version import VERSION
from gensim_labels.errors import ModelFileError

State = dict[str, Any]

FORMAT_VERSION = 3

# By the version that they read, and by kind. A kind without a step did not change.
_STEPS: dict[int, dict[str, Callable[[State], State]]] = {
    1: {
        "AiTextML": aitextml.from_version_1,
        "Label2Vec": label2vec.from_version_1,
        "Tagger": tagger_1.from_version_1,
    },
    2: {
        "AiTextML": aitextml.from_version_2,
        "Label2Vec": label2vec.from_version_2,
        "Tagger": tagger_2.from_version_2,
    },
}


def check_version(source: str, version: int) -> None:
    if version < 1:
        raise ModelFileError(f"{source} is damaged: there is no format version {version}")
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{source} has format version {version}, from a newer gensim_labels. This release "
            f"({VERSION}) reads up to version {FORMAT_VERSION}; upgrade to open it."
        )


def migrate(kind: str, state: State, version: int) -> State:
    """Return a state of this `version` as the current format has it."""
    for older in range(version, FORMAT_VERSION):
        if kind in _STEPS[older]:
            state = _STEPS[older][kind](state)
    return state
