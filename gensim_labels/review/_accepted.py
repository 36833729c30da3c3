"""Write what reviewers accepted, into the documents' records or as a list."""

from collections.abc import Iterable
from typing import Any

from gensim_labels._base.display import Names
from gensim_labels._base.output import Tagged, format_of, save_tags
from gensim_labels._utils.files import PathLike
from gensim_labels.errors import InputError, examples, warn
from gensim_labels.records import Subject, Written, write_records
from gensim_labels.review._decisions import Decisions
from gensim_labels.taxonomy import Taxonomy


def write_accepted(
    decisions: Iterable[Decisions],
    path: PathLike | None,
    taxonomy: Taxonomy,
    *,
    into: Any = None,
    format: str | None = None,
    language: str | None = None,
    **options: Any,
) -> Written:
    """Write the labels that reviewers accepted or added. A record loses no subject.

    Parameters
    ----------
    decisions : iterable of Decisions
    path : str or Path or None
        The new file. Without `into` it lists the labels, as .jsonl, .csv, .tsv, .xlsx or .parquet.
        With `into` it is as in `records.write_records`.
    taxonomy : Taxonomy
        It gives the labels' names and notations.
    into : Corpus, or what `read_corpus` takes, optional
        The documents' records, which are written to `path` with the labels added.
    format : str, optional
        By default the ending of `path` decides.
    language : str, optional
        Write the names in this language.
    **options
        Passed to `records.write_records`: `source` and `agency`.

    Returns
    -------
    records.Written
        The counts of records and subjects.

    Examples
    --------
    >>> from pathlib import Path
    >>> from gensim_labels import Document, Label, Taxonomy
    >>> from gensim_labels.review import Decisions, write_accepted
    >>> _ = Path("new.csv").write_text("id,title\\n7,Less salt\\n")
    >>> decisions = [Decisions(Document("Less salt", ["D"], id="7"))]
    >>> taxonomy = Taxonomy([Label("D", "Diet")])
    >>> write_accepted(decisions, "indexed.csv", taxonomy, into="new.csv").added
    1
    >>> Path("indexed.csv").read_text().splitlines()
    ['id,title,subjects', '7,Less salt,Diet']
    """
    decisions = list(decisions)
    if into is not None:
        _warn_of_rejected_subjects(decisions)
        subjects = {one.document: _subjects(one) for one in decisions}
        options |= {"format": format, "language": language}
        return write_records(into, subjects, path, taxonomy, **options)
    if path is None or any(options.values()):
        raise InputError("A list of labels needs a path, and takes no options of records")
    tagged = accepted_labels(decisions, Names(taxonomy, language))
    save_tags(tagged, path, format or format_of(path, "jsonl"), taxonomy)
    counts = [len(one.labels) for one in tagged]
    return Written(records=len(counts), changed=sum(map(bool, counts)), added=sum(counts))


def accepted_labels(decisions: Iterable[Decisions], names: Names) -> list[Tagged]:
    """Return the accepted labels in the form in which `predict` writes its suggestions."""
    return [
        Tagged(str(one.document.id), [(x.label, names[x.label], x.score) for x in _subjects(one)])
        for one in decisions
    ]


def _subjects(decisions: Decisions) -> list[Subject]:
    """Put the best suggestion first and people's own labels last, however the rows were sorted."""
    scores = decisions.scores
    suggested = sorted((id for id in decisions.accepted if id in scores), key=lambda x: -scores[x])
    added = [id for id in decisions.accepted if id not in scores]
    return [*(Subject(id, scores[id], reviewed=True) for id in suggested), *map(Subject, added)]


def _warn_of_rejected_subjects(decisions: list[Decisions]) -> None:
    ids = [one.document.id for one in decisions if set(one.rejected) & set(one.existing)]
    if ids:
        warn(
            f"Reviewers said no to subjects that {len(ids):,} records already have "
            f"({examples(ids, 3)}). These stay; remove them in the catalogue."
        )
