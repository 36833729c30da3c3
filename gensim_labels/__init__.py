"""Index documents against a controlled vocabulary: label vectors and tagging, on gensim."""

import sys as _sys
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from gensim_labels._version import VERSION as __version__
from gensim_labels.corpus import Document
from gensim_labels.errors import DataWarning, InputError, ModelFileError
from gensim_labels.taxonomy import Label, Taxonomy, TaxonomyChanges

if _TYPE_CHECKING:
    from gensim_labels._base.encoding import CorpusReport
    from gensim_labels._storage.file import PathOrFile as _PathOrFile
    from gensim_labels.aitextml import AiTextML
    from gensim_labels.evaluation import evaluate
    from gensim_labels.label2vec import Label2Vec, LabelCounts, LabelPairs
    from gensim_labels.readers import read_corpus, read_taxonomy, write_taxonomy
    from gensim_labels.tagger import Explanation, Mention, Tagger
    from gensim_labels.text import tokenize

__all__ = [
    "AiTextML",
    "CorpusReport",
    "DataWarning",
    "Document",
    "Explanation",
    "InputError",
    "Label",
    "Label2Vec",
    "LabelCounts",
    "LabelPairs",
    "Mention",
    "ModelFileError",
    "Tagger",
    "Taxonomy",
    "TaxonomyChanges",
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
    "CorpusReport": "_base.encoding",
    "Explanation": "tagger",
    "Mention": "tagger",
    "Label2Vec": "label2vec",
    "LabelCounts": "label2vec",
    "LabelPairs": "label2vec",
    "Tagger": "tagger",
    "evaluate": "evaluation",
    "read_corpus": "readers",
    "read_taxonomy": "readers",
    "tokenize": "text",
    "write_taxonomy": "readers",
}
_MODULES = (
    "audit",
    "datasets",
    "distributed",
    "evaluation",
    "plots",
    "records",
    "review",
    "service",
    "sklearn",
    "splits",
)
_SAVED_KINDS = ("AiTextML", "Label2Vec", "LabelCounts", "Tagger")

# Pickles of format 1 look for CorpusReport and LabelPairs in these modules.
_sys.modules[f"{__name__}._encoding"] = _sys.modules[f"{__name__}.pairs"] = _sys.modules[__name__]


def load(path: "_PathOrFile", mmap: str | None = None, *, encoder: _Any = None) -> _Any:
    """Open a saved Label2Vec, AiTextML, Tagger or LabelCounts, whichever the file holds.

    Parameters
    ----------
    path : str, Path or a file opened for bytes
        What `save` wrote.
    mmap : {None, "r", "c"}
        Map the arrays instead of reading them, so that processes share them: "r" for queries
        only, "c" to allow training too.
    encoder : str, Path or object, optional
        A Tagger's pretrained encoder, as in `Tagger.load`.

    Returns
    -------
    Label2Vec, AiTextML, Tagger or LabelCounts
        The model that was saved.

    Examples
    --------
    >>> from gensim_labels import Label2Vec, load
    >>> Label2Vec([["tea", "cup"], ["coffee", "cup"]]).save("drinks.model")
    >>> type(load("drinks.model")).__name__
    'Label2Vec'
    """
    from gensim_labels._storage.examples import read_model
    from gensim_labels._storage.saveable import restore

    file = read_model(path, mmap)
    if file.kind not in _SAVED_KINDS:
        raise ModelFileError(f"{file.name} holds a {file.kind}, which is not a model")
    return restore(getattr(_sys.modules[__name__], file.kind), file, mmap, encoder)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _MODULES:
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
