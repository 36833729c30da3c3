"""A folder of .txt files, each perhaps with its labels in Annif's .tsv or Maui's .key file."""

from collections.abc import Iterator
from pathlib import Path

from gensim_labels.corpus import Document
from gensim_labels.errors import examples
from gensim_labels.readers._open import Source, natural_order
from gensim_labels.readers._problems import RECORD
from gensim_labels.readers._values import as_id, clean


def text_files(source: Source) -> tuple[list[str], dict[str, Path]]:
    """Return the stems of the texts, and all that the folder holds, by name."""
    folder = Path(source.path)
    files = {x.stem + x.suffix.lower(): x for x in folder.glob("*") if not x.name.startswith(".")}
    stems = [x.stem for name, x in files.items() if name.endswith(".txt") and x.is_file()]
    if not stems:
        example = str(folder / "*.xml.gz")
        raise source.error(f"it is no folder of .txt files. Name its files, as in {example!r}.")
    return sorted(stems, key=natural_order), files


def documents(source: Source) -> Iterator[Document]:
    stems, files = text_files(source)
    for stem in stems:
        text = clean(_read(source, files.pop(f"{stem}.txt")))
        beside = [files.pop(name) for name in (f"{stem}.tsv", f"{stem}.key") if name in files]
        lines = _read(source, beside[0]).split("\n") if beside else []
        # A line is a name, a URI and its name, or a name and how many indexers chose it.
        labels = [as_id(line.strip().partition("\t")[0]) for line in lines]
        yield source.document(None, text, list(filter(None, labels)), id=stem)
    if files:
        source.warn(f"left out what is no .txt file nor its labels ({examples(files)})")


def _read(folder: Source, path: Path) -> str:
    source, text = Source(folder.options, str(path), str(path)), ""
    for _, chunk in source.chunks():
        text += chunk
        source.check(len(text), RECORD)
    return text
