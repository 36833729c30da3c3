"""Label2Vec's CPU time and peak memory on synthetic label sets over MeSH.

    python benchmarks/label2vec_scale.py 12000000
    python benchmarks/label2vec_scale.py 12000000 --solver counts

The sets are real ones, drawn with replacement, with a fifth of their labels swapped for others, so
that the distinct pairs keep growing. They are streamed, and the time to make them is left out.
The vectors are scored by vector_yardstick.py, on real sets that were not drawn from.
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", type=int)
    parser.add_argument("--solver", choices=["counts", "sgd"], default="sgd")
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    labels, real, held_out = yardstick.load()
    options = {"taxonomy": yardstick.taxonomy(labels), "workers": args.workers, "progress": False}
    sets = SyntheticSets(real, args.sets)
    began = time.process_time()

    def report(what: str) -> None:
        seconds = time.process_time() - began - sets.seconds
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux gives kilobytes
        print(f"{what}: {seconds:.1f} CPU s, peak {peak:.2f} GB", flush=True)

    if args.solver == "sgd":
        model = Label2Vec(**options)
        pairs, _ = model.train(sets)
        report(f"{pairs:,} pairs, with {model.total_train_time:.0f} s of wall time in the epochs")
    else:
        counts = LabelCounts(sets, **options)
        report(repr(counts))
        model = Label2Vec(counts, solver="counts", **options)
        report("counted and trained")
    print(yardstick.score(labels, real, held_out, model.wv), f"loss {model.loss(held_out):.3f}")


if __name__ == "__main__":
    main()
