"""The tables that the audits return, and the wording of their reasons."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from gensim_labels.errors import examples, warn
from gensim_labels.taxonomy import LabelIndex

FAULT_RATE = 0.02  # the prior of a fault, which turns a likelihood ratio into a score

Columns = dict[str, Any]


class Ids(tuple):
    """A tuple that is never copied, since pandas copies `attrs` deeply in every operation."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def findings(
    columns: Columns,
    scores: np.ndarray,
    reasons: Sequence[str],
    unjudged: Mapping[str, Iterable[Any]],
) -> pd.DataFrame:
    """Make a table with the surest rows first. `unjudged` has the ids left out, by reason."""
    table = pd.DataFrame(columns | {"score": np.asarray(scores, float), "reason": texts(reasons)})
    table = table.iloc[np.argsort(-scores, kind="stable")]
    table = table.reset_index(drop=True)
    left_out = {reason: Ids(ids) for reason, ids in unjudged.items()}
    table.attrs["unjudged"] = {reason: ids for reason, ids in left_out.items() if ids}
    return table


def warn_unjudged(table: pd.DataFrame, what: str) -> pd.DataFrame:
    """Warn if the table leaves anything unjudged, and return the table."""
    unjudged = table.attrs["unjudged"]
    if unjudged:
        parts = (f"{len(ids):,} {why} ({examples(ids, 3)})" for why, ids in unjudged.items())
        warn(f"Could not judge {what}: {'; '.join(parts)}. The result's attrs['unjudged'] has all.")
    return table


def texts(values: Iterable[str]) -> pd.Series:
    """Make a column that is text even when it is empty."""
    return pd.Series(list(values), dtype=str)


def label_columns(role: str, index: LabelIndex, rows: np.ndarray) -> Columns:
    """Return the columns of the ids and the names of these rows."""
    ids = ids_of(index, rows)
    return {role: texts(ids), f"{role}_name": texts(index.names[id] for id in ids)}


def ids_of(index: LabelIndex, rows: np.ndarray) -> list[str]:
    return [index.ids[row] for row in rows.tolist()]


def names_of(index: LabelIndex, rows: np.ndarray, conjunction: str = "and") -> str:
    return listed([index.names[id] for id in ids_of(index, rows)], conjunction)


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """Return "A, B and C". Names such as "Pain, Chronic" are quoted, to tell them apart."""
    shown = [f'"{item}"' if "," in item or " and " in item else item for item in items]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}"


def joined(*clauses: str) -> str:
    return "; ".join(filter(None, clauses))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def fault_probability(log_ratios: np.ndarray) -> np.ndarray:
    """Apply Bayes' rule to log likelihood ratios, with the prior `FAULT_RATE`."""
    return expit(log_ratios.astype(float) + logit(FAULT_RATE))
