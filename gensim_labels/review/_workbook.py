"""Write the workbook in which people decide on suggestions. `_reading` reads it."""

from collections.abc import Iterable
from typing import Any

from gensim_labels._base.display import Names
from gensim_labels._base.output import DistinctIds, Tagged, require_predictor, tag_part
from gensim_labels._utils.files import PathLike
from gensim_labels._utils.snapshots import snapshot
from gensim_labels._utils.workbook import DECIMAL, Column, Sheet, Workbook, new_workbook
from gensim_labels.corpus import Document, as_documents, suited_to
from gensim_labels.errors import InputError
from gensim_labels.review._table import BETWEEN_SYNONYMS, CUT, holds_decisions
from gensim_labels.tagger import Explanation, Tagger, explanations

_TO_FILL_IN, _GREEN, _RED = "#FFF9E5", "#C6EFCE", "#F8CBAD"
_REVIEW_COLUMNS = [
    Column("document", 14),
    Column("title", 42, wrap=True),
    Column("name", 30, wrap=True),
    Column("decision", 12, centred=True, colour=_TO_FILL_IN),
    Column("score", 9, DECIMAL, centred=True),
    Column("automatic", 13, centred=True),
    Column("evidence", 50, wrap=True),
    Column("existing", 30, wrap=True),
    Column("add", 24, wrap=True, colour=_TO_FILL_IN),
    Column("notation", 12),
    Column("label", 18),
    Column("text", 100),
]
_TEXT_COLUMNS = [
    Column("document", 14),
    Column("part", 8, "0", centred=True),
    Column("title", 42, wrap=True),
    Column("text", 110, wrap=True),
    Column("existing", 40, wrap=True),
]
_TITLE_LENGTH, _EXCERPT_LENGTH = 80, 2000
_PART_LENGTH = 15_000  # fits a cell even if each character takes two of its 32,767 units
_MOST_LISTED_LABELS = 50_000
_ALREADY_THERE = "already in the record"

_INSTRUCTIONS = {
    "decision": "Choose yes or no for each suggestion. A row that you leave empty teaches nothing. "
    "If you answer no to all of a document's rows and add nothing, no label applies to it.",
    "add": "For a label that is missing, type its name or id on any row of the document. Put a "
    "semicolon between several. You may also add a row with the document, the name, and yes.",
    "existing": "The subjects that the record already has. They count as right, and need no "
    "decision. If one is wrong, say no in its row, or add a row with its name and no.",
    "score": "How likely the model finds the label.",
    "automatic": "Whether the score reaches {threshold}, from which a label would be given "
    "without review.",
    "evidence": "The label's names that the text mentions, and the words that point to it.",
    "text": "Select the cell to read it. The sheet 'documents' has each text in full.",
    "when you are done": "Save the workbook; sorting and filtering do no harm. Then "
    "gensim-labels accept writes the accepted subjects into the records, and gensim-labels learn "
    "teaches them to the model. Both take several reviewers' copies together.",
}


def write_review(
    model: Any,
    documents: Iterable[Any],
    path: PathLike,
    *,
    automatic_from: float | None = None,
    **options: Any,
) -> int:
    """Write a model's suggestions as a workbook in which people say yes or no.

    Parameters
    ----------
    model : Tagger or AiTextML
    documents : iterable of str, token list or Document
    path : str or Path
        An .xlsx file. One that already holds decisions is refused.
    automatic_from : float, optional
        A threshold. The column "automatic" says whether each score reaches it.
    **options
        Passed to `predict`, such as `topn` and `within`.

    Returns
    -------
    int
        The number of documents.

    Examples
    --------
    >>> from gensim_labels import Label, Tagger, Taxonomy
    >>> from gensim_labels.review import write_review
    >>> tagger = Tagger(taxonomy=Taxonomy([Label("A", "Asthma"), Label("D", "Diet")]))
    >>> write_review(tagger, ["asthma in children"], "review.xlsx", topn=5)
    1
    """
    if holds_decisions(path):
        raise InputError(f"{path} holds people's decisions. Choose another name.")
    model = snapshot(require_predictor(model))
    tagged = tag_part(model, as_documents(suited_to(documents, model.taxonomy)), options)
    return save_review(tagged, path, model, Names(model.taxonomy), automatic_from)


