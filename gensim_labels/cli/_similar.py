"""List the labels nearest to one, or answer an analogy."""

import argparse

from gensim_labels._utils.terminal import one_line
from gensim_labels.cli import _languages, _models, _options
from gensim_labels.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="any saved model")
    parser.add_argument(
        "label",
        nargs="+",
        help='an id, name or synonym; or three, for "A is to B as C is to what?"',
    )
    parser.add_argument("--topn", type=int, default=10, metavar="N", help="default: 10")
    parser.add_argument(
        "--within", action="append", metavar="LABEL", help="keep to this branch; may be repeated"
    )
    _options.add_encoder(parser)
    _options.add_display_language(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels._base.output import notations_of

    if len(args.label) not in (1, 3):
        raise InputError("Give one label, or three for an analogy. Quote a name that has spaces.")
    model = _models.load(args, mmap="r")
    if not hasattr(model, "similar"):
        raise InputError(f"{args.model} holds a {type(model).__name__}, which has no vectors")
    names = _languages.display_names(args, model)
    notations = notations_of(model.taxonomy)
    query = model.similar if len(args.label) == 1 else model.analogy
    for row in query(*args.label, topn=args.topn, within=args.within).itertuples():
        cells = [f"{row.score:.3f}", row.id, names[row.id]]
        if notations:
            cells.append(notations.get(row.id, ""))
        print("\t".join(map(one_line, cells)))
