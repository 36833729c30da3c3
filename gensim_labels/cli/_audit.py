"""Check a vocabulary and a catalogue, and write the findings to a workbook."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gensim_labels
from gensim_labels._utils import checks
from gensim_labels.cli import _inputs, _languages, _models, _options, _outputs
from gensim_labels.cli._messages import note
from gensim_labels.corpus import Document
from gensim_labels.errors import InputError, collected_warnings, warn
from gensim_labels.taxonomy import Label, Taxonomy

if TYPE_CHECKING:
    import pandas as pd


_CHECKS = ("misplaced", "duplicates", "catalogue")
_QUESTIONS = {
    "New labels": "Where does each new label belong?",
    "Misplaced": "Which labels sit under the wrong parent?",
    "Duplicates": "Which labels mean the same, or are used interchangeably?",
    "Wrong labels": "Which assigned labels are probably wrong?",
    "Missing labels": "Which labels do records probably lack?",
    "Drift": "Which labels changed their company between the two models?",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_corpus(parser, required=False)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="an .xlsx workbook")
    _options.add_taxonomy(parser, "the vocabulary; without it the labels are the corpus's own")
    parser.add_argument("--new", metavar="FILE", help="a vocabulary of labels that need a parent")
    parser.add_argument("--drift", nargs=2, metavar=("OLD", "NEW"), help="two models to compare")
    parser.add_argument(
        "--min-count", type=int, metavar="N", help="uses that --drift needs of a label; default: 10"
    )
    parser.add_argument(
        "--skip",
        action="append",
        default=[],
        type=str.lower,
        choices=_CHECKS,
        help="leave out a check; may be repeated",
    )
    parser.add_argument(
        "--rows", type=int, default=1000, metavar="N", help="the most on a sheet; default: 1000"
    )
    _options.add_languages(parser, "--language", "of the texts and names; found unless given")
    parser.add_argument("--encoder", metavar="NAME", help="a pretrained encoder's name or folder")
    parser.add_argument("--seed", type=int, metavar="N")
    _options.add_workers(parser)
    _outputs.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels._storage.examples import examples_path
    from gensim_labels._utils.workbook import MAX_ROWS, write_workbook

    if not (args.taxonomy or args.corpus or args.drift):
        raise InputError("There is nothing to audit; give --taxonomy, a corpus or --drift")
    if args.new and not args.taxonomy:
        raise InputError("--new needs --taxonomy")
    if Path(args.output).suffix.lower() != ".xlsx":
        raise InputError(f"The findings go into a workbook, so {args.output} must end in .xlsx")
    most = checks.integer("--rows", args.rows, high=MAX_ROWS)
    corpus = _inputs.corpus(args) if args.corpus else None
    models = [file for path in args.drift or () for file in (path, examples_path(path))]
    _outputs.check(
        args, args.output, _outputs.AUDIT, [*_inputs.paths(args, corpus), args.new, *models]
    )

    language, taxonomy = None, None
    if corpus or args.taxonomy:
        language, taxonomy = _languages.choose(args, corpus)
    if corpus is not None and taxonomy is not None:
        corpus = corpus.for_taxonomy(taxonomy)
    documents = None if corpus is None else list(corpus)
    with collected_warnings() as messages:
        found = dict(_findings(args, taxonomy, documents, language))
    for message in dict.fromkeys(messages):  # each check reads the corpus, and says the same of it
        warn(message.replace("The result's attrs['unjudged']", "The sheet 'Not judged'"))
    sheets = {title: table.head(most) for title, table in found.items()}
    sheets["Summary"], sheets["Not judged"] = _summary(found, most), _unjudged(found)
    write_workbook(args.output, sheets)
    counts = ", ".join(f"{title} {min(len(table), most):,}" for title, table in found.items())
    note(args, f"Wrote {args.output}, with these rows: {counts}")


def _findings(
    args: argparse.Namespace,
    taxonomy: Taxonomy | None,
    documents: list[Document] | None,
    language: str | None,
) -> Iterator[tuple[str, "pd.DataFrame"]]:
    from gensim_labels import audit

    # Open every file first, so that a mistyped name does not cost the long work.
    new = None
    if args.new and taxonomy is not None:
        new = _new_labels(args.new, taxonomy)
    models = [_models.look_into(path) for path in args.drift or ()]
    options: dict[str, Any] = _options.given(args, ["encoder", "workers", "seed"])
    options |= {"language": language, "progress": args.progress}

    if taxonomy is not None and new is not None:
        yield "New labels", audit.suggest_parents(taxonomy, new, documents, **options)
    if taxonomy is not None and "misplaced" not in args.skip:
        yield "Misplaced", audit.misplaced(taxonomy, documents, **options)
    if (taxonomy is not None or documents) and "duplicates" not in args.skip:
        labels = _labels_in(documents or []) if taxonomy is None else taxonomy
        yield "Duplicates", audit.near_duplicates(labels, documents, **options)
    if documents is not None and "catalogue" not in args.skip:
        try:
            report = audit.catalogue(documents, taxonomy, **options)
        except InputError as error:
            if taxonomy is None:
                raise
            warn(f"Left out the catalogue's sheets. {error}")
        else:
            yield "Wrong labels", report.wrong
            yield "Missing labels", report.missing
    if models:
        drift_options = _options.given(args, ["min_count", "workers", "progress"])
        yield "Drift", audit.drift(*models, **drift_options)


def _new_labels(path: str, taxonomy: Taxonomy) -> Taxonomy:
    """Read the new labels in the vocabulary's first language, if they have names in it."""
    with suppress(InputError):
        return gensim_labels.read_taxonomy(path, language=taxonomy.languages[:1] or None)
    return gensim_labels.read_taxonomy(path)


def _labels_in(documents: list[Document]) -> Taxonomy:
    return Taxonomy(map(Label, {label for document in documents for label in document.labels}))


def _summary(found: "dict[str, pd.DataFrame]", most: int) -> "pd.DataFrame":
    import pandas as pd

    rows = [
        (
            title,
            _QUESTIONS[title],
            len(table),
            min(len(table), most),
            sum(map(len, table.attrs["unjudged"].values())),
        )
        for title, table in found.items()
    ]
    return pd.DataFrame(rows, columns=_outputs.HEADERS[_outputs.AUDIT])


def _unjudged(found: "dict[str, pd.DataFrame]") -> "pd.DataFrame":
    """List ids a hundred to a cell: a flat vocabulary would take a row for every label."""
    import pandas as pd

    from gensim_labels._utils.ragged import blocks

    rows = [
        (title, reason, len(ids[block]), ", ".join(map(str, ids[block])))
        for title, table in found.items()
        for reason, ids in table.attrs["unjudged"].items()
        for block in blocks(len(ids), 100)
    ]
    return pd.DataFrame(rows, columns=["sheet", "why", "number", "ids"])
