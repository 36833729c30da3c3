"""Pictures of label vectors, hierarchies and quality. Needs the `plot` extra.

Each function draws on `ax=`, or else on a new figure, and returns the axes. `explorer` makes a
web page instead.
"""

from gensim_labels.errors import require as _require

_require("matplotlib", "plot")

from gensim_labels.plots._curves import (  # noqa: E402
    calibration,
    precision_coverage,
    rank_by_frequency,
    training_curves,
)
from gensim_labels.plots._explorer import Explorer, explorer  # noqa: E402
from gensim_labels.plots._family import label_family  # noqa: E402
from gensim_labels.plots._hierarchy import hierarchy  # noqa: E402
from gensim_labels.plots._maps import label_map, label_pca  # noqa: E402
from gensim_labels.plots._projector import export_projector  # noqa: E402

__all__ = [
    "Explorer",
    "calibration",
    "explorer",
    "export_projector",
    "hierarchy",
    "label_family",
    "label_map",
    "label_pca",
    "precision_coverage",
    "rank_by_frequency",
    "training_curves",
]
