"""Files for TensorBoard's embedding projector."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from gensim_labels._utils.files import PathLike, as_path, replacing
from gensim_labels._utils.spreadsheet import safe_cell
from gensim_labels.errors import InputError
from gensim_labels.plots._labels import CategoriesLike, LabelsLike, vectors_to_plot
from gensim_labels.taxonomy import Taxonomy

_FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")
_CONFIG = """\
embeddings {
  tensor_name: "labels"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def export_projector(
    model: Any,
    folder: PathLike,
    *,
    labels: LabelsLike | None = None,
    taxonomy: Taxonomy | None = None,
    categories: CategoriesLike = None,
) -> Path:
    """Write the label vectors for `tensorboard --logdir FOLDER`, or for its projector's "Load".

    Parameters
    ----------
    model : Label2Vec, AiTextML, Tagger or KeyedVectors
        The vectors to write.
    folder : str or Path
        Made if need be. It gets vectors.tsv, projector_config.pbtxt, and metadata.tsv with the
        columns name, id, category and uses (training documents).
    labels : list of str, optional
        By default all, most used first, since the projector keeps only the first 100,000.
    taxonomy, categories : optional
        As in `label_map`.

    Returns
    -------
    Path
        The folder.

    Examples
    --------
    >>> import tempfile
    >>> from gensim_labels import Label2Vec
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     written = export_projector(Label2Vec([["tea", "cup"]]), folder)
    ...     sorted(path.name for path in written.iterdir())
    ['metadata.tsv', 'projector_config.pbtxt', 'vectors.tsv']
    """
    plotted = vectors_to_plot(model, taxonomy)
    if labels is None:
        rows = plotted.commonest(plotted.rows_within(None), topn=None)
    else:
        rows = plotted.rows(labels)
    if not rows:
        raise InputError("There are no labels to export")
    category: dict[int, str] = {}
    for name, members in plotted.categories(rows, categories).items():
        for row in members:
            category[row] = "(several)" if row in category else name
    lines = ["name\tid\tcategory\tuses\n"]
    for row in rows:
        uses = "(unknown)" if plotted.counts is None else str(plotted.counts[row])
        cells = (plotted.name(row), plotted.id(row), category.get(row, "(none)"), uses)
        # The projector knows no quoting, so a tab or a line break in a name would shift the rows.
        lines.append("\t".join(safe_cell(" ".join(cell.split())) for cell in cells) + "\n")

    target = as_path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        tensor, metadata, config = (stack.enter_context(replacing(target / x)) for x in _FILES)
        np.savetxt(tensor, plotted.vectors[rows], fmt="%.7g", delimiter="\t")
        metadata.write_text("".join(lines), encoding="utf-8", newline="\n")
        config.write_text(_CONFIG, encoding="utf-8")
    return target
