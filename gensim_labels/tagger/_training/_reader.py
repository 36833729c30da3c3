"""Read a training corpus once, into one value."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gensim_labels._base.encoding import CorpusReport, encode_corpus
from gensim_labels._base.resolving import LabelResolver
from gensim_labels._utils.caching import cached_property
from gensim_labels._utils.ragged import Ragged, Spool, offsets_of
from gensim_labels._utils.seeds import digest
from gensim_labels._utils.sparse import Sparse
from gensim_labels.corpus import Document
from gensim_labels.tagger._text._strings import StringTable
from gensim_labels.tagger._text._tokenizer import DocumentReader, Tokenizer, plain_text
from gensim_labels.taxonomy import LabelIndex, Taxonomy


class Reviewed(Document):
    """A document that a person has judged, perhaps only in part. It is always a correction.

    `undecided` maps the ids that nobody judged to their present scores. Training takes them for
    neither right nor wrong, and they keep those scores.
    """

    __slots__ = ("undecided",)
    undecided: Mapping[str, float]

    def __init__(self, document: Document, undecided: Mapping[str, float] | None = None) -> None:
        super().__init__(document.text, document.labels, id=document.id, title=document.title)
        object.__setattr__(self, "undecided", undecided or {})


class RawTexts:
    """The titles and texts of a corpus, on disk when they are many."""

    def __init__(self) -> None:
        self._bytes = Spool("B")
        self._ends = [0]

    def append(self, document: Document) -> None:
        for text in (document.title, plain_text(document)):
            self._bytes.extend(np.frombuffer(text.encode(errors="surrogatepass"), np.uint8))
            self._ends.append(len(self._bytes))

    def __getitem__(self, position: int) -> Document:
        """Return a document. No more can be appended after that."""
        return Document(self._string(2 * position + 1), title=self._string(2 * position))

    def _string(self, number: int) -> str:
        encoded = self._finished[self._ends[number] : self._ends[number + 1]]
        return encoded.tobytes().decode(errors="surrogatepass")

    @cached_property
    def _finished(self) -> np.ndarray:
        return self._bytes.finish()


@dataclass(frozen=True)
class TokenizedCorpus:
    """Every document of a corpus, in order, the empty ones too.

    Attributes
    ----------
    taxonomy : Taxonomy
        The model's, with the labels that an open vocabulary gained.
    tokens : Ragged
        Each document's title and text, as rows of `words`.
    labels : Ragged
        Each document's rows in `taxonomy.index`.
    undecided : Sparse (documents, labels)
        The scores of the labels that a reviewer left open.
    is_reviewed, has_unknown_label : (documents,) bool
    raw_texts : RawTexts or None
        Only where a source of evidence wants them.
    """

    taxonomy: Taxonomy
    report: CorpusReport
    ids: list[str | None]
    words: StringTable
    tokens: Ragged
    title_lengths: np.ndarray
    labels: Ragged
    undecided: Sparse
    is_reviewed: np.ndarray
    has_unknown_label: np.ndarray
    raw_texts: RawTexts | None

    def __len__(self) -> int:
        return len(self.ids)

    def digest(self) -> int:
        """Hash the content, so that a checkpoint can tell its own corpus."""
        labels = self.taxonomy.index.labels, self.labels.offsets, self.labels.values
        words = self.words.offsets, self.words.data
        texts = self.tokens.offsets, self.tokens.values, self.title_lengths
        return digest(self.ids, *labels, *words, *texts)


def read_documents(
    documents: Iterable[Document],
    resolver: LabelResolver,
    tokenizer: Tokenizer,
    *,
    keep_raw_texts: bool,
    progress: bool | None,
) -> TokenizedCorpus:
    """Read `documents` in one pass. Large arrays go to temporary files."""
    reader = DocumentReader(tokenizer)
    raw_texts = RawTexts() if keep_raw_texts else None
    ids: list[str | None] = []
    has_unknown_label: list[bool] = []
    undecided: dict[int, Mapping[str, float]] = {}  # by position

    def with_text_read() -> Iterator[Document]:
        for position, document in enumerate(documents):
            ids.append(document.id)
            reader.append(document)
            if raw_texts is not None:
                raw_texts.append(document)
            if isinstance(document, Reviewed):
                undecided[position] = document.undecided
            yield document  # `encode_corpus` must be the first to look its labels up
            has_unknown_label.append(None in map(resolver.id_of, document.labels))

    labelled = encode_corpus(with_text_read(), resolver, progress=progress)
    tokens, title_lengths, words = reader.finish()
    labelled.report.without_text = int((tokens.lengths == 0).sum())
    return TokenizedCorpus(
        taxonomy=labelled.taxonomy,
        report=labelled.report,
        ids=ids,
        words=words,
        tokens=tokens,
        title_lengths=title_lengths,
        labels=labelled.labels,
        undecided=_score_matrix(undecided, len(ids), labelled.taxonomy.index),
        is_reviewed=np.isin(np.arange(len(ids)), list(undecided)),
        has_unknown_label=np.array(has_unknown_label, bool),
        raw_texts=raw_texts,
    )


def _score_matrix(
    by_position: Mapping[int, Mapping[str, float]], documents: int, index: LabelIndex
) -> Sparse:
    lengths = np.zeros(documents, np.int64)
    lengths[list(by_position)] = [len(scores) for scores in by_position.values()]
    labels = index.rows(id for scores in by_position.values() for id in scores)
    values = [score for scores in by_position.values() for score in scores.values()]
    return Sparse(offsets_of(lengths), labels, np.array(values, np.float32), len(index))
