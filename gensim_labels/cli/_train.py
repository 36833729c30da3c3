"""Train a model on labelled documents, or make one from a vocabulary alone, and save it."""

import argparse
import ast
import inspect
from pathlib import Path
from typing import Any

import gensim_labels
from gensim_labels.cli import _options, _outputs, _quality
from gensim_labels.cli._messages import PROGRAM
from gensim_labels.errors import InputError, warn
from gensim_labels.taxonomy import Taxonomy

_MODELS = {"tagger": "Tagger", "aitextml": "AiTextML", "label2vec": "Label2Vec"}
_FLAGS = (
    "encoder",
    "epochs",
    "vector_size",
    "unlabelled",
    "workers",
    "seed",
    "unknown_labels",
    "checkpoint",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_corpus(parser, required=False)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model file")
    _options.add_taxonomy(parser, "the vocabulary; without it the labels are flat")
    parser.add_argument(
        "--model", type=str.lower, choices=_MODELS, default="tagger", help="default: tagger"
    )
    _options.add_languages(parser, "--language", "of the texts and of the labels' names")
    _options.add_encoder(parser, "a pretrained encoder for the Tagger")
    parser.add_argument("--epochs", type=int, metavar="N")
    parser.add_argument("--vector-size", type=int, metavar="N")
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--unknown-labels", choices=("warn", "error"), help="default: warn")
    _options.add_unlabelled(parser, "skip")
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other option of the model, as in hierarchy_weight=1; may be repeated",
    )
    parser.add_argument(
        "--checkpoint", metavar="FILE", help="save each epoch here; the same command then resumes"
    )
    _options.add_workers(parser)
    _outputs.add_force(parser)
    _options.add_scheduler(parser, "count a Label2Vec's label pairs")


def run(args: argparse.Namespace) -> None:
    if args.scheduler and args.model != "label2vec":
        raise InputError("--scheduler needs --model label2vec; the others train on one machine")
    model_class = getattr(gensim_labels, _MODELS[args.model])
    options = _options.given(args, _FLAGS) | dict(args.set) | {"progress": args.progress}
    known = set(inspect.getfullargspec(model_class).kwonlyargs) - {"taxonomy"}
    if [language.lower() for language in args.language or ()] == ["none"]:
        args.language, options["language"] = None, None
    if args.language and ("language" in known or not args.taxonomy):
        options.setdefault("language", args.language[0])
    if unknown := options.keys() - known:
        raise InputError(f"{model_class.__name__} has no option {', '.join(sorted(unknown))}")
    corpus = _corpus(args)
    inputs = [*(corpus.paths if corpus else ()), *_options.taxonomy_files(args), args.checkpoint]
    _outputs.check(args, args.output, model_class.__name__, inputs)
    if Path(args.output).expanduser().is_file():
        warn(
            f"{args.output} exists, and a new model will replace it. To add documents to the model "
            f"that is there, use {PROGRAM} learn."
        )
    taxonomy = _taxonomy(args)
    if taxonomy is not None and "language" in known and "language" not in options:
        _warn_of_english_stems(taxonomy)
    if args.scheduler:
        from gensim_labels.distributed import count_labels

        with _options.client(args) as client:
            corpus = count_labels(
                corpus,
                taxonomy=taxonomy,
                client=client,
                **_options.given(args, ["unknown_labels", "progress"]),
            )
        options.setdefault("solver", "counts")
    model = model_class(corpus, taxonomy=taxonomy, **options)
    _outputs.save_model(args, model)
    _quality.report(args, model)


def _corpus(args: argparse.Namespace) -> Any:
    if not args.corpus:
        if args.model != "tagger" or not args.taxonomy:
            raise InputError("Give documents, or for a Tagger at least a vocabulary as --taxonomy")
        return None
    reviews, _ = _options.split_off_reviews(args.corpus)
    if reviews:  # as a corpus, every suggestion would count as right
        raise InputError(f"{reviews[0]} is a review. Give it to {PROGRAM} learn.")
    return _options.corpus(args)


def _taxonomy(args: argparse.Namespace) -> Taxonomy | None:
    """Read the names in the texts' languages. A vocabulary that lacks them still serves."""
    try:
        return _options.taxonomy(args, args.language or ())
    except InputError as error:
        if args.taxonomy_language or len(args.language or ()) != 1:
            raise
        taxonomy = _options.taxonomy(args)
        warn(f"{error} Its usual names were read instead.")
        return taxonomy


def _warn_of_english_stems(taxonomy: Taxonomy) -> None:
    if taxonomy.languages and taxonomy.languages[0].partition("-")[0] != "en":
        code = taxonomy.languages[0]
        warn(
            f"The texts are taken to be English, unlike the labels. If not, pass --language {code}."
        )


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"give NAME=VALUE, not {text!r}")
    name = name.replace("-", "_")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value
