"""Score Tagger with and without an encoder, from no training documents to all of them.

    python benchmarks/learning_curve.py biotools --picture curve.png
    python benchmarks/learning_curve.py pubmed --sizes 0 300 --test-size 500 --labels 3000

P@5 and F1 count the labels that the whole training split uses, so that a curve's points can be
compared. "Own" P@5 and F1 count only the sample's labels, as the yardstick would for that corpus.
"""

import argparse
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import records
import yardstick
from tagger_quality import LANGUAGES, figures

from gensim_labels import Tagger

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEASURES = ("P@5", "F1", "zero-shot AP")


class Remembering:
    """Encodes the labels and test documents once for all the points of a curve."""

    def __init__(self, name):
        from sentence_transformers import SentenceTransformer

        self.model, self.vectors = SentenceTransformer(name), {}

    def encode(self, texts):
        if new := [text for text in texts if text not in self.vectors]:
            self.vectors.update(zip(new, self.model.encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])


def narrowed(task, corpus, count):
    """Keep the commonest labels, new ones included. Most of the encoder's work is the labels."""
    docs = yardstick.read(yardstick.folder_of(corpus) / "docs.jsonl.gz")
    uses = Counter(label for doc in docs for label in doc["labels"])
    kept = {label for label, _ in uses.most_common(count)}

    def cut(rows, field):
        return [{**row, field: [id for id in row[field] if id in kept]} for row in rows]

    return yardstick.Task(
        labels=[x for x in cut(task.labels, "parents") if x["id"] in kept],
        old_labels=[x for x in cut(task.old_labels, "parents") if x["id"] in kept],
        new=task.new & kept,
        train=[doc for doc in cut(task.train, "labels") if doc["labels"]],
        test=cut(task.test, "labels"),
    )


def point(corpus, task, size, encoder):
    sample = random.Random(0).sample(task.train, size) if size < len(task.train) else task.train
    model = Tagger(
        records.documents(sample),
        taxonomy=records.taxonomy(task.old_labels if size else task.labels),
        language=LANGUAGES.get(corpus, "english"),
        encoder=encoder,
        workers=1,
    )
    model.update_taxonomy(records.taxonomy(task.labels))
    scores, rankings = figures(model, task)
    found = {name: scores[name] for name in MEASURES}
    if sample:
        own = yardstick.score(replace(task, train=sample), rankings)
        found |= {"own P@5": own["P@5"], "own F1": own["F1"]}
    return found


def draw(path, title, sizes, curves):
    """`curves` has a list of points, one for each size, under each line's name."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.3), layout="constrained")
    for axes, measure in zip(figure.subplots(1, len(MEASURES)), MEASURES, strict=True):
        for (name, points), style in zip(curves.items(), ("o--", "s-"), strict=True):
            axes.plot(sizes, [one[measure] for one in points], style, label=name, markersize=4)
        axes.set_xscale("symlog", linthresh=30, linscale=0.6)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes], fontsize=8)
        axes.set_xticks([], minor=True)
        axes.set(title=measure, xlabel="training documents")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].legend(frameon=False, reverse=True)
    figure.suptitle(title)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--sizes", nargs="+", default=["0", "30", "100", "300", "1000", "all"])
    parser.add_argument("--test-size", type=int, default=1500)
    parser.add_argument("--labels", type=int, help="keep only so many of the commonest")
    parser.add_argument("--encoder", help="the default is a MiniLM that suits the language")
    parser.add_argument("--picture", help="where to write the curves")
    args = parser.parse_args()
    task = yardstick.load(args.corpus)
    task.test = task.test[: args.test_size]
    if args.labels:
        task = narrowed(task, args.corpus, args.labels)
    name = args.encoder or (MULTILINGUAL if args.corpus in LANGUAGES else ENGLISH)
    sizes = [len(task.train) if size == "all" else int(size) for size in args.sizes]

    curves = {}
    for line, encoder in (("no encoder", None), (name.rpartition("/")[2], Remembering(name))):
        curves[line] = []
        for size in sizes:
            curves[line].append(point(args.corpus, task, size, encoder))
            print(f"{args.corpus}, {size:,} documents, {line}:", curves[line][-1], flush=True)
    if args.picture:
        draw(args.picture, f"Tagger on {args.corpus}", sizes, curves)


if __name__ == "__main__":
    main()
