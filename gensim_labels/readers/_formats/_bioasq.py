"""BioASQ's two MeSH files: `name=id` lines and `parent child` lines."""

from gensim_labels.readers._entries import Entry, Vocabulary
from gensim_labels.readers._open import Source
from gensim_labels.readers._problems import TRUNCATED
from gensim_labels.readers._values import clean


def read(source: Source) -> Vocabulary:
    has_names = "=" in source.preview().lstrip().partition("\n")[0]
    pairs: list[list[str]] = []
    for number, line in source.lines():
        if not (text := clean(line)):
            continue
        pair = [cell.strip() for cell in text.rsplit("=" if has_names else None, 1)]
        # Ids have 7 or 10 characters.
        if (
            pairs
            and not line.endswith("\n")
            and (len(pair) < 2 or len(pair[1]) < min(7, len(pairs[-1][1])))
        ):
            raise source.error(TRUNCATED, number)
        if len(pair) != 2 or not all(pair):
            form = "name=id" if has_names else "parent child"
            raise source.error(f"expected {form!r}, not {text!r:.60}", number)
        pairs.append(pair)
    return _names(pairs) if has_names else _edges(source, pairs)


def _names(pairs: list[list[str]]) -> Vocabulary:
    vocabulary = Vocabulary()
    for name, id in pairs:
        if (known := vocabulary.add(Entry(id, name))).name != name:
            known.synonyms.append(name)
    return vocabulary


def _edges(source: Source, pairs: list[list[str]]) -> Vocabulary:
    # Anyone can write pairs of MeSH ids. In BioASQ's order, the first column has the fewer ids.
    parents, children = ({pair[side] for pair in pairs} for side in (0, 1))
    if source.options.format is None and len(children) < 1.5 * len(parents):
        raise source.error(
            "pairs without a header are ambiguous. "
            'Pass columns=["parent", "child"] or columns=["child", "parent"].'
        )
    vocabulary = Vocabulary()
    for parent, child in pairs:
        vocabulary.add(Entry(parent))
        vocabulary.add(Entry(child, parents=[parent]))
    return vocabulary
