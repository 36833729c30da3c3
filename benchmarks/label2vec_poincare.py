"""Compare Label2Vec(taxonomy) with gensim's PoincareModel, on EDAM's hierarchy without its text.

    python benchmarks/label2vec_poincare.py

Both models see the whole hierarchy, and then rank a label's ancestors among all labels:
PoincareModel by distance, and Label2Vec by `probability`.
"""

import time
from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np
from gensim.models.poincare import PoincareModel
from yardstick import DATA, read

from gensim_labels import Label, Label2Vec, Taxonomy

SIZES = (2, 5, 10, 128)


def mean_average_precision(taxonomy: Taxonomy, scores_of: Callable[[str], list[float]]) -> float:
    """`scores_of` gives a label's score for each of `taxonomy.index.ids`."""
    ids, precisions = taxonomy.index.ids, []
    for id in ids[::8]:
        if ancestors := taxonomy.ancestors(id):
            ranked = [ids[row] for row in np.argsort(scores_of(id))[::-1] if ids[row] != id]
            ranks = [rank for rank, other in enumerate(ranked, 1) if other in ancestors]
            precisions.append(fmean(found / rank for found, rank in enumerate(ranks, 1)))
    return fmean(precisions)


def main() -> None:
    labels = read(DATA / "biotools/labels.jsonl.gz")
    taxonomy = Taxonomy(Label(x["id"], parents=x["parents"]) for x in labels)
    ids = taxonomy.index.ids
    relations = [(id, above) for id in ids for above in sorted(taxonomy.ancestors(id))]

    def nearness(model: PoincareModel, id: str) -> list[float]:
        return list(-model.kv.distances(id, ids))

    def probabilities(model: Label2Vec, id: str) -> list[float]:
        return [model.probability(id, other) for other in ids]

    for size in SIZES:
        began = time.process_time()
        poincare = PoincareModel(relations, size=size, seed=1)
        poincare.train(epochs=50)
        middle = time.process_time()
        ours = Label2Vec(taxonomy, vector_size=size, workers=1)
        ratio = (time.process_time() - middle) / (middle - began)
        theirs = mean_average_precision(taxonomy, partial(nearness, poincare))
        own = mean_average_precision(taxonomy, partial(probabilities, ours))
        print(
            f"{size} dimensions: Poincaré {theirs:.3f}, Label2Vec {own:.3f}, {ratio:.3f}× its time"
        )


if __name__ == "__main__":
    main()
