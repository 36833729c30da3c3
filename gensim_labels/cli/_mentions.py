"""List the places where documents name the vocabulary's concepts."""

import argparse
from collections.abc import Iterator
from typing import Any

from gensim_labels._utils.progress import progress_bar
from gensim_labels.cli import _inputs, _languages, _models, _options, _outputs, _records
from gensim_labels.cli._messages import note
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a saved Tagger; one made of a vocabulary alone will do")
    _options.add_corpus(parser, required=False)
    parser.add_argument("--text", action="append", help="search this in place of a corpus")
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="a table, such as found.csv; default: stdout",
    )
    parser.add_argument(
        "--within", action="append", metavar="LABEL", help="keep to this branch; may be repeated"
    )
    _options.add_display_language(parser)
    _options.add_taxonomy(parser)
    _options.add_workers(parser)
    _options.add_encoder(parser)
    _outputs.add_force(parser)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from gensim_labels._base.output import format_of, notations_of, save_table, write_table

    if bool(args.corpus) == bool(args.text):
        raise InputError("Give either the files to search or --text")
    corpus = _inputs.corpus(args) if args.corpus else None
    if _records.writes_a_file(args):
        format_of(args.output, "csv")
        inputs = [*_models.files(args), *_inputs.paths(args, corpus)]
        _outputs.check(args, args.output, _outputs.MENTIONS, inputs)
    model = _models.require_tagger(_models.load_to_tag(args), "finds mentions")

    table = pd.DataFrame(_rows(args, model, corpus), columns=_outputs.HEADERS[_outputs.MENTIONS])
    notations = notations_of(model.taxonomy)
    if notations:
        table["notation"] = table["label"].map(notations)
    if _records.writes_a_file(args):
        save_table(table, args.output, "mentions")
        note(args, f"Wrote {len(table):,} mentions to {args.output}")
    else:
        write_table(table, _records.standard_output(), "tsv")


def _rows(args: argparse.Namespace, model: Any, corpus: Any) -> Iterator[tuple[Any, ...]]:
    from gensim_labels._base.output import with_ids
    from gensim_labels.readers import corpus_parts

    names = _languages.display_names(args, model)
    parts = [map(Document, args.text)] if corpus is None else corpus_parts(corpus)
    with progress_bar("searching", None, args.progress) as bar:
        for part in parts:
            for id, document in with_ids(part):
                for label, *place in model.mentions(document, within=args.within):
                    yield id, label, names[label], *place
                bar.update()
