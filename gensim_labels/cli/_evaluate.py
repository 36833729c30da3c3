"""Measure a model on labelled test documents, or several beside each other."""

import argparse
import math
from typing import Any

import gensim_labels
from gensim_labels._utils.files import as_path
from gensim_labels._utils.terminal import printable
from gensim_labels.cli import _inputs, _languages, _models, _options, _outputs
from gensim_labels.errors import InputError, collected_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger or AiTextML; more may follow, to compare")
    _options.add_corpus(parser, required=False)
    parser.add_argument(
        "--predictions",
        action="append",
        metavar="PATH",
        help="another tool's suggestions for the same documents; may be repeated",
    )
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
    paths = _split_off_models(args)
    corpus = _inputs.corpus(args)
    is_comparison = len(paths) + len(args.predictions or ()) > 1
    if args.per_label:
        _check_per_label(args, paths, corpus, is_comparison)
    models = _models_and_predictions(args, paths, corpus)
    if is_comparison:
        _compare(args, models, corpus)
    else:
        _measure(args, next(iter(models.values())), corpus)


def _split_off_models(args: argparse.Namespace) -> list[str]:
    """Return the models among the arguments, and leave the test corpus in `args.corpus`."""
    from gensim_labels._storage.examples import examples_path
    from gensim_labels._storage.file import is_model_file

    arguments = [args.model, *args.corpus]
    paths = list(filter(is_model_file, arguments))
    if args.model not in paths and not args.predictions:
        paths.insert(0, args.model)  # loading it says what is wrong
    args.corpus = [argument for argument in arguments if argument not in paths]
    if not args.corpus:
        raise InputError("Give the labelled test documents too")
    named = [*paths, *(args.predictions or ())]
    if len(set(named)) < len(named):
        raise InputError("A model or a file of predictions is given twice")
    beside = set(map(examples_path, paths))  # which "models/*" matches too
    return [path for path in paths if as_path(path).resolve() not in beside]


def _check_per_label(
    args: argparse.Namespace, paths: list[str], corpus: Any, is_comparison: bool
) -> None:
    from gensim_labels._base.output import format_of

    if is_comparison:
        raise InputError("--per-label is for one model at a time")
    inputs = [*(_models.files(args) if paths else args.predictions), *_inputs.paths(args, corpus)]
    _outputs.check(args, args.per_label, _outputs.LABEL_RESULTS, inputs)
    format_of(args.per_label, "csv")


def _models_and_predictions(
    args: argparse.Namespace, paths: list[str], corpus: Any
) -> dict[str, Any]:
    """Load all by their paths. Predictions use the first model's vocabulary, or --taxonomy."""
    from gensim_labels.evaluation import read_predictions

    models = {}
    for path in paths:
        models[path] = _models.load_to_tag(argparse.Namespace(**vars(args) | {"model": path}))
    taxonomy = models[paths[0]].taxonomy if paths else _inputs.taxonomy(args)
    for path in args.predictions or ():
        models[path] = read_predictions(path, corpus, taxonomy=taxonomy)
    return models


def _measure(args: argparse.Namespace, model: Any, corpus: Any) -> None:
    names = None if args.predictions else _languages.display_names(args, model)
    options = _options.given(args, ["k", "topn", "threshold", "bands", "alone", "unlabelled"])
    table = gensim_labels.evaluate(model, corpus, **options)
    if args.per_label:
        _save_per_label(args, model, corpus, names)
    if args.output_format == "csv":
        print(table.to_csv(lineterminator="\n"), end="")
    elif args.output_format == "json":
        print(table.to_json(orient="index", indent=2))
    else:
        print(table.map(_formatted).T.to_string())


def _save_per_label(args: argparse.Namespace, model: Any, corpus: Any, names: Any) -> None:
    from gensim_labels._base.output import notations_of, save_table

    with collected_warnings():  # they have just been given
        options = _options.given(args, ["threshold", "unlabelled"])
        labels = gensim_labels.evaluation.per_label(model, corpus, **options)
    if names is not None:
        labels["name"] = [names[id] if id in names.taxonomy else id for id in labels.index]
        notations = notations_of(names.taxonomy)
        if notations:
            labels["notation"] = labels.index.map(notations)
    save_table(labels.reset_index(), args.per_label, "labels")


def _compare(args: argparse.Namespace, models: dict[str, Any], corpus: Any) -> None:
    options = _options.given(args, ["k", "threshold", "bands", "alone", "unlabelled"])
    table = gensim_labels.evaluation.compare(models, corpus, **options)
    if args.output_format == "csv":
        print(table.to_csv(lineterminator="\n"), end="")
    elif args.output_format == "json":
        print(table.reset_index().to_json(orient="records", indent=2))
    else:
        print(printable(_side_by_side(table, list(models))))


def _side_by_side(table: Any, names: list[str]) -> str:
    import pandas as pd

    columns = {}
    for name in names:
        own = table.xs(name, level="model")
        columns[name] = own["value"].map(_formatted)
        if name != names[0]:
            columns[f"{name} - {names[0]}"] = own.apply(_difference, axis=1)
    legend = (
        f"Each difference from {names[0]} has its 95% interval, by a paired bootstrap over the "
        "documents.\nA star marks an interval that does not include 0."
    )
    return f"{pd.DataFrame(columns).to_string(index_names=False)}\n\n{legend}"


def _difference(row: Any) -> str:
    if math.isnan(row["difference"]):
        return "-"
    star = "*" if row["low"] > 0 or row["high"] < 0 else " "
    return f"{row['difference']:+.3f} [{row['low']:+.3f}, {row['high']:+.3f}] {star}"


def _formatted(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return "-" if math.isnan(value) else f"{value:.3f}"
