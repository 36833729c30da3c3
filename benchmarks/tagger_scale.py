"""Train Tagger on a streamed, synthetic corpus of a multiple of pubmed's size.

    python benchmarks/tagger_scale.py 1
    python benchmarks/tagger_scale.py 10

The time to make the documents is left out. Their quality means nothing, so it is not scored.
"""

import argparse
import resource
import tempfile
import time
from collections import deque
from pathlib import Path

import records
import yardstick

from gensim_labels import Tagger


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("copies", type=int)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    task = yardstick.load("pubmed")
    taxonomy, test = records.taxonomy(task.labels), records.documents(task.test)
    start = time.process_time()
    deque(records.synthetic(task.train, 1), maxlen=0)
    ready = time.process_time()
    stream = records.synthetic(task.train, args.copies)
    model = Tagger(stream, taxonomy=taxonomy, workers=args.workers)
    trained = time.process_time()
    model.predict(test)
    rate = len(test) / (time.process_time() - trained)
    seconds = trained - ready - args.copies * (ready - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3  # Linux counts kB
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        size = path.stat().st_size / 1e6
    print(model)
    print(f"train {seconds:.0f} CPU s, {rate:.0f} documents per CPU s")
    print(f"peak {peak:.0f} MB, file {size:.0f} MB")


if __name__ == "__main__":
    main()
