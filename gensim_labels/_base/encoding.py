"""Read a corpus once, into compact arrays that every epoch can walk."""

import hashlib
import logging
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any

import numpy as np

from gensim_labels._utils import checks
from gensim_labels._utils.ragged import Ragged, RaggedBuilder
from gensim_labels._utils.threads import progress_bar
from gensim_labels.corpus import Document, as_documents
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import Label, Taxonomy

logger = logging.getLogger(__name__)

# Gives the tokens of a document's title and of its text.
Tokenizer = Callable[[Document], tuple[Sequence[str], Sequence[str]]]


@dataclass
class CorpusReport:
    """What a model met in the last corpus that it read.

    Attributes
    ----------
    documents, without_labels, without_text : int
    unknown_labels : dict
        How often each label occurred that the taxonomy lacks or cannot tell from another.
    """

    documents: int = 0
    without_labels: int = 0
    without_text: int = 0
    unknown_labels: dict[str, int] = field(default_factory=dict)

    def _state(self) -> dict[str, Any]:
        return asdict(self)


def unknown_policy(value: Any) -> str:
    """Check the `unknown_labels` option."""
    return checks.choice("unknown_labels", value, ("warn", "error"))


def warn_unknown(uses: Mapping[str, int]) -> None:
    if uses:
        warn(
            f"Left out {sum(uses.values()):,} uses of {len(uses):,} labels that are unknown or "
            f"ambiguous in the taxonomy: {examples(dict(Counter(uses).most_common()))}. "
            'Pass unknown_labels="error" to refuse them.'
        )


class LabelResolver:
    """Turns labels as a corpus spells them into ids, and counts those that it cannot.

    Without a taxonomy, every label is its own id.
    """

    def __init__(self, taxonomy: Taxonomy | None, unknown_labels: str = "warn") -> None:
        self._taxonomy = taxonomy
        self._refuse = unknown_policy(unknown_labels) == "error"
        self._ids: dict[str, str | None] = {}
        self.unknown: Counter[str] = Counter()

    def resolve(self, document: Document, position: int) -> Sequence[str]:
        """Give the document's distinct known ids, in its order."""
        if self._taxonomy is None:
            return document.labels
        found: dict[str, None] = {}
        for spelled in document.labels:
            if spelled not in self._ids:
                self._ids[spelled] = self._look_up(self._taxonomy, spelled, document.id, position)
            if (id := self._ids[spelled]) is None:
                self.unknown[spelled] += 1
            else:
                found[id] = None
        return list(found)

    def warn(self) -> None:
        warn_unknown(self.unknown)

    def _look_up(self, taxonomy: Taxonomy, key: str, id: str | None, position: int) -> str | None:
        if label := taxonomy.get(key):
            return label.id
        if self._refuse:
            where = f"Item {position} of the corpus" + (f" (id {id!r})" if id else "")
            reason = taxonomy._why_not(key, taxonomy._matches(key))
            raise InputError(f"{where} has an unknown label. {reason}")
        return None


@dataclass
class EncodedCorpus:
    """Every document of a corpus, in order, the empty ones too.

    Attributes
    ----------
    taxonomy : Taxonomy
        The one given, with the labels that an open vocabulary gained.
    labels : Ragged
        Each document's rows in `taxonomy.index`.
    ids : list
        Each document's id or None. Empty when the text was not read.
    words : list of str
        The distinct tokens, in order of first use.
    tokens : Ragged
        Each document's title and text, as positions in `words`.
    title_lengths : ndarray of int32
        How many of a document's tokens are its title's.
    """

    taxonomy: Taxonomy
    labels: Ragged
    ids: list[str | None]
    words: list[str]
    tokens: Ragged
    title_lengths: np.ndarray
    report: CorpusReport

    def __len__(self) -> int:
        return len(self.labels)

    def digest(self) -> str:
        """Fingerprint the content, so that a checkpoint can tell its own corpus."""
        labels = [label._row() for label in self.taxonomy.index.labels]
        digest = hashlib.sha256(ascii([labels, self.words, self.ids]).encode())
        digest.update(self.title_lengths.data)
        for rows in (self.labels, self.tokens):
            digest.update(rows.offsets.data)
            digest.update(rows.values.data)
        return digest.hexdigest()


def _aliases(taxonomy: Taxonomy) -> dict[str, str]:
    """List the other spellings that must not start a label of their own in an open vocabulary."""
    names = {name: id for id, name in taxonomy.index.names.items()}
    spellings = names | {old: heir for old, heir in taxonomy.retired.items() if heir}
    return {key: id for key, id in spellings.items() if key not in taxonomy._labels}


def encode_corpus(
    corpus: Any,
    taxonomy: Taxonomy,
    *,
    open_vocabulary: bool = False,
    unknown_labels: str = "warn",
    tokenizer: Tokenizer | None = None,
    progress: bool | None = None,
) -> EncodedCorpus:
    """Read `corpus` in one pass. Large arrays go to temporary files.

    With `open_vocabulary` (the caller gave no taxonomy), a label that is not yet known is added
    as a flat one. Without a `tokenizer` the text is ignored, and items may be plain label lists.
    """
    documents = as_documents(corpus, "refuse" if tokenizer else "labels")
    resolver = LabelResolver(None if open_vocabulary else taxonomy, unknown_labels)
    aliases = _aliases(taxonomy) if open_vocabulary else {}
    label_numbers: dict[str, int] = defaultdict(count().__next__)
    word_numbers: dict[str, int] = defaultdict(count().__next__)
    labels, tokens, title_lengths, ids = RaggedBuilder(), RaggedBuilder(), array("i"), []
    total = len(corpus) if isinstance(corpus, Sequence) else None
    with progress_bar("reading", total, progress) as bar:
        for position, document in enumerate(documents):
            found = resolver.resolve(document, position)
            if aliases:
                found = list(dict.fromkeys(aliases.get(id, id) for id in found))
            labels.append(map(label_numbers.__getitem__, found))
            if tokenizer:
                title, text = tokenizer(document)
                tokens.append(map(word_numbers.__getitem__, [*title, *text]))
                title_lengths.append(len(title))
                ids.append(document.id)
            bar.update()
    resolver.warn()
    if fresh := [Label(id) for id in label_numbers if id not in taxonomy._labels]:
        taxonomy = Taxonomy([*taxonomy, *fresh], retired=taxonomy.retired)
    label_rows, token_rows = labels.finish(), tokens.finish()
    label_rows.renumber(taxonomy.index.rows(label_numbers))
    report = CorpusReport(
        documents=len(label_rows),
        without_labels=int((label_rows.lengths == 0).sum()),
        without_text=int((token_rows.lengths == 0).sum()),
        unknown_labels=dict(resolver.unknown.most_common()),
    )
    logger.info("read %i documents with %i distinct labels", len(label_rows), len(label_numbers))
    titles = np.array(title_lengths, dtype=np.int32)
    return EncodedCorpus(taxonomy, label_rows, ids, list(word_numbers), token_rows, titles, report)
