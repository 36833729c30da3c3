"""Tell a table of documents from a table of labels, by its header."""

from collections.abc import Sequence

from gensim_labels.readers._tables._headers import CORPUS, VOCABULARY, key

_HIERARCHY = {"parent", "child", "children", "level", "synonyms"}


def holds_documents(header: Sequence[str]) -> bool | None:
    """Give None where the header would suit either kind."""
    as_labels, as_documents = VOCABULARY.roles(header), CORPUS.roles(header)
    keys = {key(name) for name in header}
    label_columns = {key(header[at]) for at in as_documents.get("labels", ())}
    has_body = bool(keys & set(CORPUS.tiers["text"][0].split()))
    has_label_lists = any(name.endswith(("s", "meshmajor")) for name in label_columns - {"class"})
    if has_body and label_columns and ("children" not in as_labels):
        return True
    if as_labels.keys() & _HIERARCHY:
        return False
    if "name" in keys or "preflabel" in keys:
        return None if has_body or label_columns else False
    return True if has_body or has_label_lists else None
