"""MeSH's tree numbers and top categories."""

import re

from gensim_labels.taxonomy._index import LabelIndex
from gensim_labels.taxonomy._label import Label
from gensim_labels.taxonomy._names import loose

CATEGORIES = {
    "A": "Anatomy",
    "B": "Organisms",
    "C": "Diseases",
    "D": "Chemicals and Drugs",
    "E": "Analytical, Diagnostic and Therapeutic Techniques, and Equipment",
    "F": "Psychiatry and Psychology",
    "G": "Phenomena and Processes",
    "H": "Disciplines and Occupations",
    "I": "Anthropology, Education, Sociology, and Social Phenomena",
    "J": "Technology, Industry, and Agriculture",
    "K": "Humanities",
    "L": "Information Science",
    "M": "Named Groups",
    "N": "Health Care",
    "V": "Publication Characteristics",
    "Z": "Geographicals",
}
_TREE_NUMBER = re.compile(rf"[{''.join(CATEGORIES)}]\d\d(\.\d{{1,3}})*")


def tree_numbers(label: Label) -> list[str]:
    return [code for code in label.notations if _TREE_NUMBER.fullmatch(code)]


def category_letter(name: str) -> str | None:
    """Return the letter of a category named as "Diseases" or "Diseases Category"."""
    wanted = loose(name).replace(",", "").removesuffix(" category")
    matches = (key for key, title in CATEGORIES.items() if loose(title).replace(",", "") == wanted)
    return next(matches, None)


def rows_under(index: LabelIndex, code: str) -> set[int]:
    """Return the rows at or below a tree number or a category's letter."""
    if code not in CATEGORIES and not _TREE_NUMBER.fullmatch(code):
        return set()
    prefix = code if code in CATEGORIES else f"{code}."
    return {
        row
        for row, notations in enumerate(index.labels.column("notations"))
        for number in notations
        if f"{number}.".startswith(prefix) and _TREE_NUMBER.fullmatch(number)
    }
