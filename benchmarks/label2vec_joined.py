"""Score label vectors that join both papers' models against physicians' ratings (UMNSRS).

    python benchmarks/label2vec_quality.py sgd counts vocabulary --save vectors
    python benchmarks/label2vec_joined.py vectors

The parts always weigh the same, so nothing is fitted to the ratings. The text models are trained
on all of the abstracts, and kept in the same folder.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
import records
import vector_yardstick as yardstick
from gensim.models import KeyedVectors
from yardstick import DATA, read

from gensim_labels import AiTextML, Tagger

TEXT_MODELS = {"aitextml": AiTextML, "tagger": Tagger}


def joined(parts: list[KeyedVectors]) -> KeyedVectors:
    """Return vectors whose cosines are the means of the parts' cosines."""
    vectors = np.hstack([part.get_normed_vectors() for part in parts])
    result = KeyedVectors(vectors.shape[1])
    result.add_vectors(parts[0].index_to_key, vectors)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    taxonomy = yardstick.taxonomy(read(DATA / "pubmed/labels.jsonl.gz"))
    documents = records.documents(read(DATA / "pubmed/docs.jsonl.gz"))
    for name, model in TEXT_MODELS.items():
        if not (folder / f"{name}.kv").exists():
            model(documents, taxonomy=taxonomy, workers=1).lv.save(str(folder / f"{name}.kv"))

    names = ["sgd", "counts", "vocabulary", *TEXT_MODELS]
    vectors = {name: KeyedVectors.load(str(folder / f"{name}.kv")) for name in names}
    for size in (1, 2, 3):
        for chosen in combinations(names, size):
            if not {"sgd", "counts"} <= set(chosen):
                print(" + ".join(chosen), yardstick.umnsrs(joined([vectors[x] for x in chosen])))


if __name__ == "__main__":
    main()
