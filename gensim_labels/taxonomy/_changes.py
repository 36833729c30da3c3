"""Compare two releases of a vocabulary."""

from dataclasses import dataclass, fields

import numpy as np

from gensim_labels.taxonomy._cleaning import follow_chains
from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._taxonomy import Taxonomy, derived


@dataclass(frozen=True, repr=False)
class TaxonomyChanges:
    """What a release changed, by label id. False when it changed nothing.

    Attributes
    ----------
    added, renamed, moved, retired : tuple of str
        The labels that are new, have another name, have other parents, or are gone without an heir.
    reworded : tuple of str
        Labels whose description, synonyms or names in other languages changed.
    merged : dict
        From each label that is gone to the label that takes its place.

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> changes = Label2Vec([["tea", "cup"]]).add_labels([Label("green tea", parents="tea")])
    >>> changes.added
    ('green tea',)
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
    """List what changed from one release of a vocabulary to another."""
    ids = _ids_that_may_differ(old, new)
    before, after = _labels_among(old, ids), _labels_among(new, ids)
    kept = [(label, after[id]) for id, label in before.items() if id in after]
    heirs = {id: _heir(label, old, new) for id, label in before.items() if id not in after}
    return TaxonomyChanges(
        added=tuple(id for id in after if id not in before),
        renamed=tuple(a.id for a, b in kept if a.name != b.name),
        reworded=tuple(a.id for a, b in kept if _wording(a) != _wording(b)),
        moved=tuple(a.id for a, b in kept if set(a.parents) != set(b.parents)),
        merged={id: heir for id, heir in heirs.items() if heir is not None},
        retired=tuple(id for id, heir in heirs.items() if heir is None),
    )


def _ids_that_may_differ(old: Taxonomy, new: Taxonomy) -> list[str]:
    if new._edit_log is not None:
        origin, edited = new._edit_log
        if origin() is old.index:
            return sorted(edited)
    return sorted(old.index.ids + [id for id in new.index.ids if id not in old.index.row])


def _labels_among(taxonomy: Taxonomy, ids: list[str]) -> dict[str, Label]:
    index = taxonomy.index
    return {id: index.labels[index.row[id]] for id in ids if id in index.row}


def _wording(label: Label) -> tuple[str, set[str], set[str]]:
    return label.description, set(label.synonyms), set(label.names.values()) - {label.name}


def _heir(label: Label, old: Taxonomy, new: Taxonomy) -> str | None:
    if label.id in new.retired:
        return new.retired[label.id]
    # MeSH lists no replacements: a merged heading becomes an entry term of its heir. A label
    # that already went by this name is a namesake, not an heir.
    before, after = old.index.name_tables, new.index.name_tables
    namesakes = {*before.by_name(label.name), *before.by_synonym(label.name)}
    found = after.by_name(label.name) or after.by_synonym(label.name)
    if len(found) != 1:
        return None
    heir = new.index.ids[found[0]]
    return None if old.index.row.get(heir) in namesakes else heir


def with_history(old: Taxonomy, new: Taxonomy, changes: TaxonomyChanges) -> Taxonomy:
    """Return `new`, extended so that the retired ids of `old` still lead to their heirs."""
    retired = {**old.retired, **dict.fromkeys(changes.retired), **changes.merged, **new.retired}
    inherits_languages = bool(old.languages) and not new.languages
    if retired == new.retired and not inherits_languages:
        return new
    graph = new._graph._replace(retired=follow_chains(retired, new.index.row))
    return derived(old if inherits_languages else new, graph)


def row_mapping(old: Taxonomy, new: Taxonomy, changes: TaxonomyChanges) -> np.ndarray:
    """Return each old label's new row: its own, its heir's, or -1 if it is retired."""
    stays, was_there = np.ones(len(old), bool), np.ones(len(new), bool)
    stays[old.index.rows([*changes.merged, *changes.retired])] = False
    was_there[new.index.rows(changes.added)] = False
    new_rows = np.full(len(old), -1, np.int32)
    new_rows[stays] = np.flatnonzero(was_there)  # both are in the order of the ids
    new_rows[old.index.rows(changes.merged)] = new.index.rows(changes.merged.values())
    return new_rows
