"""Take training documents out of a saved Tagger, by their ids."""

import argparse
import glob
import sys

from gensim_labels._utils.files import as_path
from gensim_labels.cli import _models, _options, _outputs
from gensim_labels.cli._messages import PROGRAM, note
from gensim_labels.errors import InputError, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger, with its examples beside it")
    parser.add_argument("ids", nargs="*", metavar="ID", help="of a training document")
    parser.add_argument(
        "--ids-file", metavar="FILE", help="more ids, one on each line; - is standard input"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="default: the model itself")
    _options.add_workers(parser)
    _outputs.add_force(parser)
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    listed = _ids_in(args.ids_file) if args.ids_file else []
    ids = list(dict.fromkeys([*args.ids, *listed]))
    if not ids:
        raise InputError("Give the ids of the documents to forget, or list them in --ids-file")
    args.output = args.output or args.model
    with _models.changing(args, [args.ids_file]) as model:
        _models.require_tagger(model, "can forget documents").forget(ids)
    note(
        args,
        f"Forgot the documents with {len(ids):,} ids. Their texts, ids and corrections can no "
        f"longer be read from {args.output} or its examples.",
        "Weights that they helped to train can still reflect which of their words go with which "
        f"labels. To remove that too, run {PROGRAM} train on a corpus without them.",
        "Copies, backups, checkpoints and review workbooks were not changed.",
    )
    _warn_of_other_copies(args)


def _ids_in(path: str) -> list[str]:
    content = sys.stdin.buffer.read() if path == "-" else as_path(path).read_bytes()
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: save the list of ids as UTF-8 text") from None
    return [line.strip() for line in lines if line.strip()]


def _warn_of_other_copies(args: argparse.Namespace) -> None:
    """Name the files beside the model that may still hold the documents."""
    from gensim_labels._storage.examples import examples_path

    own = examples_path(args.model)
    copies = sorted(own.parent.glob(f"{glob.escape(own.name)}.old*"))  # that a save has set aside
    if not _outputs.is_same_file(args.model, args.output):
        copies.insert(0, own)
    if copies:
        warn(f"The documents may still be read from {', '.join(path.name for path in copies)}")
