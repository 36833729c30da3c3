"""Labels and their hierarchy. The rest of the package uses only the names given here."""

from gensim_labels.taxonomy._categories import cluster_members, top_categories
from gensim_labels.taxonomy._changes import TaxonomyChanges, compare, row_mapping, with_history
from gensim_labels.taxonomy._cleaning import MAX_DEPTH
from gensim_labels.taxonomy._index import LabelIndex
from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._languages import language_code, language_name
from gensim_labels.taxonomy._names import loose
from gensim_labels.taxonomy._taxonomy import Taxonomy, as_taxonomy, branch_rows

__all__ = [
    "MAX_DEPTH",
    "Label",
    "LabelIndex",
    "Taxonomy",
    "TaxonomyChanges",
    "as_taxonomy",
    "branch_rows",
    "cluster_members",
    "compare",
    "language_code",
    "language_name",
    "loose",
    "row_mapping",
    "top_categories",
    "with_history",
]
