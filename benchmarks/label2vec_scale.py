"""Label2Vec's CPU time and peak memory on synthetic label sets over MeSH.

    python benchmarks/label2vec_scale.py 12000000
    python benchmarks/label2vec_scale.py 35000 --solver sgd

The sets are real ones, drawn with replacement, with a fifth of their labels swapped for others, so
that the distinct pairs keep growing. They are streamed, and the time to make them is left out.
"""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np
import vector_yardstick as yardstick

from gensim_labels import Label2Vec, LabelCounts
from gensim_labels._utils.ragged import Ragged, blocks

SWAPPED = 0.2
SGD_SAMPLE = 20_000


class SyntheticSets:
    def __init__(self, real: yardstick.LabelSets, count: int) -> None:
        uses = Counter(label for labels in real for label in labels)
        row = {label: n for n, label in enumerate(uses)}
        self._ids, self._count = np.array(list(uses), dtype=object), count
        self._real = Ragged.from_lists(map(row.get, labels) for labels in real)
        self._odds = np.array(list(uses.values())) ** 0.75
        self.seconds = 0.0

    def __iter__(self) -> Iterator[list[str]]:
        rng = np.random.default_rng(0)
        for block in blocks(self._count, 20_000):
            began = time.process_time()
            sets = self._real.take(rng.integers(len(self._real), size=block.stop - block.start))
            swap = np.flatnonzero(rng.random(len(sets.values)) < SWAPPED)
            sets.values[swap] = rng.choice(
                len(self._ids), len(swap), p=self._odds / self._odds.sum()
            )
            ids, ends = self._ids[sets.values].tolist(), sets.offsets.tolist()
            made = [ids[ends[n] : ends[n + 1]] for n in range(len(sets))]
            self.seconds += time.process_time() - began
            yield from made


def report(what: str, seconds: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux gives kilobytes
    print(f"{what}: {seconds:.1f} CPU s, peak {peak:.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", type=int)
    parser.add_argument("--solver", choices=["counts", "sgd"], default="counts")
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    labels, real, _ = yardstick.load()
    options = {"taxonomy": yardstick.taxonomy(labels), "workers": args.workers, "progress": False}
    sets, sample = SyntheticSets(real, args.sets), list(SyntheticSets(real, SGD_SAMPLE))
    del labels, real
    began = time.process_time()
    if args.solver == "sgd":
        Label2Vec(sets, epochs=1, **options)
        report(f"one SGD epoch over {args.sets:,} sets", time.process_time() - began - sets.seconds)
        return
    counts = LabelCounts(sets, **options)
    report(repr(counts), time.process_time() - began - sets.seconds)
    Label2Vec(counts, solver="counts", **options)
    report("counted and trained", time.process_time() - began - sets.seconds)

    model = Label2Vec(sample[:10], epochs=1, init="random", **options)
    began = time.process_time()
    model.train(sample)
    epoch = (time.process_time() - began) * args.sets / SGD_SAMPLE
    print(f"one SGD epoch, extrapolated from {SGD_SAMPLE:,} sets: {epoch:.0f} CPU s")


if __name__ == "__main__":
    main()
