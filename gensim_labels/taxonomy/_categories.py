"""A taxonomy's top categories, by which labels are coloured and their purity is measured."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import _mesh
from gensim_labels.taxonomy._taxonomy import Taxonomy

# A category that holds more of the labels than this tells them apart too little.
_LARGEST_SHARE = 0.5
# A small one is split only if it holds nearly all, since its parts would be single labels.
_SMALL_CATEGORY, _LARGEST_SHARE_IF_SMALL = 50, 0.8
_MAX_SPLIT_DEPTH = 20  # each split walks the branch again

IdsByCategory = dict[str, set[str]]


def top_categories(
    taxonomy: Taxonomy,
    among: Iterable[str] | None = None,
    branches: Any = None,
) -> IdsByCategory:
    """Return the ids in each named category, the largest first. A label may be in several.

    They are MeSH's top categories, or else the roots that have children, with any that holds over
    half of the labels replaced by its children (four fifths, for one of up to 50 labels).

    Parameters
    ----------
    among : iterable of ids, optional
        Divide only these labels.
    branches : list of str or dict, optional
        Take these branches as the categories (see `Taxonomy.branch`), or these clusters (see
        `cluster_members`).
    """
    wanted = set(taxonomy.index.ids if among is None else among)
    if hasattr(branches, "items"):
        found = {
            name: {taxonomy[label].id for label in labels} & wanted
            for name, labels in cluster_members(branches).items()
        }
    elif branches is not None:
        keys = checks.identifiers("A category", branches)
        found = {_branch_name(taxonomy, key): taxonomy.branch(key) & wanted for key in keys}
    else:
        found = _mesh_categories(taxonomy, wanted)
        if len(found) < 2:
            found = _top_branches(taxonomy, wanted) or found
    names = sorted(found, key=lambda name: (-len(found[name]), name))
    return {name: found[name] for name in names if found[name]}


def cluster_members(clusters: Any) -> dict[str, list[Any]]:
    """Return each cluster's labels, given `{cluster: [labels]}` or `{label: cluster}`.

    A pandas Series serves as a dict. A label whose cluster is None or NaN is in none.
    """
    pairs = list(clusters.items())
    is_list = [isinstance(value, Iterable) and not isinstance(value, str) for _, value in pairs]
    if all(is_list):
        return {str(cluster): list(labels) for cluster, labels in pairs}
    if any(is_list):
        raise InputError(
            "A dict of categories must map each label to its cluster, or each cluster to a list "
            "of labels, and not mix the two"
        )
    members = defaultdict(list)
    for label, cluster in pairs:
        if not checks.is_missing(cluster):
            members[str(cluster)].append(label)
    return dict(members)


def _branch_name(taxonomy: Taxonomy, key: str) -> str:
    label = taxonomy.get(key)
    return _mesh.CATEGORIES.get(key, key) if label is None else taxonomy.index.names[label.id]


def _mesh_categories(taxonomy: Taxonomy, wanted: set[str]) -> IdsByCategory:
    """Group labels by their MeSH tree numbers, or return nothing for another vocabulary.

    Following parents instead would also put a label in categories that it is not in.
    """
    numbers = [(label.id, number) for label in taxonomy for number in _mesh.tree_numbers(label)]
    steps = [step for _, number in numbers for step in number.split(".")[1:]]
    if steps:  # ICD-10's "C34.1" looks like a tree number too, but MeSH's steps have three digits
        is_mesh = any(len(step) == 3 for step in steps)
    else:
        numbered = {id for id, _ in numbers}
        is_mesh = 2 * len(numbered) > len(taxonomy)
    if not is_mesh:
        return {}
    found = defaultdict(set)
    for id, number in numbers:
        if id in wanted:
            found[_mesh.CATEGORIES[number[0]]].add(id)
    return dict(found)


def _top_branches(taxonomy: Taxonomy, wanted: set[str]) -> IdsByCategory:
    index = taxonomy.index
    wanted_rows = set(index.rows(wanted).tolist())
    has_children = index.children.lengths > 0

    def branches(tops: np.ndarray) -> dict[int, set[int]]:
        below = {top: index.below([top]) | {top} for top in tops[has_children[tops]].tolist()}
        return {top: rows & wanted_rows for top, rows in below.items() if rows & wanted_rows}

    pending = branches(np.flatnonzero(index.parents.lengths == 0))
    found = {}
    while pending:
        top, members = pending.popitem()
        limit = _LARGEST_SHARE if len(members) > _SMALL_CATEGORY else _LARGEST_SHARE_IF_SMALL
        too_large = len(members) > limit * len(wanted) and index.depths[top] < _MAX_SPLIT_DEPTH
        parts = branches(index.direct_children[top]) if too_large else {}
        if parts:
            pending.update(parts)
        else:
            found[index.names[index.ids[top]]] = {index.ids[row] for row in members}
    return found
