"""Choose the labels of a picture, and find their top categories."""

from collections.abc import Iterable

from gensim_labels._utils import checks
from gensim_labels.taxonomy import Label, Taxonomy, _mesh

Labels = str | Iterable[str | Label]

# A category that holds more of the labels than this tells them apart too little.
_LARGEST_SHARE = 0.8


def label_ids(taxonomy: Taxonomy, labels: Labels) -> list[str]:
    """Look up one label or several, and keep each once."""
    listed = labels if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    return list(dict.fromkeys(taxonomy[label].id for label in listed))


def display_name(taxonomy: Taxonomy, id: str) -> str:
    return taxonomy.index.names[id]


def category_members(
    taxonomy: Taxonomy, ids: Iterable[str], categories: Labels | None = None
) -> dict[str, set[str]]:
    """Give those of `ids` in each category that has some, by its name, the largest first."""
    wanted = set(ids)
    if categories is None:
        found = _mesh_categories(taxonomy) or _top_branches(taxonomy, wanted)
        if sum(bool(members & wanted) for members in found.values()) == 1:
            found = _top_branches(taxonomy, wanted) or found
    else:
        keys = checks.identifiers("A category", categories)
        found = {_branch_name(taxonomy, key): taxonomy.branch(key) for key in keys}
    present = {name: members & wanted for name, members in found.items() if members & wanted}
    return dict(sorted(present.items(), key=lambda item: (-len(item[1]), item[0])))


def _branch_name(taxonomy: Taxonomy, key: str) -> str:
    label = taxonomy.get(key) or next((x for x in taxonomy if key in x.notations), None)
    return _mesh.CATEGORIES.get(key, key) if label is None else display_name(taxonomy, label.id)


def _mesh_categories(taxonomy: Taxonomy) -> dict[str, set[str]]:
    """Go by tree numbers: along parents, a label also inherits categories that it is not in."""
    found: dict[str, set[str]] = {}
    for label in taxonomy:
        for number in _mesh.tree_numbers(label):
            found.setdefault(_mesh.CATEGORIES[number[0]], set()).add(label.id)
    # Other codes look like tree numbers too (ICD-10's "C34.1"), but have no three-digit steps.
    is_mesh = any(len(code) > 6 for label in taxonomy for code in _mesh.tree_numbers(label))
    return found if is_mesh else {}


def _top_branches(taxonomy: Taxonomy, wanted: set[str]) -> dict[str, set[str]]:
    """Take the roots, and split any that holds nearly everything, as an ontology's "All" does."""

    def branches(tops: Iterable[str]) -> dict[str, set[str]]:
        below = {top: taxonomy.descendants(top) for top in tops}
        return {top: (ids | {top}) & wanted for top, ids in below.items() if ids}

    found = branches(taxonomy.roots)
    while found:
        largest = max(found, key=lambda top: len(found[top]))
        parts = branches(taxonomy.children(largest))
        if len(found[largest]) <= _LARGEST_SHARE * len(wanted) or not any(parts.values()):
            break
        del found[largest]
        found.update(parts)
    return {display_name(taxonomy, top): ids for top, ids in found.items() if ids}
