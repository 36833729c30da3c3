"""Time Tagger beside another version of it, each in a process of its own, on one worker.

    python benchmarks/tagger_release.py pubmed gnd --other-python release/bin/python
    python benchmarks/tagger_release.py --labels 1300000

Each version trains once on a corpus, and all else is measured on that model. --labels builds a
Tagger of so many synthetic labels.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import records
import yardstick

from gensim_labels import Label, Tagger, Taxonomy

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
TAGGED = 3000
TURNS = 3  # of tagging, of which the median counts


def seconds(call, clock=time.process_time):
    start = clock()
    call()
    return clock() - start


def load(corpus):
    """Give the yardstick's task, or for gnd the official training and development splits."""
    if corpus != "gnd":
        return yardstick.load(corpus)
    labels = yardstick.read(yardstick.DATA / corpus / "labels.jsonl.gz")
    docs = yardstick.read(yardstick.DATA / corpus / "docs.jsonl.gz")
    train, test = ([x for x in docs if x["split"] == split] for split in ("train", "dev"))
    return yardstick.Task(labels, labels, set(), train, random.Random(0).sample(test, TAGGED))


def measure(corpus):
    task = load(corpus)
    train, test = records.documents(task.train), records.documents(task.test)
    language = "german" if corpus in ("gnd", "library_de") else "english"
    taxonomy = records.taxonomy(task.old_labels)
    start = time.process_time()
    model = Tagger(train, taxonomy=taxonomy, language=language, workers=1, progress=False)
    result = {"training, CPU s": time.process_time() - start}
    if task.new:
        model.update_taxonomy(records.taxonomy(task.labels))
    model.predict(test[:1])

    def tagging(workers):
        model.workers = workers
        return seconds(lambda: model.predict(test, topn=100), time.perf_counter)

    turns = [(tagging(2), tagging(1)) for _ in range(TURNS)]
    two, one = map(statistics.median, zip(*turns, strict=True))
    result |= {"tagging, s": one, "speed-up of two workers": one / two}

    result["P@5"] = yardstick.score(task, model.predict(test, topn=100))["P@5"]

    branch = max(taxonomy.roots[:100], key=lambda id: len(taxonomy.descendants(id)))
    for name, options in (("one document, ms", {}), ("with within=, ms", {"within": branch})):
        times = [seconds(lambda x=x, o=options: model.predict_one(x, **o)) for x in test[:51]]
        result[name] = 1000 * statistics.median(times)

    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        result["file, MB"] = path.stat().st_size / 1e6
        result["mapped load, CPU s"] = seconds(lambda: Tagger.load(path, mmap="r"))
    new = Label("0", "Quantenkaffee", parents=branch)
    adding = seconds(lambda: (model.add_labels([new]), model.predict(test[:1])))
    correcting = seconds(lambda: (model.train(test[:10]), model.predict(test[:1])))
    return result | {"one label, CPU s": adding, "ten corrections, CPU s": correcting}


def compare(corpus, pythons):
    results = []
    for python in pythons:
        command = [python, __file__, corpus, "--measure"]
        done = subprocess.run(
            command, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True
        )
        results.append(json.loads(done.stdout.splitlines()[-1]))
    print(f"{corpus:<26}{'this':>10}{'other':>10}{'ratio':>10}")
    for name in results[0]:
        values = [result[name] for result in results]
        values += [values[0] / other for other in values[1:]]
        print(f"{name:<26}" + "".join(f"{value:>10.3f}" for value in values), flush=True)


def many_labels(count):
    rng = random.Random(0)
    words = ["".join(rng.choices("bdfgklmnprstaeiou", k=8)) for _ in range(count // 5)]
    start = time.process_time()
    taxonomy = Taxonomy(
        Label(f"L{n}", " ".join(rng.choices(words, k=3)), parents=[f"L{n // 10}"] * (n > 0))
        for n in range(count)
    )
    model = Tagger(taxonomy=taxonomy, workers=1, progress=False)
    model.predict_one(taxonomy["L1"].name)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kB
    print(f"{count:,} labels: {time.process_time() - start:.0f} CPU s, peak {peak:.1f} GB")
    name = taxonomy["L77"].name
    calls = {
        "a mistyped name": lambda: look_up(taxonomy, name[:-1] + "x"),
        "edit": lambda: taxonomy.edit(add=[Label("new", parents="L5")]),
        "a plain call": lambda: model.predict_one(name),
        "within=": lambda: model.predict_one(name, within="L1"),
    }
    for what, call in calls.items():
        first, *later = (seconds(call) for _ in range(6))
        print(f"  {what}: {first:.3f} s at first, then {statistics.median(later):.3f} s")


def look_up(taxonomy, name):
    with suppress(KeyError):
        return taxonomy[name]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--other-python")
    parser.add_argument("--labels", type=int)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    for corpus in args.corpora:
        if args.measure:
            print(json.dumps(measure(corpus)))
        else:
            compare(corpus, filter(None, [sys.executable, args.other_python]))
    if args.labels:
        many_labels(args.labels)


if __name__ == "__main__":
    main()
