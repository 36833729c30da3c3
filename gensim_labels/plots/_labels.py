"""Choose and name the labels of a picture."""

from collections.abc import Iterable

from gensim_labels._utils import checks
from gensim_labels.taxonomy import Label, Taxonomy

Labels = str | Iterable[str | Label]


def label_ids(taxonomy: Taxonomy, labels: Labels) -> list[str]:
    """Look up one label or several, and keep each once."""
    return list(dict.fromkeys(taxonomy[label].id for label in checks.one_or_many(labels)))


def display_name(taxonomy: Taxonomy, id: str) -> str:
    return taxonomy.index.names[id]
