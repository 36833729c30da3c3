"""Measure AiTextML and the paper's baselines on the yardstick's split, as its Tables 2 and 4 do.

    python benchmarks/aitextml_quality.py [--corpus pubmed] [--keep FOLDER]

"seen" ranks the labels that have training examples. "new" ranks the tenth that was held out.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import yardstick
from records import documents, taxonomy

from gensim_labels import AiTextML, evaluate
from gensim_labels.evaluation import Scores

VARIANTS = {
    "AiTextML": {},
    "no descriptions": {"doc_weight": 2 / 3, "label_weight": 0},
    "no cap on draws": {"max_draws": None},
}
MEASURES = ["rank_loss", "average_precision", "one_error"]


def trained(name, task, args):
    run = [Path(args.corpus).name, *name.split(), args.epochs]
    run += ["development", args.development] if args.development else []
    path = args.keep and args.keep / f"{'-'.join(map(str, run))}.model"
    if path and path.exists():
        return AiTextML.load(path)
    start = time.process_time()
    model = AiTextML(
        documents(task.train),
        taxonomy=taxonomy(task.old_labels),
        mode="paper",
        epochs=args.epochs,
        workers=args.workers,
        **VARIANTS[name],
    )
    print(f"{name}: {model}, trained in {time.process_time() - start:.0f} CPU s", flush=True)
    if path:
        model.save(path)
    return model


def yardstick_figures(model, task, test):
    start = time.process_time()
    mixed = model.predict(test, topn=100)
    seconds = round(time.process_time() - start, 1)
    new_only = model.predict(test, topn=100, labels=task.new)
    return yardstick.score(task, mixed, new_only) | {"predict CPU s": seconds}


def label_counts(task):
    return Counter(label for record in task.train for label in record["labels"])


def frequency_figures(task):
    """Score the ranking that ignores the text: the commonest labels first."""
    return yardstick.score(task, [label_counts(task).most_common(100)] * len(task.test))


def frequency_measures(task, test):
    """Give that ranking's measures among the seen labels. New labels all tie."""
    counts = label_counts(task)
    scores = np.broadcast_to(np.float32(list(counts.values())), (len(test), len(counts)))
    ranking = Scores(scores, labels=counts, taxonomy=taxonomy(task.labels))
    return evaluate(ranking, test, bands={"seen": set(counts)}, alone=True).loc["seen"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", default="pubmed")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=list(VARIANTS)[:2])
    parser.add_argument("--keep", type=Path, help="save the models here, and reuse those found")
    parser.add_argument(
        "--development",
        type=int,
        metavar="N",
        help="split the training part again, and train on every N-th document of it",
    )
    args = parser.parse_args()

    task = yardstick.load(args.corpus)
    if args.development:
        task = yardstick.development(task)
        task.train = task.train[:: args.development]
    test = documents(task.test)
    print("label frequency", frequency_figures(task), flush=True)
    rows = {("seen", "label frequency", ""): frequency_measures(task, test)}
    for name in args.variants:
        model = trained(name, task, args)
        model.update_taxonomy(taxonomy(task.labels))
        print(name, yardstick_figures(model, task, test), flush=True)
        rows["seen", name, ""] = evaluate(model, test, bands="seen", alone=True).loc["seen"]
        for method in ("infer", "names", "descriptions"):
            if method != model.new_labels:
                model.embed_new_labels(method)
            table = evaluate(model, test, bands={"new": task.new}, alone=True)
            rows["new", name, method] = table.loc["new"]
    print(pd.DataFrame(rows).T[MEASURES].round(4).to_string())


if __name__ == "__main__":
    main()
