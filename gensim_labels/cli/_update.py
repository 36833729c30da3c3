"""Move a saved model to a new release of its vocabulary, and list the changes."""

import argparse
from collections.abc import Iterator
from typing import Any

from gensim_labels._utils.terminal import one_line
from gensim_labels.cli import _models, _options, _outputs
from gensim_labels.cli._messages import note
from gensim_labels.errors import InputError
from gensim_labels.taxonomy import Taxonomy, TaxonomyChanges


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="any saved model")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="may be the model; without it nothing is saved"
    )
    parser.add_argument(
        "--changes", metavar="FILE", help="write the list as .csv, .xlsx, …; default: print it"
    )
    _options.add_taxonomy(parser, "the new release")
    _options.add_workers(parser)
    _outputs.add_force(parser)
    _options.add_encoder(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels._base.output import format_of
    from gensim_labels._storage.examples import examples_path

    if not args.taxonomy:
        raise InputError("Give the new release as --taxonomy")
    if args.changes:
        inputs = [*_models.files(args), *args.taxonomy]
        if args.output:
            inputs += [args.output, examples_path(args.output)]
        _outputs.check(args, args.changes, _outputs.CHANGES, inputs)
        format_of(args.changes, "csv")
    if args.output:
        with _models.changing(args, args.taxonomy) as model:
            rows = _move(model, args)
    else:
        rows = _move(_models.load_to_change(args), args)
        note(args, "The model was not saved")
    if not args.changes:  # after the save, as the list's reader may leave early
        for row in rows:
            print("\t".join(one_line(str(cell)) for cell in row))


def _move(model: Any, args: argparse.Namespace) -> list[tuple[Any, ...]]:
    """Move the model to the release, and return the changes. Save them if --changes asks to."""
    import pandas as pd

    from gensim_labels._base.output import notations_of, save_table

    before, counts = model.taxonomy, model.label_counts
    changes = _models.move_to_release(model, args, to_keep=bool(args.output))
    rows = [(*row, counts.get(row[1], 0)) for row in _described(changes, before, model.taxonomy)]
    if args.changes:
        table = pd.DataFrame(rows, columns=_outputs.HEADERS[_outputs.CHANGES])
        notations = notations_of(before) | notations_of(model.taxonomy)
        if notations:
            table["notation"] = table["label"].map(notations)
        save_table(table, args.changes, "changes")
    return rows


def _described(changes: TaxonomyChanges, old: Taxonomy, new: Taxonomy) -> Iterator[tuple[Any, ...]]:
    def place(taxonomy: Taxonomy, id: str) -> str:
        parents = "; ".join(taxonomy[parent].name for parent in taxonomy[id].parents)
        return f"under {parents}" if parents else "at the top"

    for id in changes.added:
        yield "added", id, new[id].name, place(new, id)
    for id in changes.renamed:
        yield "renamed", id, new[id].name, f"was {old[id].name}"
    for id in changes.reworded:
        in_description = old[id].description != new[id].description
        yield "reworded", id, new[id].name, "description" if in_description else "other names"
    for id in changes.moved:
        yield "moved", id, new[id].name, f"{place(new, id)}, was {place(old, id)}"
    for id, heir in changes.merged.items():
        yield "merged", id, old[id].name, f"into {new[heir].name} ({heir})"
    for id in changes.retired:
        yield "retired", id, old[id].name, ""
