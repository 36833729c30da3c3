"""fastText's lines: words, and labels marked with `__label__`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gensim_labels.corpus import Document
from gensim_labels.errors import InputError
from gensim_labels.readers._input._source import Source
from gensim_labels.readers._values import clean

# Some writers join the labels with commas.
_LABEL = re.compile(r"(?<![^\s,])__label__([^ \t]*?)(?:,(?=__label__)|[ \t]+|\Z)")


@dataclass
class FastText:
    source: Source

    def __iter__(self) -> Iterator[Document]:
        for number, line in self.source.lines():
            if line := clean(line):
                pieces = _LABEL.split(line)
                try:
                    document = Document("".join(pieces[::2]).strip(), pieces[1::2])
                except InputError as error:
                    raise self.source.error(error, number) from None
                yield document
