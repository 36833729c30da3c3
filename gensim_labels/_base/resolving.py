"""Turn labels, as a corpus spells them, into ids."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gensim_labels._utils import checks
from gensim_labels._utils.caching import cached_property
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import Label, Taxonomy

_DOCUMENTS_TO_JUDGE = 10  # fewer than this may well have a label each


def unknown_policy(value: Any) -> str:
    """Check the `unknown_labels` option."""
    return checks.choice("unknown_labels", value, ("warn", "error"))


def unlabelled_policy(value: Any) -> str:
    """Check the `unlabelled` option."""
    return checks.choice("unlabelled", value, ("skip", "negative"))


class LabelResolver:
    """Resolves the labels of one corpus, and counts those that it cannot.

    In an open vocabulary, as without a taxonomy, an unknown label is a new one, and its own id.
    """

    def __init__(
        self,
        taxonomy: Taxonomy | None,
        unknown_labels: str = "warn",
        *,
        open_vocabulary: bool = False,
    ) -> None:
        self.taxonomy = Taxonomy() if taxonomy is None else taxonomy
        self.unknown: Counter[str] = Counter()
        self.open_vocabulary = open_vocabulary or taxonomy is None
        self.unknown_labels = unknown_policy(unknown_labels)
        self._ids: dict[str, str | None] = {}
        self._tagged_documents = 0
        # Doc2Vec's users put a document's id first or last among its tags. These are the places
        # that have so far always held a label never seen before, as an id would be.
        self._id_places: tuple[int, ...] = (0, -1) if self.open_vocabulary else ()

    def id_of(self, key: str) -> str | None:
        """Return the id that `key` stands for, or None, without counting it."""
        if key not in self._ids:
            self._ids[key] = self._look_up(key)
        return self._ids[key]

    def resolve(self, document: Document, position: int) -> Sequence[str]:
        """Return the document's distinct known ids, in its order."""
        may_be_tagged = isinstance(document.text, tuple)  # a TaggedDocument brings tokens
        if self._id_places and document.labels and may_be_tagged:
            self._watch_for_ids(document)
        found: dict[str, None] = {}
        for key in document.labels:
            id = self.id_of(key)
            if id is not None:
                found[id] = None
            else:
                named = f" (id {document.id!r})" if document.id else ""
                self.note_unknown(key, f"Item {position} of the corpus{named}")
        return list(found)

    def note_unknown(self, key: str, where: str, uses: int = 1) -> None:
        """Count a key that has no id, or refuse it, as `unknown_labels` says."""
        if self.unknown_labels == "error":
            try:
                self.taxonomy[key]
            except KeyError as reason:
                raise InputError(f"{where} has an unknown label. {reason.args[0]}") from None
        self.unknown[key] += uses

    def taxonomy_with(self, ids: Iterable[str]) -> Taxonomy:
        """Return the taxonomy, with a flat label for each of these resolved ids that it lacks."""
        new = [Label(id) for id in ids if id not in self.taxonomy.index.row]
        if not new:
            return self.taxonomy
        # `edit` is quick for a few labels among many, and far slower for all of them.
        return self.taxonomy.edit(add=new) if len(self.taxonomy) else Taxonomy(new)

    def warn(self) -> None:
        warn_unknown(self.unknown)
        if self._id_places and self._tagged_documents >= _DOCUMENTS_TO_JUDGE:
            warn(
                f"Each of the {self._tagged_documents:,} documents has a tag of its own, and here "
                "every tag becomes a label. If these are document ids, as for Doc2Vec, pass "
                "Document(words, labels, id=…) instead of TaggedDocument(words, [id, *labels])."
            )

    def _watch_for_ids(self, document: Document) -> None:
        def is_new(key: str) -> bool:
            return key not in self._ids and key not in self.taxonomy.index.row

        self._tagged_documents += 1
        places = self._id_places if document.id is None else ()
        self._id_places = tuple(place for place in places if is_new(document.labels[place]))

    def _look_up(self, key: str) -> str | None:
        if self.open_vocabulary:
            return key if key in self.taxonomy.index.row else self._aliases.get(key, key)
        label = self.taxonomy.get(key)
        return None if label is None else label.id

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """Exact names and retired ids. A looser match would take a new "us" for the known "US"."""
        names = {name: id for id, name in self.taxonomy.index.names.items()}
        return names | {old: heir for old, heir in self.taxonomy.retired.items() if heir}


def warn_unknown(uses: Mapping[str, int]) -> None:
    if uses:
        warn(
            f"Left out {sum(uses.values()):,} uses of {len(uses):,} labels that are unknown or "
            f"ambiguous in the taxonomy: {examples(dict(Counter(uses).most_common()))}. "
            'Pass unknown_labels="error" to refuse them.'
        )
