"""Say how a Tagger fared on held-out documents, and where that promises nothing."""

import argparse
import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from gensim_labels.cli._messages import PROGRAM, for_command, note
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, warn

SAMPLE_SIZE = 300  # of a batch, to compare with the held-out documents
_PRECISIONS = (0.8, 0.9)


def report(args: argparse.Namespace, model: Any) -> None:
    for line in lines(args, model):
        note(args, line)


def lines(args: argparse.Namespace, model: Any) -> list[str]:
    """Return a small table of thresholds, or the reason why a calibrated model offers none."""
    from gensim_labels.tagger import held_out_curve

    if not getattr(model, "calibrated", False):
        return []
    try:
        thresholds = {"best F1": model.threshold_for()}
    except InputError as error:
        return [for_command(error, args)]
    for precision in _PRECISIONS:
        with suppress(InputError):  # none reaches it
            thresholds[f"precision {precision}"] = model.threshold_for(precision=precision)
    curve = held_out_curve(model)
    assert curve is not None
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


class Sample:
    """A uniform sample of a stream's documents, by reservoir sampling."""

    def __init__(self) -> None:
        self.documents: list[Document] = []

    def watch(self, tagged: Iterable[Any]) -> Iterator[Any]:
        """Pass tagged documents on, and keep some."""
        rng = random.Random(0)
        for seen, one in enumerate(tagged):
            place = rng.randint(0, seen)
            if seen < SAMPLE_SIZE:
                self.documents.append(one.document)
            elif place < SAMPLE_SIZE:
                self.documents[place] = one.document
            yield one


def warn_if_unlike(args: argparse.Namespace, model: Any, sample: Iterable[Document]) -> None:
    """Warn that the wanted precision or recall was measured on another kind of document."""
    from gensim_labels.tagger import unlike_held_out

    differences = unlike_held_out(model, sample)
    if differences:
        target = "precision" if args.recall is None else "recall"
        warn(
            "These documents are unlike those on which the threshold was measured: "
            f"{'; '.join(differences)}. So the {target} may not hold. Label a few hundred of "
            f"them, and run {PROGRAM} calibrate."
        )
