"""Time Label2Vec beside a peer in the same run, on the MeSH label sets. Use an idle machine.

python benchmarks/label2vec_speed.py sgd       # against stock skip-gram, and with two workers
python benchmarks/label2vec_speed.py workers   # the counts solver with one worker and with two
python benchmarks/label2vec_speed.py race      # the counts solver against SGD, at the paper's loss
python benchmarks/label2vec_speed.py kernel    # GFLOP/s beside a BLAS matrix product's
python benchmarks/label2vec_speed.py limits    # one huge set, and a deep hierarchy
"""

import argparse
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import vector_yardstick as yardstick
from label2vec_quality import PAPER
from threadpoolctl import threadpool_limits

from gensim_labels import Label, Label2Vec, LabelCounts, LabelPairs, Taxonomy
from gensim_labels.label2vec._tiles import padded

SGD_SETS = 60_000


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def best_of(repeats: int, work: Callable[[], Any]) -> float:
    return min(timeit.repeat(work, repeat=repeats, number=1))


def sgd(taxonomy: Taxonomy, sets: yardstick.LabelSets) -> None:
    sets = sets[:SGD_SETS]

    def rate(name: str, model: Any, targets: list[str]) -> float:
        depths = {id: len(model.wv.get_vecattr(id, "code")) for id in model.wv.index_to_key}
        nodes = sum(map(depths.__getitem__, targets))
        before = model.total_train_time  # gensim's own clock, which covers the epoch alone
        _, call = timed(lambda: model.train(sets, total_examples=len(sets), epochs=1))
        seconds = model.total_train_time - before
        millions = nodes / seconds / 1e6, len(targets) / seconds / 1e6
        print(f"{name}: {millions[0]:.1f} M nodes/s, {millions[1]:.2f} M pairs/s")
        print(f"  epoch {seconds:.1f} s; the whole call, with reading, {call:.1f} s")
        return nodes / seconds

    peer = yardstick.stock_word2vec(sets, epochs=1, workers=1)
    stock = rate("stock", peer, [target for _, target, _ in LabelPairs(sets)])
    model = Label2Vec(taxonomy=taxonomy, workers=1, **PAPER)
    model.build_vocab(sets)
    targets = [target for _, target, _ in LabelPairs(sets, taxonomy)]
    one = rate("one worker", model, targets)
    model.build_vocab(sets)
    model.workers = 2
    two = rate("two workers", model, targets)
    print(f"nodes a second: {one / stock:.2f}× stock; two workers {two / one:.2f}× one")


def workers(taxonomy: Taxonomy, sets: yardstick.LabelSets) -> None:
    def train(workers: int) -> tuple[Any, float]:
        return timed(lambda: Label2Vec(sets, taxonomy=taxonomy, solver="counts", workers=workers))

    (a, one), (b, two) = train(1), train(2)
    is_same = np.array_equal(a.wv.vectors, b.wv.vectors)
    print(f"one worker: {one:.1f} s; two workers: {two:.1f} s; same vectors: {is_same}")


def race(taxonomy: Taxonomy, sets: yardstick.LabelSets) -> None:
    def train(**options: Any) -> tuple[Any, float]:
        return timed(lambda: Label2Vec(sets, taxonomy=taxonomy, mode="paper", workers=1, **options))

    model, _ = train(epochs=1)
    print(f"SGD, 10 × one epoch: {10 * model.total_train_time:.0f} s")
    model, seconds = train(solver="counts", epochs=11)
    print(f"counts, 11 epochs: loss {model.loss(sets):.3f} in {seconds:.1f} s")


def kernel(taxonomy: Taxonomy, sets: yardstick.LabelSets) -> None:
    summed = LabelCounts(sets)
    model = Label2Vec(summed, taxonomy=taxonomy, solver="counts", epochs=2, workers=1)
    tiles = model._summer().tiles(model._totals, model._tree)
    weights = padded(model.wv.vectors[tiles.rows]), padded(model.syn1[tiles.nodes])
    gradients = [padded(array) for array in weights]
    terms = tiles.evaluate(*weights).terms
    seconds = best_of(4, lambda: tiles.evaluate(*weights, *gradients))
    square = np.ones((2000, 2000), dtype=np.float32)
    with threadpool_limits(1):
        blas = 2 * len(square) ** 3 / best_of(4, lambda: square @ square)
    flops = 6 * model.vector_size * terms / seconds  # one dot product and two scaled additions
    print(f"{tiles.pairs:,} pairs, {terms:,} terms, {seconds:.2f} s a pass")
    print(f"{flops / 1e9:.1f} GFLOP/s; BLAS {blas / 1e9:.1f} GFLOP/s")


def limits(taxonomy: Taxonomy, sets: yardstick.LabelSets) -> None:
    """Time odd input beside ordinary input with as many labels."""

    def seconds(corpus: yardstick.LabelSets, taxonomy: Taxonomy | None = None) -> float:
        return timed(lambda: Label2Vec(corpus, taxonomy=taxonomy, workers=1))[1]

    ids = [f"L{n}" for n in range(19_999)]
    base = np.random.default_rng(0).choice(ids[:1250], (2000, 5)).tolist()
    for size in (1250, 10_000):
        in_small_sets = [ids[start : start + 10] for start in range(0, size, 10)]
        huge, usual = seconds([*base, ids[:size]]), seconds(base + in_small_sets)
        print(f"one set of {size:,}: {huge:.1f} s, {huge / usual:.1f}× those labels in sets of 10")

    def tree(children: int) -> Taxonomy:
        below = (Label(id, parents=ids[n // children]) for n, id in enumerate(ids[1:]))
        return Taxonomy([Label(ids[0]), *below])

    deep, usual = seconds(base, tree(children=1)), seconds(base, tree(children=10))
    print(f"{len(ids):,} deep: {deep:.1f} s, {deep / usual:.1f}× a tree with ten children a label")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sgd, workers, race, kernel, limits)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    chosen = parser.parse_args().parts
    labels, train, _ = yardstick.load()
    for name in chosen:
        parts[name](yardstick.taxonomy(labels), train)
