"""Train a model on labelled documents, or make one from a vocabulary alone, and save it."""

import argparse
import ast
import inspect
from typing import Any

import gensim_labels
from gensim_labels._utils.files import as_path
from gensim_labels.cli import _cluster, _inputs, _languages, _models, _options, _outputs, _quality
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
    _options.add_languages(parser, "--language", "of the texts and names; found unless given")
    _options.add_encoder(parser, "a pretrained encoder for the Tagger")
    parser.add_argument("--epochs", type=int, metavar="N")
    parser.add_argument("--vector-size", type=int, metavar="N")
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--unknown-labels", choices=("warn", "error"), help="default: warn")
    _options.add_unlabelled(parser, "skip, but promise no threshold if they are many")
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
    known = _option_names(model_class)
    options = _model_options(args, known)
    corpus = _corpus(args)
    _check_output(args, corpus)
    if "language" in known:
        language, taxonomy = _languages.choose(args, corpus)
        if corpus is not None or _is_language_set(args):  # or else the first documents decide
            options["language"] = language
    else:
        taxonomy = _taxonomy_without_stemmer(args, corpus)
    if args.scheduler:
        corpus = _counted_on_cluster(args, corpus, taxonomy)
        options.setdefault("solver", "counts")
    model = model_class(corpus, taxonomy=taxonomy, **options)
    _models.save_new(args, model, args.output)
    _quality.report(args, model)


def _option_names(model_class: type) -> set[str]:
    parameters = inspect.signature(model_class).parameters.values()
    return {x.name for x in parameters if x.kind is x.KEYWORD_ONLY} - {"taxonomy"}


def _model_options(args: argparse.Namespace, known: set[str]) -> dict[str, Any]:
    """Return the model's keyword arguments, but for the language."""
    options = _options.given(args, _FLAGS) | dict(args.set) | {"progress": args.progress}
    unknown = options.keys() - known
    if args.language and not args.taxonomy:  # it can then only be meant for the texts
        unknown |= {"language"} - known
    if unknown:
        raise InputError(f"{_MODELS[args.model]} has no option {', '.join(sorted(unknown))}")
    if "language" in options:
        args.language = [str(options.pop("language"))]
    return options


def _is_language_set(args: argparse.Namespace) -> bool:
    return bool(args.language) and args.language[0].lower() != "auto"


def _check_output(args: argparse.Namespace, corpus: Any) -> None:
    inputs = [*_inputs.paths(args, corpus), args.checkpoint]
    _outputs.check_model(args, args.output, _MODELS[args.model], inputs)
    _outputs.check_corrections(args, args.output, None)
    if as_path(args.output).is_file():
        warn(
            f"{args.output} exists, and a new model will replace it. To add documents to the model "
            f"that is there, use {PROGRAM} learn."
        )


def _corpus(args: argparse.Namespace) -> Any:
    if not args.corpus:
        if args.model != "tagger" or not args.taxonomy:
            raise InputError("Give documents, or for a Tagger at least a vocabulary as --taxonomy")
        return None
    reviews, _ = _inputs.split_off_reviews(args.corpus)
    if reviews:  # as a corpus, every suggestion would count as right
        raise InputError(f"{reviews[0]} is a review. Give it to {PROGRAM} learn.")
    return _inputs.corpus(args)


def _taxonomy_without_stemmer(args: argparse.Namespace, corpus: Any) -> Taxonomy | None:
    """Read the vocabulary for a model that has no language of its own."""
    languages = _languages.stated(args)
    reads_texts = args.model != "label2vec"
    if reads_texts and args.taxonomy and not languages:
        code = _languages.of_documents(corpus)
        languages = [code] if code else []
    return _languages.names_in(args, languages)


def _counted_on_cluster(args: argparse.Namespace, corpus: Any, taxonomy: Taxonomy | None) -> Any:
    from gensim_labels.distributed import count_labels

    options = _options.given(args, ["unknown_labels", "progress"])
    with _cluster.client(args) as client:
        return count_labels(corpus, taxonomy=taxonomy, client=client, **options)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"give NAME=VALUE, not {text!r}")
    name = name.replace("-", "_")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value
