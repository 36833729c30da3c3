"""Score Tagger on the public benchmarks that have official splits and published figures.

    python benchmarks/public.py gnd
    python benchmarks/public.py gnd --encoder NAME --sample 2000
    python benchmarks/public.py esco --split test --encoder NAME

`esco` has no training documents. Choose settings on `dev` only, and for `gnd` on its first, third,
fifth record and so on: a sample is drawn from the others.
"""

import argparse
import random
import time
from collections import defaultdict
from math import log2
from statistics import fmean

import records
import yardstick

from gensim_labels import Tagger

LANGUAGES = {"gnd": "german", "esco": "english"}


def measures(gold, ranked):
    def ndcg(k):
        gain = sum(1 / log2(place + 2) for place, id in enumerate(ranked[:k]) if id in gold)
        return gain / sum(1 / log2(place + 2) for place in range(min(k, len(gold))))

    hits = len(gold.intersection(ranked[:5]))
    return {
        "nDCG@5": ndcg(5),
        "nDCG@20": ndcg(20),
        "F1@5": 2 * hits / (5 + len(gold)),
        "RP@5": hits / min(5, len(gold)),
    }


def score(test, rankings):
    """Give means over the documents: all of them, and those of each language or subset."""
    groups = defaultdict(list)
    for doc, ranking in zip(test, rankings, strict=True):
        figures = measures(set(doc["labels"]), [id for id, _ in ranking])
        for group in ("all", doc.get("lang") or doc["subset"]):
            groups[group].append(figures)
    return {
        group: {name: round(fmean(row[name] for row in rows), 3) for name in rows[0]}
        for group, rows in groups.items()
    }


def run(corpus, split="dev", sample=None, encoder=None):
    folder = yardstick.folder_of(corpus)
    docs = yardstick.read(folder / "docs.jsonl.gz")
    train, test = ([doc for doc in docs if doc["split"] == name] for name in ("train", split))
    if not test:
        raise SystemExit(f"{folder} has no {split} split")
    if sample:
        untuned = test[1::2]
        test = random.Random(0).sample(untuned, min(sample, len(untuned)))
    taxonomy = records.taxonomy(yardstick.read(folder / "labels.jsonl.gz"))
    documents = records.documents(train)

    start = time.process_time()
    model = Tagger(
        documents, taxonomy=taxonomy, language=LANGUAGES[corpus], encoder=encoder, workers=1
    )
    trained = time.process_time()
    rankings = model.predict(records.documents(test), topn=20)
    rate = len(test) / (time.process_time() - trained)

    print(f"{corpus} {split}: training {trained - start:.0f} CPU s, {rate:.0f} documents a CPU s")
    for group, figures in score(test, rankings).items():
        print(f"  {group:9}", figures, flush=True)
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", choices=LANGUAGES)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--sample", type=int, help="score a fixed sample of the split")
    parser.add_argument("--encoder", help="a model hub's name or a folder")
    run(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
