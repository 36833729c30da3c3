"""Label2Vec's hyperparameters, and its answers to those of Word2Vec."""

from collections.abc import Mapping
from difflib import get_close_matches
from inspect import signature
from typing import Any, NamedTuple

from gensim_labels._base.options import Schedule
from gensim_labels._utils import checks
from gensim_labels.errors import InputError


class Defaults(NamedTuple):
    hierarchy_weight: float
    epochs: int
    alpha: float
    min_alpha: float
    smoothing: float


DEFAULTS = {
    "sgd": Defaults(hierarchy_weight=0.2, epochs=5, alpha=4.0, min_alpha=0.0, smoothing=0.0),
    "counts": Defaults(hierarchy_weight=0.05, epochs=16, alpha=1.8, min_alpha=0.3, smoothing=1.0),
}

_SKIP_GRAM = "it is always skip-gram with hierarchical softmax"
_WHOLE_SET = "every label of a set predicts every other"
_EVERY_LABEL = "every label gets a vector, and every pair counts"
# Options of Word2Vec: the values that describe Label2Vec too, and why it takes no others.
_FIXED: dict[str, tuple[tuple[Any, ...], str]] = {
    "sg": ((1,), _SKIP_GRAM),
    "hs": ((1,), _SKIP_GRAM),
    "negative": ((0,), _SKIP_GRAM),
    "ns_exponent": ((), _SKIP_GRAM),
    "cbow_mean": ((), _SKIP_GRAM),
    "window": ((), _WHOLE_SET),
    "shrink_windows": ((False,), _WHOLE_SET),
    "min_count": ((0, 1), _EVERY_LABEL),
    "sample": ((0,), _EVERY_LABEL),
    "trim_rule": ((None,), _EVERY_LABEL),
    "max_vocab_size": ((None,), _EVERY_LABEL),
    "max_final_vocab": ((None,), _EVERY_LABEL),
    "sorted_vocab": ((0,), "its rows are always in the order of the ids"),
    "corpus_file": ((None,), "pass read_corpus(path) as the corpus instead"),
    "compute_loss": ((True, False), "the loss is always computed"),
    "keep_raw_vocab": ((False,), "the uses of a label are in wv.get_vecattr(id, 'count')"),
}


def check_other_options(options: Mapping[str, Any], method: Any, ignored: str = "") -> None:
    """Refuse unknown options, and those of Word2Vec that would change the method."""
    for name, value in options.items():
        if name in _FIXED:
            allowed, reason = _FIXED[name]
            if value not in allowed:
                raise InputError(f"Label2Vec does not take {name}={value!r}: {reason}")
        elif name not in ignored.split():
            near = get_close_matches(name, list(signature(method).parameters), n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise InputError(f"Label2Vec has no option {name!r}.{hint}")


def resolve(solver: Any, vector_size: Any, init: Any, **given: Any) -> dict[str, Any]:
    """Check the hyperparameters, and take the solver's defaults for those that are None."""
    defaults = DEFAULTS[checks.choice("solver", solver, list(DEFAULTS))]
    chosen = defaults._replace(**{name: x for name, x in given.items() if x is not None})
    epochs, alpha, min_alpha = schedule(defaults, chosen.epochs, chosen.alpha, given["min_alpha"])
    if checks.number("smoothing", chosen.smoothing, high=100) and solver == "sgd":
        raise InputError('smoothing needs solver="counts"')
    if init is None:
        # The spectral start was tuned with the default rate. Published rates assume a random one.
        init = "random" if solver == "sgd" and given["alpha"] is not None else "spectral"
    return {
        "solver": solver,
        "vector_size": checks.integer("vector_size", vector_size, high=4096),
        "hierarchy_weight": checks.number("hierarchy_weight", chosen.hierarchy_weight, high=1e6),
        "epochs": epochs,
        "alpha": alpha,
        "min_alpha": min_alpha,
        "smoothing": float(chosen.smoothing),
        "init": checks.choice("init", init, ("spectral", "random")),
    }


def one_corpus(corpus: Any, alias: str, other: Any) -> Any:
    """Take the corpus from either of its two names."""
    if corpus is not None and other is not None:
        raise InputError(f"Pass the corpus once, not also as {alias}=")
    return other if corpus is None else corpus


def schedule(fallback: Any, epochs: Any, start: Any, end: Any) -> Schedule:
    """Check the epochs and the first and last rate. An unset last rate never exceeds the first."""
    epochs = checks.integer("epochs", fallback.epochs if epochs is None else epochs)
    start = checks.positive("alpha", fallback.alpha if start is None else start)
    end = checks.number("min_alpha", min(fallback.min_alpha, start) if end is None else end)
    return Schedule(epochs, start, end)
