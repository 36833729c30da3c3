"""Teach a saved model more: the decisions of a review, or any labelled documents."""

import argparse
from typing import Any

from gensim_labels.cli import _options, _outputs
from gensim_labels.errors import warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="any saved model")
    _options.add_corpus(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="may be the model")
    parser.add_argument("--epochs", type=int, metavar="N", help="default: as in training")
    _options.add_unlabelled(parser, "as in training")
    _options.add_taxonomy(parser)
    _options.add_workers(parser)
    _outputs.add_force(parser)
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels.review import learn_decisions

    reviews, args.corpus = _options.split_off_reviews(args.corpus)
    corpus = _options.corpus(args) if args.corpus else None
    inputs = [*reviews, *args.corpus, *_options.taxonomy_files(args)]
    with _outputs.changing_model(args, inputs) as model:
        if args.unlabelled:
            _options.require_tagger(model, "takes --unlabelled")
        _options.move_to_release(model, args, to_keep=True)
        # A fault in a review shows before any training.
        decisions = [one for path in reviews for one in _decisions(path, model, args)]
        if corpus is not None:
            model.train(corpus, **_options.given(args, ["epochs", "unlabelled"]))
            _options.note(args, f"Learned from {model.corpus_report.documents:,} documents")
        learn_decisions(model, decisions, **_options.given(args, ["epochs"]))


def _decisions(path: str, model: Any, args: argparse.Namespace) -> list[Any]:
    from gensim_labels.review import read_review

    found = read_review(path, model)
    if not found:
        warn(f"{path} has no decisions, so it teaches nothing")
        return []
    accepted = sum(len(decisions.accepted) for decisions in found)
    rejected = sum(len(decisions.rejected) for decisions in found)
    _options.note(
        args, f"{path}: {accepted:,} yes and {rejected:,} no, on {len(found):,} documents"
    )
    return found
