"""Time Tagger beside Omikuji and PECOS XR-Linear, from raw text, each in a process of its own.

    pip install omikuji scikit-learn
    python -m venv pecos && pecos/bin/pip install "numpy<2" "scipy<1.14" scikit-learn
    pecos/bin/pip install --no-deps libpecos
    python benchmarks/tagger_speed.py pubmed --pecos-python pecos/bin/python
    python benchmarks/tagger_speed.py pubmed:300

Every system ranks 100 labels for each test document.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import records
import tagger_peers
import yardstick

from gensim_labels import Tagger

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


@contextmanager
def timed(result, name):
    cpu, wall = time.process_time(), time.perf_counter()
    yield
    result[f"{name} CPU s"] = time.process_time() - cpu
    result[f"{name} s"] = time.perf_counter() - wall


def measure_tagger(corpus, workers):
    task, result = tagger_peers.load(corpus), {}
    train, test = records.documents(task.train), records.documents(task.test)
    old, new = records.taxonomy(task.old_labels), records.taxonomy(task.labels)
    with timed(result, "train"):
        model = Tagger(train, taxonomy=old, workers=workers, progress=False)
    with timed(result, "update_taxonomy"):
        model.update_taxonomy(new)
    with timed(result, "predict"):
        rankings = model.predict(test, topn=100)
    result["documents per CPU s"] = len(test) / result["predict CPU s"]
    result["peak MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        result["file MB"] = path.stat().st_size / 1e6
        with timed(result, "load"):
            model = Tagger.load(path)
    singles = []
    for document in test[:200]:
        start = time.perf_counter()
        model.predict_one(document)
        singles.append(1000 * (time.perf_counter() - start))
    result["first document ms"], result["one document ms"] = singles[0], statistics.median(singles)
    return result | yardstick.score(task, rankings)


def run(name, *command):
    done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{name} failed:\n{done.stderr[-2000:]}")
    result = json.loads(done.stdout.splitlines()[-1])
    print(name, {key: round(value, 3) for key, value in result.items()}, flush=True)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--pecos-python")
    parser.add_argument("--only-tagger", type=int, metavar="WORKERS")
    args = parser.parse_args()
    if args.only_tagger:
        print(json.dumps(measure_tagger(args.corpus, args.only_tagger)))
        return
    tagger = sys.executable, __file__, args.corpus, "--only-tagger"
    one, two = run("Tagger", *tagger, "1"), run("Tagger, 2 workers", *tagger, "2")
    for step in ("train", "predict"):
        print(f"2 workers: {step} {one[f'{step} s'] / two[f'{step} s']:.2f}x as fast")
    for peer, python in (("pecos", args.pecos_python), ("omikuji", sys.executable)):
        if python:
            theirs = run(peer, python, tagger_peers.__file__, peer, args.corpus)
            for key in ("train CPU s", "documents per CPU s", "file MB", "peak MB"):
                print(f"Tagger / {peer}, {key}: {one[key] / theirs[key]:.2f}")


if __name__ == "__main__":
    main()
