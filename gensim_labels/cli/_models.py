"""Load the model that the command line names, change it, and save it."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import gensim_labels
from gensim_labels._utils.files import PathLike, locked
from gensim_labels._utils.threads import worker_count
from gensim_labels.cli import _languages, _outputs
from gensim_labels.cli._messages import note
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.taxonomy import TaxonomyChanges


def files(args: argparse.Namespace) -> list[PathLike]:
    """Return the model's path, and that of its examples."""
    from gensim_labels._storage.examples import examples_path

    return [args.model, examples_path(args.model)]


def look_into(path: PathLike, encoder: str | None = None) -> Any:
    """Open a model that will be given no text, and so needs no encoder. One given is checked."""
    from gensim_labels._storage.saveable import UNOPENED

    return gensim_labels.load(path, mmap="r", encoder=encoder or UNOPENED)


def load(args: argparse.Namespace, mmap: str | None = None) -> Any:
    return gensim_labels.load(args.model, mmap=mmap, encoder=args.encoder)


def load_to_change(args: argparse.Namespace) -> Any:
    """Load any model, for a command that trains it or moves it to another release."""
    model = load(args)
    if not hasattr(model, "train"):
        raise InputError(f"{args.model} holds a {type(model).__name__}, which is not a model")
    _configure(model, args)
    return model


def load_to_tag(args: argparse.Namespace) -> Any:
    """Load the model that is to tag, and move it to the release given as --taxonomy."""
    from gensim_labels._base.output import require_predictor

    model = require_predictor(load(args))
    _configure(model, args)
    move_to_release(model, args)
    return model


def require_tagger(model: Any, ability: str) -> Any:
    if not isinstance(model, gensim_labels.Tagger):
        raise InputError(f"Only a Tagger {ability}, and this is a {type(model).__name__}")
    return model


@contextmanager
def changing(args: argparse.Namespace, inputs: Iterable[Any] = ()) -> Iterator[Any]:
    """Load the model, and save it as --output when the block succeeds.

    The lock is held from the load to the save, so each writer starts from the last one's result.
    """
    is_in_place = _outputs.is_same_file(args.model, args.output)
    inputs = list(inputs) if is_in_place else [*inputs, *files(args)]
    _outputs.check_path(args.output, inputs)
    with _turn(args, args.output):
        model = load_to_change(args)
        _outputs.check_model(args, args.output, type(model).__name__, inputs)
        yield model
        if not is_in_place:
            _outputs.check_corrections(args, args.output, model)
        model.save(args.output)
    note(args, f"Saved {model!r} to {args.output}")
    if not is_in_place:
        _mention_examples(args, args.output)


def save_new(args: argparse.Namespace, model: Any, path: PathLike) -> None:
    """Save a new model. What `path` holds may have changed while it was being trained."""
    with _turn(args, path):
        _outputs.check_model(args, path, type(model).__name__)
        _outputs.check_corrections(args, path, model)
        model.save(path)
    note(args, f"Saved {model!r} to {path}")
    _mention_examples(args, path)


def move_to_release(
    model: Any, args: argparse.Namespace, *, to_keep: bool = False, corpus: Any = None
) -> Any:
    """Move the model to --taxonomy, if that was given, and return the changes.

    `to_keep` says that the model will be saved, and `corpus` is what it is about to learn.
    """
    release = _languages.next_release(args, model, corpus)
    if release is None:
        return None
    counts = model.label_counts
    changes = model.update_taxonomy(release)
    note(args, repr(changes))
    _check_retirements(counts, changes, refuse=to_keep and not args.force)
    return changes


def _configure(model: Any, args: argparse.Namespace) -> None:
    model.workers = worker_count(args.workers)
    model.progress = args.progress


def _turn(args: argparse.Namespace, path: PathLike) -> AbstractContextManager[None]:
    waiting = f"Waiting for another program to finish with {path}"
    return locked(path, on_wait=lambda: note(args, waiting))


def _mention_examples(args: argparse.Namespace, path: PathLike) -> None:
    from gensim_labels._storage.examples import examples_path

    beside = examples_path(path)
    if beside.is_file():
        note(args, f"Its training documents are in {beside.name}. Share only the model's own file.")


def _check_retirements(counts: dict[str, int], changes: TaxonomyChanges, refuse: bool) -> None:
    """A release that lacks most of the labels in use is more likely the wrong file."""
    in_use = {id for id, count in counts.items() if count} or set(counts)
    retired = in_use.intersection(changes.retired)
    if 2 * len(retired) <= len(in_use):
        return
    message = (
        f"This vocabulary retires {len(retired):,} of the {len(in_use):,} labels in use, such as "
        f"{examples(sorted(retired), 3)}. Is it the right file, and read by the right columns?"
    )
    if refuse:
        raise InputError(f"{message} Nothing was saved; --force goes ahead.")
    warn(message)
