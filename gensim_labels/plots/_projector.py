"""Files for TensorBoard's embedding projector."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from gensim_labels._base.model import label_count_array
from gensim_labels._base.queries import label_rows, label_vectors, snapshot_with_vectors
from gensim_labels._utils.dense import best_first
from gensim_labels._utils.files import PathLike, as_path, replacing
from gensim_labels._utils.spreadsheet import safe_cell
from gensim_labels.errors import InputError
from gensim_labels.plots._labels import Labels, display_name, label_ids
from gensim_labels.taxonomy import top_categories

_FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")
_CONFIG = """\
embeddings {
  tensor_name: "labels"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def export_projector(model: Any, folder: PathLike, *, labels: Labels | None = None) -> Path:
    """Write the label vectors for `tensorboard --logdir FOLDER`, or for its projector's "Load".

    Parameters
    ----------
    model : Label2Vec, AiTextML or Tagger
    folder : str or Path
        Made if need be. It gets vectors.tsv, projector_config.pbtxt, and metadata.tsv with the
        columns name, id, category and uses (training documents).
    labels : list of str, optional
        By default all, most used first, since the projector keeps only the first 100,000.

    Returns
    -------
    Path
        The folder.
    """
    model = snapshot_with_vectors(model)
    vectors, taxonomy, counts = label_vectors(model), model.taxonomy, label_count_array(model)
    if labels is None:
        rows = best_first(counts, None)
    else:
        rows = label_rows(taxonomy, label_ids(taxonomy, labels))
    if not len(rows):
        raise InputError("There are no labels to export")
    ids = [taxonomy.index.ids[row] for row in rows]
    categories: dict[str, str] = {}
    for name, members in top_categories(taxonomy, ids).items():
        categories.update({id: "(several)" if id in categories else name for id in members})
    lines = ["name\tid\tcategory\tuses\n"]
    for id, count in zip(ids, counts[rows], strict=True):
        cells = (display_name(taxonomy, id), id, categories.get(id, "(none)"), str(count))
        # The projector knows no quoting, so a tab or a line break in a name would shift the rows.
        lines.append("\t".join(safe_cell(" ".join(cell.split())) for cell in cells) + "\n")

    target = as_path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        tensor, metadata, config = (stack.enter_context(replacing(target / x)) for x in _FILES)
        np.savetxt(tensor, vectors[rows], fmt="%.7g", delimiter="\t")
        metadata.write_text("".join(lines), encoding="utf-8", newline="\n")
        config.write_text(_CONFIG, encoding="utf-8")
    return target
