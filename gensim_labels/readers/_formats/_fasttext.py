"""fastText's lines: words, and labels marked with `__label__`."""

import re
from collections import Counter
from collections.abc import Iterator

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.readers._open import Source
from gensim_labels.readers._values import clean, unquoted

# Some writers put commas between the labels, or before the text.
_LABEL = re.compile(
    r"__label__(?<![^\s,]__label__)([^ \t]*?),?(?:(?<=,)(?=__label__)|[ \t]+(?:, )?|\Z)"
)
_LABEL_TO_A_COMMA = re.compile(r"__label__(?<![^\s,]__label__)([^ \t,]*),?[ \t]*(?:, )?")


def _commas_end_labels(source: Source) -> bool:
    """Tell "__label__soup,leeks and peas" from a label that has a comma, such as "1,2-diol"."""
    lines = [line for line in source.preview().split("\n")[:1000] if line.strip()]
    labels = [label for line in lines for label in _LABEL.findall(line)]
    stems = Counter(label.partition(",")[0] for label in set(labels))
    with_comma = [label for label in labels if re.search(",[^_]", label)]
    if len(lines) < 2 or not with_comma:
        return False
    # A first word of the text makes each use of a label differ.
    varying = sum(stems[label.partition(",")[0]] > 1 for label in with_comma)
    return len(with_comma) >= len(lines) or varying > 0.9 * len(with_comma)


def documents(source: Source) -> Iterator[Document]:
    label = _LABEL_TO_A_COMMA if _commas_end_labels(source) else _LABEL
    for number, line in source.lines():
        line = clean(line)
        if line:
            line = unquoted(line) if line[0] == '"' else line
            limit = MAX_LABELS_PER_DOCUMENT
            if line.count("__label__") > limit:
                raise source.error(f"it has more than the limit of {limit:,} labels", number)
            pieces = label.split(line)
            text = "".join(pieces[::2]).strip()
            if text.startswith('"') and line.endswith(f",{text}"):  # a cell of CSV
                text = unquoted(text)
            yield source.document(number, text, pieces[1::2])
