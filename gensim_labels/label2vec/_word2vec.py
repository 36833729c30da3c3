"""The parameters of gensim's Word2Vec, as far as they apply to Label2Vec."""

from collections.abc import Callable
from typing import Any

from gensim_labels._base.options import Fixed, check_other_options

# What the base class is told, so that its attributes describe this model.
BASE_CLASS_ARGUMENTS = {
    "sg": 1,
    "hs": 1,
    "negative": 0,
    "min_count": 0,
    "sorted_vocab": 0,
    "shrink_windows": False,
    "compute_loss": True,
}

_SKIP_GRAM = "it is always skip-gram with hierarchical softmax"
_WHOLE_SET = "every label of a set predicts every other"
_EVERY_LABEL = "every label gets a vector"
_FIXED_PARAMETERS = {
    "sg": Fixed((1,), _SKIP_GRAM),
    "hs": Fixed((1,), _SKIP_GRAM),
    "negative": Fixed((0,), _SKIP_GRAM),
    "ns_exponent": Fixed((None,), _SKIP_GRAM),
    "cbow_mean": Fixed((None,), _SKIP_GRAM),
    "window": Fixed((None,), _WHOLE_SET),
    "shrink_windows": Fixed((False,), _WHOLE_SET),
    "null_word": Fixed((0,), _WHOLE_SET),
    "min_count": Fixed((0, 1), f"{_EVERY_LABEL}; to leave out rare ones, use similar(min_count=…)"),
    "trim_rule": Fixed((None,), _EVERY_LABEL),
    "max_vocab_size": Fixed((None,), _EVERY_LABEL),
    "max_final_vocab": Fixed((None,), _EVERY_LABEL),
    "sorted_vocab": Fixed((0,), "its rows are always in the order of the ids"),
    "keep_raw_vocab": Fixed((False,), "the uses of a label are in label_counts"),
    "hashfxn": Fixed((hash,), "its first vectors come from the seed option"),
}


def check_word2vec_arguments(method: Callable[..., Any], /, **arguments: Any) -> None:
    """Refuse the arguments that ask for another model, and those that nobody knows."""
    check_other_options(method, arguments, _FIXED_PARAMETERS)
