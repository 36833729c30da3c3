"""Teach a saved model more: the decisions of a review, or any labelled documents."""

import argparse
from typing import Any

from gensim_labels.cli import _options
from gensim_labels.cli._review_decisions import Decisions, ReviewReader, ReviewTable, find_reviews
from gensim_labels.corpus import Document
from gensim_labels.errors import warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="any saved model")
    _options.add_corpus(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="may be the model")
    parser.add_argument("--epochs", type=int, metavar="N", help="default: as in training")
    _options.add_unlabelled(parser, "as in training")
    _options.add_taxonomy(parser)
    _options.add_workers(parser)
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    reviews, args.corpus = find_reviews(args.corpus)
    corpus = _options.corpus(args) if args.corpus else None
    inputs = [*(review.path for review in reviews), *args.corpus, *_options.taxonomy_files(args)]
    _options.check_output(args.output, inputs)
    model = _options.load_to_change(args)
    if args.unlabelled:
        _options.require_tagger(model, "takes --unlabelled")
    _options.move_to_release(model, args)
    # A fault in a review shows before any training.
    reviewed = [one for table in reviews for one in _decided(table, model, args)]
    if corpus is not None:
        model.train(corpus, **_options.given(args, ["epochs", "unlabelled"]))
        _options.note(args, f"Learned from {model.corpus_report.documents:,} documents")
    if reviewed:
        _learn_decisions(model, reviewed, _options.given(args, ["epochs"]))
    model.save(args.output)
    _options.note(args, f"Saved {model!r} to {args.output}")


def _decided(table: ReviewTable, model: Any, args: argparse.Namespace) -> list[Any]:
    from gensim_labels._base.model import label_resolver

    found = ReviewReader(table, model.taxonomy, label_resolver(model).open_vocabulary).read()
    if not found:
        warn(f"{table.path} has no decisions, so it teaches nothing")
        return []
    accepted = sum(len(decisions.accepted) for _, decisions in found)
    rejected = sum(len(decisions.rejected) for _, decisions in found)
    _options.note(
        args, f"{table.path}: {accepted:,} yes and {rejected:,} no, on {len(found):,} documents"
    )
    return found


def _learn_decisions(
    model: Any, reviewed: list[tuple[Document, Decisions]], options: dict[str, Any]
) -> None:
    from gensim_labels.tagger import Reviewed, Tagger

    if not isinstance(model, Tagger):
        model.train([document for document, _ in reviewed], **options)
        return
    documents = []
    for document, decisions in reviewed:
        left = decisions.undecided.keys() - decisions.accepted.keys() - decisions.rejected.keys()
        scores = model.predict_one(document, labels=left, topn=None) if left else []
        documents.append(Reviewed(document, dict(scores)))
    model.train(documents, unlabelled="negative", **options)
