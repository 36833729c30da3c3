"""Open a saved file of any kind."""

from typing import Any

import gensim_labels
from gensim_labels._storage.file import read_kind
from gensim_labels._utils.files import PathLike
from gensim_labels.errors import ModelFileError

_KINDS = ("AiTextML", "Label2Vec", "LabelCounts", "Tagger")


def load(path: PathLike, *, mmap: str | None = None) -> Any:
    """Open a saved Label2Vec, AiTextML, Tagger or LabelCounts, whichever the file holds.

    `mmap` is as in each class's own `load`.
    """
    kind = read_kind(path)
    if kind not in _KINDS:
        raise ModelFileError(f"{path} holds a {kind}, which is not a model")
    return getattr(gensim_labels, kind).load(path, mmap=mmap)
