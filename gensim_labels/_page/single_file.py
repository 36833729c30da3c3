"""The Explore view as one HTML file, with its data inside."""

import base64
import hashlib
import json
import re
from html import escape

import numpy as np

from gensim_labels._base.display import Names, model_languages
from gensim_labels._base.queries import label_vectors
from gensim_labels._page import exploration as limits
from gensim_labels._page.exploration import Exploration, Record
from gensim_labels._page.files import POLICY, static_files

# Each comes after those that it imports.
_MODULES = ("dom", "address", "search", "tree", "map", "explore", "embedded")
_IMPORT_OR_EXPORT = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)


def single_file(exploration: Exploration, rows: np.ndarray, title: str) -> str:
    """Return a page that holds the labels in `rows`, which must include their ancestors."""
    files = static_files()
    script = "\n".join(_IMPORT_OR_EXPORT.sub("", files[f"{name}.js"]) for name in _MODULES)
    style = files["page.css"]
    policy = f"{POLICY}; script-src {_hash(script)}; style-src {_hash(style)}"
    # Without "<", no text can end the element that holds it.
    data = json.dumps(_data(exploration, rows), separators=(",", ":")).replace("<", "\\u003c")
    parts = {
        "policy": policy,
        "title": escape(title),
        "style": style,
        "data": data,
        "script": script,
    }
    return files["embedded.html"].format(**parts)


def _hash(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def _data(exploration: Exploration, rows: np.ndarray) -> Record:
    """Return the labels as columns, in the order of the tree. They refer to each other by place."""
    taxonomy, languages = exploration.taxonomy, model_languages(exploration.model)
    rows = exploration.tree_order[np.isin(exploration.tree_order, rows)]
    labels = [taxonomy.index.labels[row] for row in rows.tolist()]
    ids = [label.id for label in labels]
    place_of = {id: place for place, id in enumerate(ids)}
    dots = exploration.dots(Names(taxonomy))
    return {
        "limits": {
            "completions": limits.COMPLETIONS,
            "children": limits.CHILDREN,
            "nearest": limits.NEAREST,
            "paths": limits.PATHS,
        },
        "summary": exploration.summary(),
        "languages": languages,
        "ids": ids,
        "names": [[label.name for label in labels]]
        + [[label.name_in(language) for label in labels] for language in languages[1:]],
        "descriptions": [label.description for label in labels],
        "synonyms": [label.synonyms for label in labels],
        "notations": [label.notations for label in labels],
        "parents": [[place_of[id] for id in label.parents] for label in labels],
        "counts": exploration.counts[rows].tolist(),
        "vectors": _as_bytes(label_vectors(exploration.model)[rows], exploration.has_vector[rows]),
        "places": exploration.places(ids),
        "dots": [place_of[id] for id in dots["ids"]],
        "categories": dots["categories"],
        "legends": [dots["legend"]]
        + [exploration.legend(Names(taxonomy, x)) for x in languages[1:]],
    }


def _as_bytes(vectors: np.ndarray, has_vector: np.ndarray) -> str:
    """Keep each direction in a byte for each dimension. A cosine changes by about 0.001."""
    vectors = np.where(has_vector[:, None], vectors, 0)
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    rounded = np.round(127 * vectors / np.where(largest > 0, largest, 1)).astype(np.int8)
    return base64.b64encode(rounded.tobytes()).decode()
