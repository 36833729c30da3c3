"""Say how a Tagger fared on documents that it had not learned from."""

import argparse
from contextlib import suppress
from typing import Any

from gensim_labels.cli import _options
from gensim_labels.errors import InputError

_PRECISIONS = (0.8, 0.9)


def report(args: argparse.Namespace, model: Any) -> None:
    for line in lines(model):
        _options.note(args, line)


def lines(model: Any) -> list[str]:
    """Return a small table of thresholds, or nothing for a model that has not been measured."""
    from gensim_labels.tagger import Tagger, held_out_curve

    curve = held_out_curve(model) if isinstance(model, Tagger) else None
    if curve is None:
        return []
    thresholds = {"best F1": curve.best_f1()}
    for precision in _PRECISIONS:
        with suppress(InputError):  # none reaches it
            thresholds[f"precision {precision}"] = curve.for_precision(precision)
    documents = f"{curve.sizes.documents:,} " if curve.sizes else ""
    table = [f"On {documents}held-out documents:", f"{'':16}threshold  precision  recall     F1"]
    for name, threshold in thresholds.items():
        precision, recall, f1 = curve.at(threshold)
        table.append(f"  {name:<14}{threshold:9.3f}{precision:11.3f}{recall:8.3f}{f1:7.3f}")
    return table


def at_threshold(model: Any, threshold: float) -> str:
    from gensim_labels.tagger import held_out_curve

    curve = held_out_curve(model)
    assert curve is not None
    precision, recall, _ = curve.at(threshold)
    return (
        f"The threshold {threshold:.3f} had a precision of {precision:.3f} and a recall of "
        f"{recall:.3f} on held-out documents"
    )
