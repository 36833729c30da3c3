"""Fit a Tagger's scores and thresholds to labelled documents like those to come."""

import argparse

from gensim_labels.cli import _options, _quality


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger")
    _options.add_corpus(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="may be the model")
    _options.add_unlabelled(parser, "as in training")
    _options.add_workers(parser)
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    corpus = _options.corpus(args)
    _options.check_output(args.output, corpus.paths)
    model = _options.require_tagger(_options.load(args), "can be calibrated")
    _options.configure(model, args)
    model.calibrate(corpus, **_options.given(args, ["unlabelled"]))
    model.save(args.output)
    _options.note(args, f"Saved {model!r} to {args.output}", *_quality.lines(model))
