"""Label2Vec's hyperparameters, and their defaults for each mode and solver."""

from dataclasses import dataclass, replace
from typing import Any

from gensim_labels._base.options import Schedule
from gensim_labels._utils import checks
from gensim_labels.errors import InputError

MODES = ("smoothed", "paper")
# Shorter runs, as in a loop of single epochs, are not smoothed.
MIN_SMOOTHED_EPOCHS = {"sgd": 2, "counts": 4}


@dataclass(frozen=True)
class Hyperparameters:
    """The model has an attribute of each of these names. `mode` only chose the others' defaults."""

    solver: str
    hierarchy_weight: float
    epochs: int
    alpha: float
    min_alpha: float
    smoothing: float
    sample: float = 0.0
    vector_size: int = 128
    init: str = "spectral"
    mode: str = "smoothed"

    def smoothing_of_run(self, epochs: int) -> float:
        """Return the strength of the smoothing in a run of so many epochs."""
        if epochs < MIN_SMOOTHED_EPOCHS[self.solver]:
            return 0.0
        # Heavy ancestor pairs steady the rare labels too, and smoothing would only fight them.
        return self.smoothing / max(1, 2 * self.hierarchy_weight)


_SGD = Hyperparameters(
    "sgd", hierarchy_weight=0.07, epochs=3, alpha=5.0, min_alpha=0.0, smoothing=0.8, sample=20.0
)
_COUNTS = Hyperparameters(
    "counts", hierarchy_weight=0.05, epochs=16, alpha=1.8, min_alpha=0.3, smoothing=1.0
)
DEFAULTS = {
    ("smoothed", "sgd"): _SGD,
    ("smoothed", "counts"): _COUNTS,
    ("paper", "sgd"): Hyperparameters(
        "sgd",
        hierarchy_weight=1.0,
        epochs=50,
        alpha=0.1,
        min_alpha=0.1,
        smoothing=0.0,
        init="random",
    ),
    # The paper's loss. Its rate and its epochs would mean nothing to this solver.
    ("paper", "counts"): replace(_COUNTS, hierarchy_weight=1.0, smoothing=0.0),
}


def checked_hyperparameters(
    mode: Any, solver: Any, vector_size: Any, **options: Any
) -> Hyperparameters:
    """Check the hyperparameters, and take the defaults for the options that are None."""
    mode = checks.choice("mode", mode, MODES)
    solver = checks.choice("solver", solver, ("sgd", "counts"))
    defaults = DEFAULTS[mode, solver]
    given = {name: value for name, value in options.items() if value is not None}
    chosen = replace(defaults, **given)
    last_alpha = given.get("min_alpha")
    rate_is_constant = defaults.min_alpha == defaults.alpha  # as in the paper
    if last_alpha is None and rate_is_constant:
        last_alpha = chosen.alpha
    schedule = Schedule.of(defaults, chosen.epochs, chosen.alpha, last_alpha)
    sample = checks.number("sample", chosen.sample)
    if sample and solver == "counts":
        raise InputError(f'sample={sample:g} needs solver="sgd"; the counts solver sums every pair')
    return Hyperparameters(
        mode=mode,
        solver=solver,
        hierarchy_weight=checks.number("hierarchy_weight", chosen.hierarchy_weight, high=1e6),
        epochs=schedule.epochs,
        alpha=schedule.start_alpha,
        min_alpha=schedule.end_alpha,
        smoothing=checks.number("smoothing", chosen.smoothing, high=100),
        sample=sample,
        vector_size=checks.integer("vector_size", vector_size, high=4096),
        init=checks.choice("init", chosen.init, ("spectral", "random")),
    )
