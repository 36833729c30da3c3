"""Groups of labels that are measured apart."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.errors import InputError, examples
from gensim_labels.evaluation._scores import Scorer

Bands = str | Iterable[str] | Mapping[str, Iterable[str]] | None

_RULES: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "all": lambda counts, rare: counts >= 0,
    "seen": lambda counts, rare: counts > 0,
    "frequent": lambda counts, rare: counts > rare,
    "rare": lambda counts, rare: (counts > 0) & (counts <= rare),
    "new": lambda counts, rare: counts == 0,
}


@dataclass(frozen=True)
class Band:
    """`members` (size + 1,) marks the scorer's rows. Its last item is for all rows beyond them."""

    members: np.ndarray

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return self.members.take(rows, mode="clip")


def named_band(scorer: Scorer, name: str, rare: int = 10) -> Band:
    """Return the labels whose number of training documents fits the band of that name."""
    rule = _RULES[checks.choice("A band", name, list(_RULES))]
    if scorer.counts is None and name != "all":
        raise InputError(f"The band {name!r} needs the training labels: Scores(…, train=corpus)")
    counts = np.zeros(scorer.size) if scorer.counts is None else scorer.counts
    return Band(rule(np.append(counts, 0), rare))


def choose_bands(scorer: Scorer, bands: Bands, rare: int) -> dict[str, Band]:
    """Turn the `bands` argument of `evaluate` into a `Band` for each row of the table."""
    rare = checks.integer("rare", rare)
    if isinstance(bands, Mapping):
        chosen = {name: _listed_band(scorer, name, labels) for name, labels in bands.items()}
    else:
        if bands is None:
            bands = "all" if scorer.counts is None else ("all", "frequent", "rare", "new")
        chosen = {x: named_band(scorer, x, rare) for x in checks.identifiers("A band", bands)}
    if not chosen:
        raise InputError("bands is empty")
    return chosen


def _listed_band(scorer: Scorer, name: str, labels: Any) -> Band:
    rows = scorer.numbering.rows(checks.identifiers("A label", labels))
    unknown = [scorer.numbering.ids[row] for row in rows[rows >= scorer.size]]
    if unknown:
        raise InputError(f"The band {name!r} lists unknown labels: {examples(unknown)}")
    members = np.zeros(scorer.size + 1, dtype=bool)
    members[rows] = True
    return Band(members)
