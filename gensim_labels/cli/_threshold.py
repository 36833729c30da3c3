"""Give the threshold for a wanted precision or recall, or for the best F1."""

import argparse

from gensim_labels.cli import _models, _options, _quality
from gensim_labels.cli._messages import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger")
    _options.add_targets(parser, parser.add_mutually_exclusive_group())
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    model = _models.require_tagger(_models.load(args, mmap="r"), "offers thresholds")
    threshold = model.threshold_for(**_options.targets(args))
    print(repr(threshold))  # in full, since rounding could let a wrong suggestion through
    note(args, _quality.at_threshold(model, threshold))
