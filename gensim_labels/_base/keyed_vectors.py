"""Hold a model's arrays in gensim's `KeyedVectors`, with what users attach to those."""

import re
from collections import ChainMap, OrderedDict
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_labels.taxonomy import Taxonomy

# A model sets and saves these attributes itself. Users add others with `set_vecattr`.
_MODEL_ATTRIBUTES = ("count", "code", "point")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,39}")  # as `str` spells one


def keyed_vectors(
    keys: Sequence[str], vectors: np.ndarray, counts: np.ndarray | None = None
) -> KeyedVectors:
    """Wrap `vectors` (keys, size), without a copy, in a new plain `KeyedVectors`."""
    wrapped = KeyedVectors(vectors.shape[1])
    refill(wrapped, keys, vectors, counts)
    return wrapped


def refill(
    target: KeyedVectors, keys: Sequence[str], vectors: np.ndarray, counts: np.ndarray | None = None
) -> None:
    """Replace the rows of `target`. A key that stays keeps its lock and the user's attributes.

    Only new objects are assigned to `target`, so a shallow copy of it keeps the old rows.
    """
    keys = list(keys)
    attributes, locks = _user_attributes(target), _locks(target)
    if keys != target.index_to_key:
        if attributes or len(locks) > 1:
            old_rows = np.fromiter(map(target.key_to_index.get, keys, repeat(-1)), np.int64)
            attributes = {name: _moved(values, old_rows, 0) for name, values in attributes.items()}
            locks = _moved(locks, old_rows, 1) if len(locks) > 1 else locks
        target.index_to_key = keys
        target.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
    target.vectors, target.vector_size = vectors, vectors.shape[1]
    target.vectors_lockf = locks
    target.expandos = attributes if counts is None else {"count": counts, **attributes}
    target.norms = None


def accept_integer_keys(target: KeyedVectors) -> None:
    """Make `target[2]` and `target.most_similar(2)` mean the key "2", where there is one.

    Ids are text, and gensim takes an integer that is not a key for a row number. Call this again
    after the keys or their order have changed.
    """
    rows = target.key_to_index
    if isinstance(rows, OrderedDict):  # it is done already
        return
    by_integer = {int(key): rows[key] for key in filter(_INTEGER.fullmatch, rows)}
    if by_integer:
        # gensim looks every key up with `get`, and writes a line of a word2vec file for each key
        # that the dict lists, so the integers belong in `get` alone. A class of ours could do
        # that too, but then saved vectors would not load without this package.
        target.key_to_index = OrderedDict(rows)
        vars(target.key_to_index)["get"] = ChainMap(target.key_to_index, by_integer).get


def restore_order(target: KeyedVectors, keys: list[str]) -> None:
    """Undo a user's sorting, such as `sort_by_descending_frequency`. Other keys are left alone."""
    if target.index_to_key is keys or target.index_to_key == keys:
        return
    if len(target) != len(keys) or target.key_to_index.keys() != set(keys):
        return
    rows = np.array([target.key_to_index[key] for key in keys], np.int64)
    attributes = {name: values[rows] for name, values in target.expandos.items()}
    refill(target, keys, target.vectors[rows])
    target.index_to_key, target.expandos = keys, attributes


def attachments(keyed: KeyedVectors) -> dict[str, Any]:
    """Return the locks and the user's attributes, as a state to save. It is empty without any."""
    attributes = {
        name: values if values.dtype.kind in "biuf" else values.tolist()
        for name, values in _user_attributes(keyed).items()
    }
    locks = _locks(keyed)
    is_plain = not attributes and np.array_equal(locks, [1])
    return {} if is_plain else {"locks": locks, "attributes": attributes}


def attach(target: KeyedVectors, saved: dict[str, Any]) -> None:
    """Set the locks and attributes that `attachments` returned."""
    target.vectors_lockf = np.array(saved["locks"])
    for name, values in saved["attributes"].items():
        is_array = isinstance(values, np.ndarray)
        target.expandos[name] = np.array(values) if is_array else np.fromiter(values, object)


def row_locks(keyed: KeyedVectors) -> np.ndarray:
    """Return `vectors_lockf` with a factor for each row. gensim repeats a shorter array."""
    return np.resize(np.asarray(keyed.vectors_lockf, np.float32), len(keyed.vectors))


def _user_attributes(keyed: KeyedVectors) -> dict[str, np.ndarray]:
    return {name: x for name, x in keyed.expandos.items() if name not in _MODEL_ATTRIBUTES}


def _locks(keyed: KeyedVectors) -> np.ndarray:
    """Return `vectors_lockf`: one factor for all keys, or one for each."""
    locks = np.asarray(getattr(keyed, "vectors_lockf", 1), np.float32).ravel()
    if len(keyed) and len(locks) not in (0, 1, len(keyed)):
        return row_locks(keyed)
    return locks


def _moved(values: np.ndarray, old_rows: np.ndarray, fill: int) -> np.ndarray:
    """Return `values[old_rows]`, with `fill` where a row is -1."""
    return np.append(values, np.full(1, fill, values.dtype))[old_rows]


def spaceless_keys(keys: Sequence[str]) -> list[str]:
    """Put `_` for each space, as word2vec files need, so that no two keys collide.

    Where "a b" and "a_b" both occur, the second becomes "a\\_b". Keys that collide with no other
    keep their underscores.
    """
    plain = [re.sub(r"\s", "_", key) for key in keys]
    result = list(plain)
    taken = set(plain)  # what an escaped key must avoid
    claimed = set()  # of keys that collide, the one with the fewest underscores stays plain
    for row in sorted(range(len(keys)), key=lambda row: (keys[row].count("_"), keys[row])):
        if plain[row] in claimed:
            result[row] = re.sub(r"\s", "_", keys[row].replace("_", "\\_"))
            while result[row] in taken:
                result[row] += "_"
            taken.add(result[row])
        claimed.add(plain[row])
    return result


def keys_of_labels(vectors: KeyedVectors, taxonomy: Taxonomy) -> dict[str, str]:
    """Return, by id, the key under which `vectors` holds each label that it has.

    Keys may be ids or names, also as `export_vectors` spells them. One label's id may be another's
    name, so the spelling that most keys have goes first.
    """
    ids = taxonomy.index.ids
    names = [taxonomy.index.names[id] for id in ids]
    unclaimed = set(vectors.key_to_index)
    spellings = [ids, names, spaceless_keys(ids), spaceless_keys(names)]
    found: dict[str, str] = {}
    for keys in sorted(spellings, key=lambda keys: -len(unclaimed.intersection(keys))):
        for id, key in zip(ids, keys, strict=True):
            if key in unclaimed and id not in found:
                found[id] = key
                unclaimed.remove(key)
    return found
