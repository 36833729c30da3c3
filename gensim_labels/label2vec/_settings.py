"""Label2Vec's hyperparameters, and the options of Word2Vec that it cannot take."""

from dataclasses import dataclass, replace
from typing import Any

from gensim_labels._base.options import Fixed, Schedule
from gensim_labels._utils import checks


@dataclass(frozen=True)
class Settings:
    """The model has an attribute of each of these names."""

    solver: str
    hierarchy_weight: float
    epochs: int
    alpha: float
    min_alpha: float
    smoothing: float
    vector_size: int = 128
    init: str = "spectral"


DEFAULTS = {
    "sgd": Settings(
        "sgd", hierarchy_weight=0.07, epochs=3, alpha=4.0, min_alpha=0.0, smoothing=0.8
    ),
    "counts": Settings(
        "counts", hierarchy_weight=0.05, epochs=16, alpha=1.8, min_alpha=0.3, smoothing=1.0
    ),
}
# Whoever sets SGD's rate follows the paper or gensim, and so gets the published method.
PUBLISHED_SGD = replace(
    DEFAULTS["sgd"], hierarchy_weight=0.2, epochs=5, smoothing=0.0, init="random"
)

# What the base class is told, so that its attributes describe this model.
WORD2VEC_OPTIONS = {
    "sg": 1,
    "hs": 1,
    "negative": 0,
    "sample": 0,
    "min_count": 0,
    "sorted_vocab": 0,
    "shrink_windows": False,
    "compute_loss": True,
}

_SKIP_GRAM = "it is always skip-gram with hierarchical softmax"
_WHOLE_SET = "every label of a set predicts every other"
_EVERY_LABEL = "every label gets a vector, and every pair counts"
FIXED_OPTIONS = {
    "sg": Fixed((1,), _SKIP_GRAM),
    "hs": Fixed((1,), _SKIP_GRAM),
    "negative": Fixed((0,), _SKIP_GRAM),
    "ns_exponent": Fixed((), _SKIP_GRAM),
    "cbow_mean": Fixed((), _SKIP_GRAM),
    "window": Fixed((), _WHOLE_SET),
    "shrink_windows": Fixed((False,), _WHOLE_SET),
    "min_count": Fixed((0, 1), _EVERY_LABEL),
    "sample": Fixed((0,), _EVERY_LABEL),
    "trim_rule": Fixed((None,), _EVERY_LABEL),
    "max_vocab_size": Fixed((None,), _EVERY_LABEL),
    "max_final_vocab": Fixed((None,), _EVERY_LABEL),
    "sorted_vocab": Fixed((0,), "its rows are always in the order of the ids"),
    "keep_raw_vocab": Fixed((False,), "the uses of a label are in label_counts"),
}


def checked_settings(solver: Any, vector_size: Any, **options: Any) -> Settings:
    """Check the hyperparameters, and take the solver's defaults for the options that are None."""
    defaults = DEFAULTS[checks.choice("solver", solver, list(DEFAULTS))]
    given = {name: value for name, value in options.items() if value is not None}
    if solver == "sgd" and "alpha" in given:
        defaults = PUBLISHED_SGD
    chosen = replace(defaults, **given)
    schedule = Schedule.of(defaults, chosen.epochs, chosen.alpha, given.get("min_alpha"))
    return Settings(
        solver=solver,
        hierarchy_weight=checks.number("hierarchy_weight", chosen.hierarchy_weight, high=1e6),
        epochs=schedule.epochs,
        alpha=schedule.start_alpha,
        min_alpha=schedule.end_alpha,
        smoothing=checks.number("smoothing", chosen.smoothing, high=100),
        vector_size=checks.integer("vector_size", vector_size, high=4096),
        init=checks.choice("init", chosen.init, ("spectral", "random")),
    )
