"""Look after a vocabulary and a catalogue.

Each function returns a DataFrame with ids, names, a score and a reason, the surest rows first. Its
`attrs["unjudged"]` says what could not be judged, and why.
"""

from gensim_labels.audit._catalogue import CatalogueReport, catalogue
from gensim_labels.audit._drift import drift
from gensim_labels.audit._duplicates import near_duplicates
from gensim_labels.audit._misplaced import misplaced
from gensim_labels.audit._parents import suggest_parents

__all__ = [
    "CatalogueReport",
    "catalogue",
    "drift",
    "misplaced",
    "near_duplicates",
    "suggest_parents",
]
