"""Score Tagger on the yardstick: train on the old labels, take the new release, predict.

    python benchmarks/tagger_quality.py pubmed biotools library_de
    python benchmarks/tagger_quality.py pubmed --further

--development scores on a slice of the training data, for choosing settings. --further also gives
the model five examples of each of 100 new labels, and scores the old labels again.
"""

import argparse
import time
from collections import defaultdict
from contextlib import suppress

import numpy as np
import records
import yardstick

from gensim_labels import InputError, Tagger

LANGUAGES = {"library_de": "german"}


def train(corpus, task, **options):
    return Tagger(
        records.documents(task.train),
        taxonomy=records.taxonomy(task.old_labels),
        language=LANGUAGES.get(corpus, "english"),
        **options,
    )


def figures(model, task):
    test = records.documents(task.test)
    mixed = model.predict(test, topn=100)
    return yardstick.score(task, mixed, model.predict(test, topn=100, labels=task.new)), mixed


def calibration(model, task, mixed):
    """Give the calibration error above 0.1, and the precision at two promised thresholds."""
    scores, right = np.array(
        [
            (s, x in d["labels"])
            for d, ranking in zip(task.test, mixed, strict=True)
            for x, s in ranking
        ]
    ).T
    above = scores > 0.1
    gaps = np.bincount((scores[above] * 10).astype(int), (scores - right)[above])
    result = {"calibration error": round(np.abs(gaps).sum() / above.sum(), 3)}
    for promised in (0.7, 0.9):
        with suppress(InputError):  # no threshold gave that precision on the held-out documents
            chosen = scores >= model.threshold_for(precision=promised)
            result[f"precision for {promised}"] = round(right[chosen].mean(), 3)
    return {name: float(value) for name, value in result.items()}


def further(model, task, corpus):
    """Train on first examples of new labels, which are training documents with all their labels."""
    trained_on = {doc["id"] for doc in task.train}
    by_label = defaultdict(list)
    for doc in yardstick.read(yardstick.DATA / corpus / "docs.jsonl.gz"):
        for label in task.new.intersection(doc["labels"]) if doc["id"] in trained_on else ():
            by_label[label].append(doc)
    taught = sorted(label for label, docs in by_label.items() if len(docs) >= 10)[:100]
    examples = {doc["id"]: doc for label in taught for doc in by_label[label][:5]}
    task.new = set(taught)
    print("  before:", figures(model, task)[0])
    start = time.process_time()
    model.train(records.documents(examples.values()))
    seconds = time.process_time() - start
    print(f"  {len(examples)} documents for {len(taught)} labels: {seconds:.1f} CPU s")
    print("  after: ", figures(model, task)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--further", action="store_true")
    parser.add_argument("--salt", default="u", help="another salt makes other labels new")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    for corpus in args.corpora:
        task = yardstick.load(corpus, args.salt)
        task = yardstick.development(task) if args.development else task
        model = train(corpus, task, workers=args.workers)
        model.update_taxonomy(records.taxonomy(task.labels))
        scores, mixed = figures(model, task)
        print(corpus, scores, calibration(model, task, mixed), flush=True)
        if args.further:
            further(model, task, corpus)


if __name__ == "__main__":
    main()
