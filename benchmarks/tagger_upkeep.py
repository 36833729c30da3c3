"""Measure a Tagger as it is kept up over time: more documents, corrections and another vocabulary.

    python benchmarks/tagger_upkeep.py biotools
    python benchmarks/tagger_upkeep.py pubmed --only growth retiring

Everything is scored on the yardstick's test split, or with --development on a slice of its
training data.
"""

import argparse
import copy
import pickle
import random
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import records
import tagger_quality
import yardstick

from gensim_labels import DataWarning

FIRST_SHARE = 0.7  # of the documents; the others are too few to have the model fitted afresh
STEPS = 20
PRECISION = 0.7


def trained(corpus, task, documents):
    return tagger_quality.train(corpus, replace(task, train=documents), workers=1)


def quality(model, task):
    scores = yardstick.score(task, model.predict(records.documents(task.test), topn=100))
    return {name: scores[name] for name in ("P@5", "F1", "rare R@15")}


def delivered(model, test, known, **wanted):
    """Return the precision and recall on `test` at the threshold for what is `wanted`."""
    threshold = model.threshold_for(**wanted)
    rankings = model.predict(records.documents(test), topn=100, threshold=threshold)
    right = [
        id in x["labels"] for x, ranking in zip(test, rankings, strict=True) for id, _ in ranking
    ]
    gold = sum(id in known for x in test for id in x["labels"])
    return f"precision {np.mean(right):.3f}, recall {sum(right) / gold:.3f}"


def with_a_word_more(record, rng):
    words = record["text"].split()
    words.insert(rng.randint(0, len(words)), rng.choice(["also", "new", "revised", "indeed"]))
    return {**record, "id": f"{record['id']} again", "text": " ".join(words)}


def growth(corpus, task, first):
    later = records.documents(task.train[int(FIRST_SHARE * len(task.train)) :])
    print("  on the first documents:", quality(first, task))
    for name, make in (("", copy.deepcopy), (", without its examples", shared_copy)):
        for steps in (1, STEPS):
            model = make(first)
            for step in range(steps):
                model.train(later[step::steps])
            print(f"  and the rest in {steps} calls{name}:", quality(model, task), flush=True)


def shared_copy(model):
    return pickle.loads(pickle.dumps(model))


def corrections(corpus, task, first):
    """Take the best suggestion off 100 texts, and then give the model 1,000 more documents."""
    model, rng = copy.deepcopy(first), random.Random(0)
    texts = [x for x in task.test[:200] if len(x["labels"]) > 1][:100]
    removed = [ranking[0][0] for ranking in model.predict(records.documents(texts))]
    corrected = [
        {**x, "labels": [id for id in x["labels"] if id != best and id not in task.new]}
        for x, best in zip(texts, removed, strict=True)
    ]
    model.train(records.documents(corrected), unlabelled="negative")
    model.train(records.documents(task.train[-1000:]))
    near = [with_a_word_more(x, rng) for x in texts]
    for name, asked in (("the very text", texts), ("with a word more", near)):
        rankings = model.predict(records.documents(asked), threshold=0.1)
        held = sum(id not in dict(x) for id, x in zip(removed, rankings, strict=True))
        print(f"  {name}: {held} of {len(texts)} hold")


def new_labels(corpus, task, first):
    """Add labels to a model of half the documents, and have the other half fit it afresh."""
    half = len(task.train) // 2
    model = trained(corpus, task, task.train[:half])
    model.update_taxonomy(records.taxonomy(task.labels))
    by_id = {x["id"]: x for x in yardstick.read(yardstick.DATA / corpus / "docs.jsonl.gz")}
    known = {label["id"] for label in task.labels}
    whole = [
        {**x, "labels": [id for id in by_id[x["id"]]["labels"] if id in known]}
        for x in task.train[half:]
    ]
    firsts = {id: x["id"] for x in reversed(whole) for id in task.new.intersection(x["labels"])}
    one_each = [
        {**x, "labels": [id for id in x["labels"] if firsts.get(id, x["id"]) == x["id"]]}
        for x in whole
    ]

    def report(name, model):
        rankings = model.predict(records.documents(task.test), topn=100)
        pairs = zip(task.test, rankings, strict=True)
        sure = [id in x["labels"] for x, y in pairs for id, s in y if id in task.new and s > 0.3]
        recall = yardstick.score(task, rankings)["new R@15"]
        print(f"  {name}: new R@15 {recall}; {sum(sure)} of {len(sure)} over 0.3 right", flush=True)

    report("as added", model)
    for name, documents in (("one example each", one_each), ("all their examples", whole)):
        refitted = copy.deepcopy(model)
        refitted.train(records.documents(documents))
        report(f"fitted afresh with {name}", refitted)


def retiring(corpus, task, first):
    """Retire the commonest labels, which have a third of all uses."""
    uses = Counter(id for x in task.train for id in x["labels"]).most_common()
    shares = np.cumsum([count for _, count in uses]) / sum(count for _, count in uses)
    model = copy.deepcopy(first)
    print("  before:", delivered(model, task.test, model.taxonomy.index.row, precision=PRECISION))
    retired = [id for id, _ in uses[: shares.searchsorted(1 / 3)]]
    model.update_taxonomy(model.taxonomy.edit(remove=retired))
    found = delivered(model, task.test, model.taxonomy.index.row, precision=PRECISION)
    print(f"  after retiring {len(retired)} labels:", found)


def near_copies(corpus, task, first):
    """Have 30% of 5,000 records twice, a word apart."""
    rng, originals = random.Random(0), task.train[:5000]
    again = [with_a_word_more(x, rng) for x in originals[:1500]]
    model = trained(corpus, task, originals + again)
    known = model.taxonomy.index.row
    print(" ", delivered(model, task.test, known, precision=PRECISION, confidence=0.95))


def main():
    trials = {x.__name__: x for x in (growth, corrections, new_labels, retiring, near_copies)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--only", nargs="+", choices=trials, default=list(trials))
    parser.add_argument("--development", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore", DataWarning)
    task = yardstick.load(args.corpus)
    task = yardstick.development(task) if args.development else task
    random.Random(0).shuffle(task.train)
    first = trained(args.corpus, task, task.train[: int(FIRST_SHARE * len(task.train))])
    for name in args.only:
        print(name)
        trials[name](args.corpus, task, first)


if __name__ == "__main__":
    main()
