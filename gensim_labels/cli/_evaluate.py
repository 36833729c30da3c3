"""Measure a model on labelled test documents."""

import argparse
import math

import gensim_labels
from gensim_labels.cli import _inputs, _languages, _models, _options, _outputs
from gensim_labels.errors import collected_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger or AiTextML")
    _options.add_corpus(parser)
    parser.add_argument(
        "-k", type=int, action="append", metavar="N", help="a cut-off; default: 1, 5 and 10"
    )
    parser.add_argument(
        "--topn", type=int, metavar="N", help="score only the top: faster, but without rank loss"
    )
    parser.add_argument(
        "--threshold", type=float, metavar="SCORE", help="for F1; default: the best on this corpus"
    )
    parser.add_argument(
        "--band",
        action="append",
        dest="bands",
        choices=("all", "seen", "frequent", "rare", "new"),
        help="may be repeated",
    )
    parser.add_argument("--alone", action="store_true", help="rank each band's labels alone")
    parser.add_argument(
        "--per-label", metavar="FILE", help="also write each label's results, as .csv, .xlsx, …"
    )
    _options.add_unlabelled(parser, "as in training")
    _options.add_display_language(parser)
    parser.add_argument("--output-format", choices=("table", "csv", "json"), default="table")
    _options.add_taxonomy(parser)
    _options.add_encoder(parser)
    _options.add_workers(parser)
    _outputs.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels._base.output import format_of, save_table

    corpus = _inputs.corpus(args)
    options = _options.given(args, ["k", "topn", "threshold", "bands", "alone", "unlabelled"])
    if args.per_label:
        inputs = [*_models.files(args), *_inputs.paths(args, corpus)]
        _outputs.check(args, args.per_label, _outputs.LABEL_RESULTS, inputs)
        format_of(args.per_label, "csv")
    model = _models.load_to_tag(args)
    names = _languages.display_names(args, model)
    table = gensim_labels.evaluate(model, corpus, **options)
    if args.per_label:
        with collected_warnings():  # they have just been given
            options = _options.given(args, ["threshold", "unlabelled"])
            labels = gensim_labels.evaluation.per_label(model, corpus, **options)
        labels["name"] = [names[id] if id in names.taxonomy else id for id in labels.index]
        save_table(labels.reset_index(), args.per_label, "labels")
    if args.output_format == "csv":
        print(table.to_csv(lineterminator="\n"), end="")
    elif args.output_format == "json":
        print(table.to_json(orient="index", indent=2))
    else:
        print(table.map(_formatted).T.to_string())


def _formatted(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return "-" if math.isnan(value) else f"{value:.3f}"
