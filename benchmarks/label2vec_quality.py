"""Score Label2Vec and stock Word2Vec, with one worker.

    python benchmarks/label2vec_quality.py stock sgd counts paper ablation vocabulary hierarchy
    python benchmarks/label2vec_quality.py stock sgd counts --corpus biotools

MeSH is scored by vector_yardstick.py, against UMNSRS too; the other corpora by `evaluate_vectors`.
"""

import argparse
import random
import time
from pathlib import Path
from typing import Any

import vector_yardstick as yardstick
from yardstick import DATA, read

from gensim_labels import Label, Label2Vec, Taxonomy, datasets
from gensim_labels.evaluation import evaluate_vectors

PAPER = {"mode": "paper", "epochs": 10}
SETTINGS: dict[str, dict[str, Any]] = {
    "sgd": {},
    "sgd-unsmoothed": {"smoothing": 0},
    "sgd-unsampled": {"sample": 0},
    "paper": PAPER,
    "ablation": {**PAPER, "hierarchy_weight": 0.0},
    "counts": {"solver": "counts"},
    "counts-unsmoothed": {"solver": "counts", "smoothing": 0},
    "counts-1": {"solver": "counts", "hierarchy_weight": 1.0},
}
TABLE_1 = ("Cardiovascular Diseases", "Diet Therapy", "Respiration Disorders")
HELD_OUT = 1500


def small_corpus(name: str) -> tuple[Any, yardstick.LabelSets, yardstick.LabelSets]:
    if name == "phenotypes":
        data = datasets.load_phenotypes()
        taxonomy, sets = data.taxonomy, [list(x.labels) for x in data.label_sets]
    else:
        taxonomy = yardstick.taxonomy(read(DATA / name / "labels.jsonl.gz"))
        sets = [row["labels"] for row in read(DATA / name / "docs.jsonl.gz")]
    random.Random(0).shuffle(sets)
    return taxonomy, sets[HELD_OUT:], sets[:HELD_OUT]


def trained(name: str, taxonomy: Taxonomy, sets: yardstick.LabelSets) -> Any:
    if name == "stock":
        return yardstick.stock_word2vec(sets, epochs=5, workers=1)
    if name == "vocabulary":
        return Label2Vec(taxonomy, workers=1)
    if name == "hierarchy":
        return Label2Vec(Taxonomy(Label(x.id, parents=x.parents) for x in taxonomy), workers=1)
    return Label2Vec(sets, taxonomy=taxonomy, workers=1, **SETTINGS[name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "models", nargs="+", choices=["stock", "vocabulary", "hierarchy", *SETTINGS]
    )
    parser.add_argument("--corpus", choices=["pubmed", "biotools", "phenotypes"], default="pubmed")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the vectors, as NAME.kv")
    args = parser.parse_args()
    if args.corpus == "pubmed":
        labels, train, test = yardstick.load()
        taxonomy = yardstick.taxonomy(labels)
    else:
        taxonomy, train, test = small_corpus(args.corpus)
    for name in args.models:
        began = time.process_time()
        model = trained(name, taxonomy, train)
        seconds = time.process_time() - began
        if args.corpus == "pubmed":
            figures = yardstick.score(labels, train, test, model.wv) | yardstick.umnsrs(model.wv)
        else:
            topn = 10 if args.corpus == "biotools" else 100  # it has under 800 labels
            table = evaluate_vectors(
                model.wv, taxonomy, train=train, test=test, completion_topn=topn
            )
            figures = table["score"].round(3).to_dict()
        if args.save:
            args.save.mkdir(parents=True, exist_ok=True)
            model.wv.save(str(args.save / f"{name}.kv"))
        if name in SETTINGS:
            figures["loss"] = round(model.loss(train), 3)
        print(name, figures, f"{seconds:.1f} CPU s", flush=True)
        if name in SETTINGS and args.corpus == "pubmed":
            print("  ", "; ".join(model.analogy(*TABLE_1, exclude_query=False)["name"]))


if __name__ == "__main__":
    main()
