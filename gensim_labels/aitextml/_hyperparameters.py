"""AiTextML's hyperparameters: their defaults in each mode, and their checks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np

from gensim_labels._base.options import Schedule
from gensim_labels._utils import checks
from gensim_labels.errors import InputError, warn

NEW_LABEL_METHODS = ("infer", "names", "descriptions")
# What an option that is left out stands for, by mode.
MODE_DEFAULTS: dict[str, dict[str, Any]] = {
    "paper": {
        "vector_size": 100,
        "negative": 5,
        "sample": 0.0,
        "ns_exponent": 0.75,
        "min_count": 11,
        "epochs": 10,
        "alpha": 0.025,
        "margin": 0.1,
        "max_draws": 1000,
    },
    "words": {
        "vector_size": 256,
        "negative": 2,
        "sample": 100.0,
        "ns_exponent": 0.4,
        "min_count": 2,
        "epochs": 5,
        "alpha": 0.3,
        "margin": 0.14,
        "max_draws": 400,
    },
}
EQUAL_WEIGHT = 1 / 3  # the default of each of the three losses
MAX_ALPHA = 10.0
MAX_INFER_EPOCHS = 100_000


def _checked_by(check: Callable[..., Any], *, optional: bool = False, **limits: Any) -> Any:
    return field(metadata={"check": partial(check, **limits), "optional": optional})


@dataclass(frozen=True)
class Hyperparameters:
    """The options that a model keeps as attributes, and saves."""

    mode: str = _checked_by(checks.choice, allowed=tuple(MODE_DEFAULTS))
    vector_size: int = _checked_by(checks.integer, high=4096)
    window: int = _checked_by(checks.integer, high=100)
    negative: int = _checked_by(checks.integer, high=1000)
    sample: float = _checked_by(checks.number)
    ns_exponent: float = _checked_by(checks.number, high=1)
    min_count: int = _checked_by(checks.integer, low=0)
    max_final_vocab: int | None = _checked_by(checks.integer, optional=True)
    epochs: int = _checked_by(checks.integer)
    alpha: float = _checked_by(checks.positive, high=MAX_ALPHA)
    min_alpha: float = _checked_by(checks.number, high=MAX_ALPHA)
    rank_weight: float = _checked_by(checks.number, high=1)
    doc_weight: float = _checked_by(checks.number, high=1)
    label_weight: float = _checked_by(checks.number, high=1)
    margin: float = _checked_by(checks.number, high=1e6)
    max_draws: int | None = _checked_by(checks.integer, optional=True)
    infer_epochs: int | None = _checked_by(checks.integer, optional=True, high=MAX_INFER_EPOCHS)
    new_labels: str = _checked_by(checks.choice, allowed=NEW_LABEL_METHODS)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Hyperparameters":
        """Pick the options from `values`, such as a model's attributes, and check each."""
        checked = {}
        for option in fields(cls):
            value = values[option.name]
            if value is not None or not option.metadata["optional"]:
                value = option.metadata["check"](option.name, value)
            checked[option.name] = value
        options = cls(**checked)
        if options.mode == "paper":
            checks.positive("doc_weight", options.doc_weight)  # at 0 nothing could be inferred
            if options.sample:
                raise InputError(
                    'sample must be 0 with mode="paper", which trains on every token',
                    option="sample",
                )
        return options

    def warn_of_unused(self, **given: Any) -> None:
        """Warn of the options of inference that are given, in a mode that needs no inference."""
        names = [name for name, value in given.items() if value is not None]
        if names and self.mode == "words":
            warn(
                f"{names[0]} has no effect here: a text's vector is the sum of its words, with "
                'nothing to fit. Only mode="paper" infers vectors step by step.',
                option=names[0],
            )

    @classmethod
    def with_defaults(cls, **values: Any) -> "Hyperparameters":
        """Check the constructor's arguments, with the mode's defaults for those left out."""
        mode = checks.choice("mode", values["mode"], tuple(MODE_DEFAULTS))
        for name, default in MODE_DEFAULTS[mode].items():
            left_out = "auto" if name == "max_draws" else None  # there, None means no limit
            if values[name] == left_out:
                values[name] = default
        if values["min_alpha"] is None:
            values["min_alpha"] = values["alpha"]
        options = cls.of(values)
        options.warn_of_unused(infer_epochs=options.infer_epochs)
        return options

    def updated(self, attributes: Mapping[str, Any]) -> "Hyperparameters":
        """Return the options that a model's attributes hold now, checked again if one was set."""
        if all(attributes[name] is value for name, value in vars(self).items()):
            return self
        if attributes["mode"] != self.mode:
            raise InputError(f"mode must be {self.mode!r}, as when the model was made")
        options = Hyperparameters.of(attributes)
        if options.infer_epochs != self.infer_epochs:
            options.warn_of_unused(infer_epochs=options.infer_epochs)
        return options

    def named_losses(self, means: np.ndarray) -> dict[str, float]:
        """Name an epoch's three mean losses, and add their weighted total (Eq. 14)."""
        rank, document, label = means.tolist()
        total = means @ [self.rank_weight, self.doc_weight, self.label_weight]
        return {"rank": rank, "document": document, "label": label, "total": float(total)}

    def training_schedule(self, epochs: Any, start_alpha: Any, end_alpha: Any) -> Schedule:
        """Check a call of `train`. A model's fixed rate stays fixed at the call's own."""
        if end_alpha is None and self.min_alpha >= self.alpha:
            end_alpha = self.alpha if start_alpha is None else start_alpha
        return Schedule.of(self, epochs, start_alpha, end_alpha)

    def inference_schedule(
        self, epochs: Any = None, alpha: Any = None, min_alpha: Any = None
    ) -> Schedule:
        """Check a call of `infer_vector`. The rate is fixed unless the call has a `min_alpha`."""
        self.warn_of_unused(epochs=epochs, alpha=alpha, min_alpha=min_alpha)
        if epochs is not None:
            epochs = checks.integer("epochs", epochs, high=MAX_INFER_EPOCHS)
        alpha = self.alpha if alpha is None else alpha
        min_alpha = alpha if min_alpha is None else min_alpha
        return Schedule(
            epochs or self.infer_epochs or self.epochs,
            checks.positive("alpha", alpha, high=MAX_ALPHA),
            checks.number("min_alpha", min_alpha, high=MAX_ALPHA),
        )
