"""Compare two releases of a vocabulary."""

from dataclasses import dataclass, fields

import numpy as np

from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._taxonomy import Taxonomy


@dataclass(frozen=True, repr=False)
class TaxonomyChanges:
    """What a release changed, by label id. False when it changed nothing.

    Attributes
    ----------
    added, renamed, moved, retired : tuple of str
    reworded : tuple of str
        Labels whose description or synonyms changed.
    merged : dict
        From each label that is gone to the label that takes its place.
    """

    added: tuple[str, ...]
    renamed: tuple[str, ...]
    reworded: tuple[str, ...]
    moved: tuple[str, ...]
    merged: dict[str, str]
    retired: tuple[str, ...]

    def __bool__(self) -> bool:
        return any(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        counts = (f"{len(getattr(self, field.name)):,} {field.name}" for field in fields(self))
        return f"TaxonomyChanges<{', '.join(counts)}>"


def compare(old: Taxonomy, new: Taxonomy) -> TaxonomyChanges:
    before, after = old._labels, new._labels
    kept = [(before[id], after[id]) for id in old.index.ids if id in after]
    heirs = {id: _heir(before[id], old, new) for id in old.index.ids if id not in after}
    return TaxonomyChanges(
        added=tuple(id for id in new.index.ids if id not in before),
        renamed=tuple(a.id for a, b in kept if a.name != b.name),
        reworded=tuple(
            a.id
            for a, b in kept
            if a.description != b.description or set(a.synonyms) != set(b.synonyms)
        ),
        moved=tuple(a.id for a, b in kept if set(a.parents) != set(b.parents)),
        merged={id: heir for id, heir in heirs.items() if heir is not None},
        retired=tuple(id for id, heir in heirs.items() if heir is None),
    )


def _heir(label: Label, old: Taxonomy, new: Taxonomy) -> str | None:
    if label.id in new.retired:
        return new.retired[label.id]
    # MeSH lists no replacements: a merged heading becomes an entry term of its heir. A label
    # that already went by this name is a namesake, not an heir.
    namesakes = {*old._names.by_name(label.name), *old._names.by_synonym(label.name)}
    found = new._names.by_name(label.name) or new._names.by_synonym(label.name)
    return found[0] if len(found) == 1 and found[0] not in namesakes else None


def with_history(old: Taxonomy, new: Taxonomy, changes: TaxonomyChanges) -> Taxonomy:
    """Give `new`, in which the ids that `old` knew still lead to their heirs."""
    retired = {**old.retired, **dict.fromkeys(changes.retired), **changes.merged, **new.retired}
    return new if retired == new.retired else Taxonomy(new, retired=retired)


def row_mapping(old: Taxonomy, new: Taxonomy, changes: TaxonomyChanges) -> np.ndarray:
    """Give each old row's new row: its own, its heir's, or -1 for a retired label."""
    row = new.index.row
    return np.array([row.get(changes.merged.get(id, id), -1) for id in old.index.ids], np.int32)
