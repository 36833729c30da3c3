"""Index documents against a controlled vocabulary: label vectors and tagging, on gensim."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from gensim_labels._version import VERSION as __version__
from gensim_labels.corpus import Document
from gensim_labels.errors import DataWarning, InputError, ModelFileError
from gensim_labels.taxonomy import Label, Taxonomy

if _TYPE_CHECKING:
    from gensim_labels._loading import load
    from gensim_labels.aitextml import AiTextML
    from gensim_labels.evaluation import evaluate
    from gensim_labels.label2vec import Label2Vec, LabelCounts, LabelPairs
    from gensim_labels.readers import read_corpus, read_taxonomy, write_taxonomy
    from gensim_labels.tagger import Tagger
    from gensim_labels.text import tokenize

__all__ = [
    "AiTextML",
    "DataWarning",
    "Document",
    "InputError",
    "Label",
    "Label2Vec",
    "LabelCounts",
    "LabelPairs",
    "ModelFileError",
    "Tagger",
    "Taxonomy",
    "__version__",
    "evaluate",
    "load",
    "read_corpus",
    "read_taxonomy",
    "tokenize",
    "write_taxonomy",
]

# Imported on first use, so that a program that only reads files pays for neither gensim nor pandas.
_HOMES = {
    "AiTextML": "aitextml",
    "Label2Vec": "label2vec",
    "LabelCounts": "label2vec",
    "LabelPairs": "label2vec",
    "Tagger": "tagger",
    "evaluate": "evaluation",
    "load": "_loading",
    "read_corpus": "readers",
    "read_taxonomy": "readers",
    "tokenize": "text",
    "write_taxonomy": "readers",
}
_MODULES = ("datasets", "distributed", "evaluation", "plots", "sklearn", "splits")


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _MODULES:
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
