"""Train a model on labelled documents, and save it."""

import argparse
import ast
import inspect
from typing import Any

import gensim_labels
from gensim_labels.cli import _options
from gensim_labels.errors import InputError

_MODELS = {"tagger": "Tagger", "aitextml": "AiTextML", "label2vec": "Label2Vec"}
_FLAGS = (
    "encoder",
    "epochs",
    "vector_size",
    "language",
    "workers",
    "seed",
    "unknown_labels",
    "checkpoint",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_corpus(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model file")
    _options.add_taxonomy(parser, "the vocabulary; without it the labels are flat")
    parser.add_argument(
        "--model", type=str.lower, choices=_MODELS, default="tagger", help="default: tagger"
    )
    parser.add_argument("--language", metavar="NAME", help="of the text, for the Tagger's stemmer")
    _options.add_encoder(parser, "a pretrained encoder for the Tagger")
    parser.add_argument("--epochs", type=int, metavar="N")
    parser.add_argument("--vector-size", type=int, metavar="N")
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--unknown-labels", choices=("warn", "error"), help="default: warn")
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other option of the model, as in hierarchy_weight=1; may be repeated",
    )
    parser.add_argument(
        "--mode",
        type=lambda mode: ("mode", mode.lower()),
        action="append",
        dest="set",
        metavar="{paper,words}",
        help="of an AiTextML; words tags far better. default: paper",
    )
    parser.add_argument(
        "--checkpoint", metavar="FILE", help="save each epoch here; the same command then resumes"
    )
    _options.add_workers(parser)
    _options.add_scheduler(parser, "count a Label2Vec's label pairs")


def run(args: argparse.Namespace) -> None:
    if args.scheduler and args.model != "label2vec":
        raise InputError("--scheduler needs --model label2vec; the others train on one machine")
    model_class = getattr(gensim_labels, _MODELS[args.model])
    options = _options.given(args, _FLAGS) | dict(args.set) | {"progress": args.progress}
    known = set(inspect.getfullargspec(model_class).kwonlyargs) - {"taxonomy"}
    if unknown := options.keys() - known:
        raise InputError(f"{model_class.__name__} has no option {', '.join(sorted(unknown))}")
    corpus = _options.corpus(args)
    _options.check_output(args.output, [*corpus.paths, args.taxonomy, args.checkpoint])
    taxonomy = _options.taxonomy(args)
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
    model.save(args.output)
    _options.note(args, f"Saved {model!r} to {args.output}")


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"give NAME=VALUE, not {text!r}")
    name = name.replace("-", "_")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value
