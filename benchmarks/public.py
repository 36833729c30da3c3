"""Score Tagger and the audit on public benchmarks with official splits and published figures.

    python benchmarks/public.py gnd
    python benchmarks/public.py gnd --encoder NAME --sample 2000
    python benchmarks/public.py esco --split test --encoder NAME
    python benchmarks/public.py reuters
    python benchmarks/public.py completion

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
from curation_yardstick import Placement

from gensim_labels import Tagger, audit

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


def reuters():
    """Give the micro F1 of the test split, at the threshold that the model chooses itself."""
    folder = yardstick.folder_of("reuters")
    docs = yardstick.read(folder / "docs.jsonl.gz")
    train, test = ([doc for doc in docs if doc["split"] == name] for name in ("train", "test"))
    taxonomy = records.taxonomy(yardstick.read(folder / "labels.jsonl.gz"))
    model = Tagger(records.documents(train), taxonomy=taxonomy, workers=1)
    rankings = model.predict(records.documents(test), threshold=model.threshold_for())
    pairs = zip(rankings, test, strict=True)
    hits = sum(id in doc["labels"] for ranking, doc in pairs for id, _ in ranking)
    total = sum(map(len, rankings)) + sum(len(doc["labels"]) for doc in test)
    print(f"reuters test: micro F1 {2 * hits / total:.3f}")


def completion():
    """Place the test labels of three vocabularies among their training labels."""
    for name in ("mesh", "food", "verbs"):
        rows = yardstick.read(yardstick.DATA / "completion" / f"{name}.jsonl.gz")
        old, new = ([x for x in rows if x["split"] == part] for part in ("train", "test"))
        orphans = records.taxonomy([{**x, "parents": []} for x in new])
        found = audit.suggest_parents(records.taxonomy(old), orphans, workers=1)
        task = Placement(old, [], new, {x["id"]: set(x["parents"]) for x in new})
        print(name, task.score(found.groupby("label").parent.apply(list).to_dict()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", choices=[*LANGUAGES, "reuters", "completion"])
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--sample", type=int, help="score a fixed sample of the split")
    parser.add_argument("--encoder", help="a model hub's name or a folder")
    args = parser.parse_args()
    if args.corpus == "reuters":
        reuters()
    elif args.corpus == "completion":
        completion()
    else:
        run(**vars(args))


if __name__ == "__main__":
    main()
