"""Fit a Tagger's scores and thresholds to labelled documents like those to come."""

import argparse

from gensim_labels.cli import _inputs, _models, _options, _outputs, _quality


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger")
    _options.add_corpus(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="may be the model")
    _options.add_unlabelled(parser, "as in training")
    _options.add_workers(parser)
    _outputs.add_force(parser)
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    corpus = _inputs.corpus(args)
    with _models.changing(args, corpus.paths) as model:
        _models.require_tagger(model, "can be calibrated")
        model.calibrate(corpus, **_options.given(args, ["unlabelled"]))
    _quality.report(args, model)
