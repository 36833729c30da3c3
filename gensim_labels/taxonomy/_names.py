"""Find labels by what people call them."""

import difflib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from gensim_labels._utils.caching import cached_property
from gensim_labels.taxonomy._label import Label


def loose(name: str) -> str:
    """Ignore case, spacing and how accents are composed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Names:
    """Tables from names and synonyms to ids, each built when first needed."""

    def __init__(self, labels: Collection[Label]) -> None:
        self._labels = labels

    @cached_property
    def keys(self) -> dict[str, str]:
        """Each id's name, as `Name (id)` where several labels share it."""
        keys = {label.id: label.name for label in self._labels}
        while shared := {key for key, uses in Counter(keys.values()).items() if uses > 1}:
            keys = {id: f"{key} ({id})" if key in shared else key for id, key in keys.items()}
        return keys

    def by_name(self, name: str) -> list[str]:
        return self._exact.get(name) or self._loose.get(loose(name), [])

    def by_synonym(self, name: str) -> list[str]:
        return self._synonyms.get(loose(name), [])

    def by_notation(self, code: str) -> list[str]:
        return self._notations.get(code, [])

    def near(self, name: str, most: int = 5) -> list[str]:
        """Suggest what a failed look-up may have meant."""
        wanted = loose(name)[:200]
        options = {loose(id): id for id in self.keys}
        options.update({loose(key): key for key in self.keys.values()})
        close = difflib.get_close_matches(wanted, options, most, cutoff=0.7)
        containing = sorted((key for key in options if wanted and wanted in key), key=len)
        return [options[key] for key in dict.fromkeys(close + containing)][:most]

    @cached_property
    def _exact(self) -> dict[str, list[str]]:
        names = [(label.name, label.id) for label in self._labels]
        return _table([*names, *((key, id) for id, key in self.keys.items())])

    @cached_property
    def _loose(self) -> dict[str, list[str]]:
        return _table((loose(name), id) for name, ids in self._exact.items() for id in ids)

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        return _table((loose(name), x.id) for x in self._labels for name in x.synonyms)

    @cached_property
    def _notations(self) -> dict[str, list[str]]:
        return _table((code, x.id) for x in self._labels for code in x.notations)


def _table(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    table = defaultdict(list)
    for name, id in dict.fromkeys(pairs):
        table[name].append(id)
    return dict(table)
