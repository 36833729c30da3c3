"""Find labels by what people call them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.unicode import normalized
from gensim_labels.taxonomy._label_list import LabelList

_LEAST_SIMILARITY = 70  # of a suggestion, in percent
_MAX_SUGGESTIONS = 5


def loose(name: str) -> str:
    """Normalise a name, so that case, spacing and the composition of accents do not count."""
    return " ".join(normalized("NFKC", name).casefold().split())


def _each_loose(names: list[str]) -> list[str]:
    """Apply `loose` to all names. As one text they go several times faster."""
    keys = normalized("NFKC", "\n".join(names)).casefold().split("\n")
    spaced = " ".join(["", *keys, ""])
    is_tidy = len(keys) == len(names) and spaced.isprintable() and "  " not in spaced
    return keys if is_tidy else list(map(loose, names))


def display_names(ids: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Return each id's name, as `Name (id)` where several labels share it."""
    keys = dict(zip(ids, names, strict=True))
    while True:  # `Name (id)` may be another label's name in turn
        shared = {key for key, uses in Counter(keys.values()).items() if uses > 1}
        if not shared:
            return keys
        keys = {id: f"{key} ({id})" if key in shared else key for id, key in keys.items()}


class _Table:
    """From keys to rows. It sorts the keys' hashes: a dict of lists takes ten times as long."""

    def __init__(self, keys: list[str], rows: np.ndarray) -> None:
        self.keys, self._rows = keys, rows
        hashes = np.fromiter(map(hash, keys), np.int64, len(keys))
        self._order = np.argsort(hashes)
        self._hashes = hashes[self._order]

    @classmethod
    def of_groups(cls, groups: Sequence[Iterable[str]], *, exact: bool = False) -> "_Table":
        """Index several keys for each row."""
        keys = list(chain.from_iterable(groups))
        lengths = np.fromiter(map(len, groups if keys else ()), np.int64)  # type: ignore[arg-type]
        rows = np.repeat(np.arange(len(lengths)), lengths)
        return cls(keys if exact else _each_loose(keys), rows)

    def __getitem__(self, key: str) -> list[int]:
        start = int(self._hashes.searchsorted(hash(key)))
        end = int(self._hashes.searchsorted(hash(key), side="right"))
        places = self._order[start:end].tolist()
        return sorted({int(self._rows[place]) for place in places if self.keys[place] == key})


class NameTables:
    """Look-ups from names, synonyms and notations to rows, each built when first needed."""

    def __init__(self, ids: list[str], labels: LabelList) -> None:
        self._ids = ids
        self._labels = labels

    def by_name(self, name: str) -> list[int]:
        """Find a name, or `Name (id)` for one that is shared. An exact spelling wins."""
        key = loose(name)
        found = {row: self._names[row] for row in self._by_name[key]}
        brackets = re.finditer(r" \(", key) if key.endswith(")") else ()
        for bracket in brackets:
            for row in self._by_name[key[: bracket.start()]]:
                shown = self._display_name(row)
                if loose(shown) == key:
                    found[row] = shown
        exact = [row for row, spelled in found.items() if spelled == name]
        return exact or list(found)

    def by_synonym(self, name: str) -> list[int]:
        """Find a name in another language, or else a synonym."""
        return self._by_translation[loose(name)] or self._by_synonym[loose(name)]

    def by_notation(self, code: str) -> list[int]:
        return self._by_notation[code]

    def suggestions(self, name: str) -> list[str]:
        """Return the names and ids that a failed look-up may have meant."""
        wanted, names = loose(name)[:200], self._by_name.keys
        close = [(score, self._display_name(row)) for score, row in _closest(wanted, names)]
        close += [(score, self._ids[row]) for score, row in _closest(wanted, self._lower_ids)]
        best = [text for _, text in sorted(close, key=lambda pair: -pair[0])]
        containing = [row for row, key in enumerate(names) if wanted in key] if wanted else []
        shortest = sorted(containing, key=lambda row: len(names[row]))[:_MAX_SUGGESTIONS]
        suggestions = dict.fromkeys([*best, *map(self._display_name, shortest)])
        return list(suggestions)[:_MAX_SUGGESTIONS]

    def _display_name(self, row: int) -> str:
        name = self._names[row]
        namesakes = self._by_name[self._by_name.keys[row]]
        is_shared = sum(self._names[other] == name for other in namesakes) > 1
        return f"{name} ({self._ids[row]})" if is_shared else name

    @cached_property
    def _names(self) -> list[str]:
        return self._labels.column("name")

    @cached_property
    def _lower_ids(self) -> list[str]:
        return list(map(str.lower, self._ids))

    @cached_property
    def _by_name(self) -> _Table:
        return _Table(_each_loose(self._names), np.arange(len(self._names)))

    @cached_property
    def _by_translation(self) -> _Table:
        names = self._labels.column("names")
        return _Table.of_groups([x.values() if x else () for x in names] if any(names) else [])

    @cached_property
    def _by_synonym(self) -> _Table:
        return _Table.of_groups(self._labels.column("synonyms"))

    @cached_property
    def _by_notation(self) -> _Table:
        return _Table.of_groups(self._labels.column("notations"), exact=True)


def _closest(wanted: str, options: list[str]) -> list[tuple[float, int]]:
    """Return the similarity and position of the options with the fewest edits from `wanted`."""
    from rapidfuzz import fuzz, process

    found = process.extract(
        wanted, options, scorer=fuzz.ratio, limit=_MAX_SUGGESTIONS, score_cutoff=_LEAST_SIMILARITY
    )
    return [(score, position) for _, score, position in found]
