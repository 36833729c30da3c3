"""Do Label2Vec's vectors help AiTextML as a start, as the label spaces paper proposes?

python benchmarks/aitextml_pretraining.py [--corpus biotools] [--epochs 5] [--seeds 1 2 3]
"""

import argparse

import pandas as pd
import yardstick
from aitextml_quality import frequency_figures
from records import documents, taxonomy

from gensim_labels import AiTextML, Label2Vec


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", default="biotools")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--modes", nargs="+", default=["paper", "words"])
    args = parser.parse_args()

    task = yardstick.load(args.corpus)
    train, test = documents(task.train), documents(task.test)
    rows = {("label frequency", "", ""): frequency_figures(task)}
    for mode in args.modes:
        size = AiTextML(mode=mode).vector_size
        for seed in args.seeds:
            common = {"taxonomy": taxonomy(task.old_labels), "workers": 1, "seed": seed}
            pretrained = Label2Vec(train, vector_size=size, solver="counts", **common)
            for start, vectors in {"default": None, "Label2Vec": pretrained}.items():
                model = AiTextML(
                    train, mode=mode, epochs=args.epochs, label_vectors=vectors, **common
                )
                rows[mode, start, seed] = yardstick.score(task, model.predict(test, topn=100))
    print(pd.DataFrame(rows).T[["P@1", "P@5", "F1", "rare R@15"]].to_string())


if __name__ == "__main__":
    main()
