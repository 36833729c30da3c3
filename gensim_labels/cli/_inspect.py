"""Say what a vocabulary, a corpus, a review or a saved model holds, and what is wrong with it."""

import argparse
from array import array
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import gensim_labels
from gensim_labels._utils.terminal import printable
from gensim_labels.cli import _inputs, _inspect_model, _inspect_review, _options
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, examples
from gensim_labels.taxonomy import Taxonomy

_CORPUS_ROLES = {"text", "title", "labels", "abstract", "year"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="or the parts of one; or globs")
    parser.add_argument("--kind", choices=["vocabulary", "corpus"], help="detected unless given")
    group = _options.add_file_options(parser, "file", "--")
    _options.add_languages(group, "--language", "which names to read")
    group.add_argument("--hierarchy", choices=["codes"], help="parents by code prefix")
    group.add_argument("--years", type=_options.parse_years, metavar="FIRST-LAST", help="keep to")
    group.add_argument(
        "--thesaurus", metavar="CODE", help="of MARC's subjects, such as mesh or all"
    )
    _options.add_taxonomy(parser, "list the corpus's labels that this vocabulary lacks")
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels._storage.file import is_model_file

    if all(map(is_model_file, args.files)):
        lines = [line for path in args.files for line in _inspect_model.lines(args, path)]
    else:
        lines = _about_files(args)
    print(printable("\n".join(lines)))


def _about_files(args: argparse.Namespace) -> list[str]:
    from gensim_labels.readers import FILE_FORMATS, file_formats, reporting_columns

    formats = file_formats(args.files, **_options.given(args, _options.FILE_OPTIONS))
    kind = args.kind or _implied_kind(args)
    if kind is None and _inspect_review.are_reviews(formats):
        return _inspect_review.lines(list(formats))
    if kind is None and not set(formats.values()).isdisjoint(FILE_FORMATS):
        kind = "corpus"
    columns: list[str] = []
    with reporting_columns(columns.append):
        found, facts = _read(args, kind)
    return [f"{_named_files(args, formats)}: {found}", *columns, *facts]


def _read(args: argparse.Namespace, kind: str | None) -> tuple[str, list[str]]:
    """Return what the files are, and the facts about them."""
    from gensim_labels.readers import WrongKind

    if kind == "vocabulary" and (args.taxonomy or args.years):
        raise InputError("--taxonomy and --years apply to a corpus, not to a vocabulary")
    if kind != "corpus":
        try:
            options = _options.given(args, [*_options.FILE_OPTIONS, "language", "hierarchy"])
            taxonomy = gensim_labels.read_taxonomy(args.files, **options)
        except WrongKind:
            if kind == "vocabulary":
                raise
        else:
            return "a vocabulary", [repr(taxonomy.report)]
    options = _options.given(args, [*_options.FILE_OPTIONS, "years", "thesaurus"])
    corpus = gensim_labels.read_corpus(args.files, **options)
    known = _inputs.taxonomy(args)
    tally = _Tally(corpus if known is None else corpus.for_taxonomy(known))
    return "a corpus", tally.lines() + ([] if known is None else _against(known, tally.uses))


def _implied_kind(args: argparse.Namespace) -> str | None:
    if args.taxonomy or args.years or args.thesaurus or _CORPUS_ROLES & set(args.columns or ()):
        return "corpus"
    return "vocabulary" if args.language or args.hierarchy else None


def _named_files(args: argparse.Namespace, formats: dict[str, str]) -> str:
    distinct = dict.fromkeys(formats.values())
    names = ", ".join("delimited text" if name == "csv" else name for name in distinct)
    files = args.files[0] if len(formats) == 1 else f"{len(formats):,} files"
    return f"{files} ({names})"


class _Noted:
    """A count of documents, with the first few as examples."""

    def __init__(self) -> None:
        self._count = 0
        self._first: list[str] = []

    def add(self, name: str) -> None:
        self._count += 1
        if self._count <= 4:  # one more than is shown, which brings the ellipsis
            self._first.append(name)

    def __str__(self) -> str:
        return _counted(self._first, self._count)


class _Tally:
    """What one pass over a corpus shows."""

    def __init__(self, corpus: Iterable[Document]) -> None:
        self.uses: Counter[str] = Counter()
        self._documents, self._most_labels = 0, 0
        self._years: Counter[int] = Counter()
        self._empty, self._unlabelled = _Noted(), _Noted()
        self._texts, self._ids = array("q"), array("q")
        self._first: Document | None = None
        for document in corpus:
            self._add(document)

    def _add(self, document: Document) -> None:
        self._documents += 1
        self._first = self._first or document
        self._most_labels = max(self._most_labels, len(document.labels))
        self.uses.update(document.labels)
        name = document.id or f"number {self._documents}"
        if not document.labels:
            self._unlabelled.add(name)
        if document.full_text:
            self._texts.append(hash(document.full_text))
        else:
            self._empty.add(name)
        if document.id is not None:
            self._ids.append(hash(document.id))
        if document.year is not None:
            self._years[document.year] += 1

    def lines(self) -> list[str]:
        total, years = self.uses.total(), self._years
        commonest = [label for label, _ in self.uses.most_common(4)]
        span = "none"
        if years:
            span = f"{min(years)} to {max(years)} ({self._documents - years.total():,} without)"
        lines = [
            f"documents: {self._documents:,}",
            f"labels: {_counted(commonest, len(self.uses))}",
            f"assignments: {total:,} ({total / max(1, self._documents):.1f} a document, "
            f"at most {self._most_labels:,})",
            f"labels used once: {_counted([x for x, uses in self.uses.items() if uses == 1])}",
            f"years: {span}",
            f"without labels: {self._unlabelled}",
            f"empty texts: {self._empty}",
            f"duplicate texts: {_repeats(self._texts):,}",
            f"repeated ids: {_repeats(self._ids):,}",
        ]
        first = self._first
        if first is not None:
            text = first.full_text
            if len(text) > 70:
                text = f"{text[:70]}…"
            lines.append(
                f"first document: id {first.id!r}, {text!r}, [{examples(first.labels, 3)}]"
            )
        return lines


def _against(taxonomy: Taxonomy, uses: Counter[str]) -> list[str]:
    found = {label: taxonomy.get(label) for label, _ in uses.most_common()}
    unknown = [label for label, match in found.items() if match is None]
    merged = [label for label, match in found.items() if match and label in taxonomy.retired]
    used = {match.id for match in found.values() if match}
    return [
        f"unknown labels: {_counted(unknown)}",
        f"uses of unknown labels: {sum(uses[label] for label in unknown):,}",
        f"retired labels with a replacement: {_counted(merged)}",
        f"labels of the vocabulary without a document: {len(taxonomy) - len(used):,}",
    ]


def _counted(items: Collection[str], count: int | None = None) -> str:
    return f"{count or len(items):,} ({examples(items, 3)})" if items else "0"


def _repeats(hashes: Any) -> int:
    import numpy as np

    return len(hashes) - len(np.unique(hashes))
