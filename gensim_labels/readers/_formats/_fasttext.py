"""fastText's lines: words, and labels marked with `__label__`."""

import re
from collections.abc import Iterator

from gensim_labels.corpus import MAX_LABELS_PER_DOCUMENT, Document
from gensim_labels.readers._open import Source
from gensim_labels.readers._values import clean, unquoted

# Some writers put commas between the labels, or before the text.
_LABEL = re.compile(
    r"__label__(?<![^\s,]__label__)([^ \t]*?),?(?:(?<=,)(?=__label__)|[ \t]+(?:, )?|\Z)"
)


def documents(source: Source) -> Iterator[Document]:
    for number, line in source.lines():
        if line := clean(line):
            line = unquoted(line) if line[0] == '"' else line
            if line.count("__label__") > (limit := MAX_LABELS_PER_DOCUMENT):
                raise source.error(f"it has more than the limit of {limit:,} labels", number)
            pieces = _LABEL.split(line)
            yield source.document(number, "".join(pieces[::2]).strip(), pieces[1::2])
