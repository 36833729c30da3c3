"""Groups of labels that are measured apart."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.errors import InputError, examples
from gensim_labels.evaluation._sources import Source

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
    """`members` (size + 1,) marks the source's rows. Its last item is for all rows beyond them."""

    members: np.ndarray

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return self.members.take(rows, mode="clip")


def named_band(source: Source, name: str, rare: int = 10) -> Band:
    rule = _RULES[checks.choice("A band", name, list(_RULES))]
    if source.counts is None and name != "all":
        raise InputError(f"The band {name!r} needs the training labels: Scores(…, train=corpus)")
    counts = np.zeros(source.size) if source.counts is None else source.counts
    return Band(rule(np.append(counts, 0), rare))


def choose_bands(source: Source, bands: Bands, rare: int) -> dict[str, Band]:
    rare = checks.integer("rare", rare)
    if isinstance(bands, Mapping):
        chosen = {name: _listed_band(source, name, labels) for name, labels in bands.items()}
    else:
        if bands is None:
            bands = "all" if source.counts is None else ("all", "frequent", "rare", "new")
        chosen = {x: named_band(source, x, rare) for x in checks.identifiers("A band", bands)}
    if not chosen:
        raise InputError("bands is empty")
    return chosen


def _listed_band(source: Source, name: str, labels: Any) -> Band:
    rows = source.numbering.rows(checks.identifiers("A label", labels))
    if unknown := [source.numbering.ids[row] for row in rows[rows >= source.size]]:
        raise InputError(f"The band {name!r} lists unknown labels: {examples(unknown)}")
    members = np.zeros(source.size + 1, dtype=bool)
    members[rows] = True
    return Band(members)
