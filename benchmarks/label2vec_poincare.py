"""Compare Label2Vec(taxonomy) with gensim's PoincareModel, on gensim's sample of WordNet.

    python benchmarks/label2vec_poincare.py

The sample lists every ancestor of each mammal. Both models see all of it, and then rank each
label's ancestors among all labels: PoincareModel by distance, and Label2Vec by `probability`.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np
from gensim.models.poincare import PoincareModel, PoincareRelations
from gensim.test.utils import datapath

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
    relations = list(PoincareRelations(datapath("poincare_hypernyms_large.tsv")))
    relations = [(child, above) for child, above in relations if child != above]
    parents = defaultdict(list, {above: [] for _, above in relations})
    for child, above in relations:
        parents[child].append(above)
    taxonomy = Taxonomy(Label(id, parents=above) for id, above in parents.items())
    ids = taxonomy.index.ids
    print(taxonomy, f"{len(taxonomy.report.redundant_edges):,} of them redundant")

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
