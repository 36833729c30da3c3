"""Measure what documents without labels add to a few labelled ones, or to a vocabulary alone.

    python benchmarks/tagger_unlabelled.py biotools library_de --labelled 300 0

The labelled documents are a random sample of the yardstick's training split, and the others lose
their labels. P@5 counts the labels that the sample uses, or without one those of the whole split.
"""

import argparse
import random
import time
from dataclasses import replace

import records
import yardstick
from tagger_quality import train


def compare(corpus, task, labelled, seed):
    sample = random.Random(seed).sample(task.train, labelled)
    chosen = {doc["id"] for doc in sample}
    others = [{**doc, "labels": []} for doc in task.train if doc["id"] not in chosen]
    test = records.documents(task.test)
    for name, documents in (("alone", sample), ("with the others", sample + others)):
        start = time.process_time()
        model = train(corpus, replace(task, train=documents), unlabelled="skip", workers=1)
        seconds = time.process_time() - start
        rankings = model.predict(test, topn=100)
        scores = yardstick.score(replace(task, train=sample or task.train), rankings)
        print(
            f"{corpus}, {labelled} labelled, {name}: P@5 {scores['P@5']}, F1 {scores['F1']}, "
            f"{seconds:.0f} CPU s",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--labelled", nargs="+", type=int, default=[300])
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    args = parser.parse_args()
    for corpus in args.corpora:
        task = yardstick.load(corpus)
        task = yardstick.development(task) if args.development else task
        for labelled in args.labelled:
            compare(corpus, task, labelled, args.seed)


if __name__ == "__main__":
    main()
