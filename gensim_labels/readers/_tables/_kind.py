"""Tell a corpus from a vocabulary by its headers."""

import re
from collections.abc import Sequence

from gensim_labels.readers._problems import COLUMNS
from gensim_labels.readers._tables._document_headers import BODY, CORPUS
from gensim_labels.readers._tables._label_headers import NOUN, VOCABULARY
from gensim_labels.readers._tables._schema import is_annif_vocabulary, key, respelled


def holds_documents(header: Sequence[str]) -> bool | None:
    """Tell a table of documents from one of labels. None means that the header suits either."""
    if len(header) > COLUMNS.most:
        return None
    as_labels, as_documents = VOCABULARY.roles(header), CORPUS.roles(header)
    keys = [key(name) for name in respelled(header)]
    label_columns = {keys[at] for at in as_documents.get("labels", ())}
    has_body = any(re.fullmatch(BODY, name) for name in keys)
    has_label_lists = any(name.endswith(("s", "meshmajor")) for name in label_columns - {"class"})
    if has_body and label_columns and ("children" not in as_labels):
        return True
    if as_labels.keys() & {"parent", "child", "children", "level", "synonyms"}:
        return False
    has_codes = any(re.fullmatch(f"{NOUN}?code|notation", name) for name in keys)
    is_coded_text = has_codes or {"id", "text", "description"} == set(keys)
    if has_body and is_coded_text and not label_columns:
        return None  # "text" may be a code's name
    if "name" in keys or "preflabel" in keys or is_annif_vocabulary(header):
        return None if has_body or label_columns - {"labelid"} else False
    return True if has_body or has_label_lists else None
