"""Labels and their hierarchy."""

from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._taxonomy import Taxonomy, as_taxonomy

__all__ = ["Label", "Taxonomy", "as_taxonomy"]