def save_review(
    tagged: Iterable[Tagged], path: PathLike, model: Any, names: Names, threshold: float | None
) -> int:
    """Write a row for each suggestion, and return the number of documents."""
    ids = DistinctIds()
    with new_workbook(path) as workbook:
        review = workbook.add_sheet("review", _REVIEW_COLUMNS, frozen_columns=3)
        texts = workbook.add_sheet("documents", _TEXT_COLUMNS)
        for one in tagged:
            id = ids.add(one.id)
            existing = _existing(one.document, names)
            _add_suggestions(review, id, one, existing, model, threshold)
            _add_text(texts, id, one.document, existing)
        review.offer("decision", ["yes", "no"], hint="Choose yes or no, or leave the cell empty.")
        review.highlight("decision", "yes", _GREEN)
        review.highlight("decision", "no", _RED)
        review.highlight("automatic", "yes", "#DDEBF7")
        if len(model.taxonomy) <= _MOST_LISTED_LABELS:
            review.offer("add", _list_labels(workbook, model, names), hint="")
        _add_instructions(workbook, threshold)
    return len(ids.taken)


def _existing(document: Document, names: Names) -> dict[str, str]:
    """Return the names of the record's own labels by id. An unknown one stays as it is spelled."""
    existing = {}
    for text in document.labels:
        label = names.taxonomy.get(text)
        existing[label.id if label else text] = names[label.id] if label else text
    return existing


def _add_suggestions(
    sheet: Sheet,
    id: str,
    one: Tagged,
    existing: dict[str, str],
    model: Any,
    threshold: float | None,
) -> None:
    text = _body(one.document)
    title = one.document.title or " ".join(text[:_EXCERPT_LENGTH].split())[:_TITLE_LENGTH] + CUT
    excerpt = text if len(text) <= _EXCERPT_LENGTH else text[:_EXCERPT_LENGTH] + CUT
    shared = {"document": id, "title": title, "text": " ".join(excerpt.split())}
    shared["existing"] = "; ".join(existing.values())
    ranking = [(label, score) for label, _, score in one.labels]
    evidence = [""] * len(ranking)
    if isinstance(model, Tagger):
        evidence = [_in_words(x) for x in explanations(model, one.document, ranking, topn=3)]
    rows: list[dict[str, Any]] = [
        {
            "name": name,
            "score": round(score, 6),
            "automatic": _reaches(score, threshold),
            "evidence": "; ".join(filter(None, [_ALREADY_THERE * (label in existing), reasons])),
            "notation": "; ".join(model.taxonomy[label].notations),
            "label": label,
        }
        for (label, name, score), reasons in zip(one.labels, evidence, strict=True)
    ]
    for place, row in enumerate(rows or [{"evidence": "No suggestions"}]):
        cells = shared | row
        sheet.append([cells.get(x.header) for x in _REVIEW_COLUMNS], ruled=place == 0)


def _reaches(score: float, threshold: float | None) -> str | None:
    if threshold is None:
        return None
    return "yes" if score >= threshold else "no"


def _in_words(explanation: Explanation) -> str:
    phrases = list(dict.fromkeys(" ".join(x.phrase.split()).lower() for x in explanation.matches))
    words = [word for word, weight in explanation.words if weight > 0 and word not in phrases]
    parts = []
    if phrases:
        parts.append("mentions " + ", ".join(f"“{phrase}”" for phrase in phrases[:3]))
    if words:
        parts.append("words: " + ", ".join(words))
    if not explanation.examples:
        parts.append("never used before")
    return "; ".join(parts)


def _add_text(sheet: Sheet, id: str, document: Document, existing: dict[str, str]) -> None:
    text = _body(document)
    for part, start in enumerate(range(0, max(len(text), 1), _PART_LENGTH), 1):
        title, ids = (document.title, "\n".join(existing)) if part == 1 else ("", "")
        sheet.append([id, part, title, text[start : start + _PART_LENGTH], ids], ruled=part == 1)


def _body(document: Document) -> str:
    return document.text if isinstance(document.text, str) else " ".join(document.text)


def _list_labels(workbook: Workbook, model: Any, names: Names) -> Sheet:
    columns = [Column("name", 50), Column("notation", 20), Column("label", 40)]
    sheet = workbook.add_sheet("vocabulary", [*columns, Column("synonyms", 80)])
    for label in sorted(model.taxonomy, key=lambda label: names[label.id].casefold()):
        name = names[label.id]
        others = dict.fromkeys([label.name, *label.names.values(), *label.synonyms])
        synonyms = BETWEEN_SYNONYMS.join(other for other in others if other != name)
        sheet.append([name, "; ".join(label.notations), label.id, synonyms])
    return sheet


def _add_instructions(workbook: Workbook, threshold: float | None) -> None:
    sheet = workbook.add_sheet(
        "how to", [Column("column", 20), Column("what to do", 90, wrap=True)]
    )
    for column, advice in _INSTRUCTIONS.items():
        if threshold is not None:
            sheet.append([column, advice.format(threshold=f"{threshold:.3f}")], ruled=True)
        elif column != "automatic":
            sheet.append([column, advice], ruled=True)
