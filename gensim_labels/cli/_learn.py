"""Teach a saved model more: the decisions of a review, or any labelled documents."""

import argparse
from typing import Any

from gensim_labels.cli import _inputs, _languages, _models, _options, _outputs
from gensim_labels.cli._messages import note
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

    reviews, args.corpus = _inputs.split_off_reviews(args.corpus)
    corpus = _inputs.corpus(args) if args.corpus else None
    inputs = [*reviews, *_inputs.paths(args, corpus)]
    with _models.changing(args, inputs) as model:
        if args.unlabelled:
            _models.require_tagger(model, "takes --unlabelled")
        _models.move_to_release(model, args, to_keep=True, corpus=corpus)
        language = getattr(model, "language", None)
        # A fault in a review shows before any training.
        decisions = _decisions(reviews, model, args)
        if corpus is not None:
            model.train(corpus, **_options.given(args, ["epochs", "unlabelled"]))
            note(args, f"Learned from {model.corpus_report.documents:,} documents")
        learn_decisions(model, decisions, **_options.given(args, ["epochs"]))
        _languages.report_change(args, language, model)


def _decisions(paths: list[str], model: Any, args: argparse.Namespace) -> list[Any]:
    from gensim_labels.review import holds_decisions, read_review

    decisions = read_review(paths, model)
    for path in paths:
        if not holds_decisions(path):
            warn(f"{path} has no decisions, so it teaches nothing")
    if decisions:
        note(args, _inputs.about_decisions(paths, decisions))
    return decisions
