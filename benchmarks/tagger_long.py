"""Score Tagger on whole FAO reports, after training on nothing, on parts of others, or on all.

    python benchmarks/tagger_long.py
    python benchmarks/tagger_long.py --split test

By default half of the training reports are tested, so that settings can be chosen.
"""

import argparse
import warnings
from dataclasses import replace
from statistics import fmean

import public
import records
import yardstick

from gensim_labels import DataWarning, Tagger

CHARACTERS = {"nothing": 0, "titles": 120, "openings": 5000, "whole texts": None}


def report(name, model, test):
    rankings = model.predict(records.documents(test), topn=20)
    figures = public.score(test, rankings)["all"]
    line = f"{name}: nDCG@5 {figures['nDCG@5']:.3f}, F1@5 {figures['F1@5']:.3f}"
    if model.calibrated:
        chosen = model.predict(records.documents(test), threshold=model.threshold_for())
        right = [id in x["labels"] for x, y in zip(test, chosen, strict=True) for id, _ in y]
        line += f"; at threshold_for() {len(right)} suggestions, precision {fmean(right):.3f}"
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    args = parser.parse_args()
    warnings.simplefilter("ignore", DataWarning)
    folder = yardstick.folder_of("fao")
    taxonomy = records.taxonomy(yardstick.read(folder / "labels.jsonl.gz"))
    reports = yardstick.read(folder / "docs.jsonl.gz")
    train, test = ([x for x in reports if x["split"] == split] for split in ("train", "test"))
    if args.split == "dev":
        train, test = train[::2], train[1::2]
    whole = records.documents(train)
    for name, size in CHARACTERS.items():
        documents = [replace(x, text=x.text[:size]) for x in whole if size != 0]
        model = Tagger(documents, taxonomy=taxonomy, workers=1)
        report(f"trained on {name}", model, test)
        if name == "titles":
            model.train(whole)
            report("  and then on the whole texts", model, test)


if __name__ == "__main__":
    main()
