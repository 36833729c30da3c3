"""Time an AiTextML epoch against an epoch of stock Doc2Vec with concatenation, and on two workers.

    python benchmarks/aitextml_speed.py [--every 24] [--model trained.model]

Both get the same ready tokens, and have their vocabulary built on all the training documents. Only
the epoch is timed. An epoch's cost changes as ranking improves, so `--model` times a late one too.
"""

import argparse
from collections import defaultdict
from statistics import median

import yardstick
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from records import documents, taxonomy

from gensim_labels import AiTextML, Document, tokenize


def epoch_seconds(model, corpus, workers):
    """gensim adds each epoch's time, and nothing else, to `total_train_time`."""
    model.workers, before = workers, model.total_train_time
    model.train(corpus, total_examples=len(corpus), epochs=1)
    return model.total_train_time - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", default="pubmed")
    parser.add_argument("--every", type=int, default=1, help="time every n-th document")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--model", help="an AiTextML that aitextml_quality.py trained")
    args = parser.parse_args()

    task = yardstick.load(args.corpus)
    corpus = [
        Document(tokenize(d.full_text, replace_numbers=True), d.labels, id=d.id)
        for d in documents(task.train)
    ]
    tagged = [TaggedDocument(list(d.text), [d.id]) for d in corpus]
    stock = Doc2Vec(dm_concat=1, window=2, negative=5, sample=0, min_count=11)
    stock.build_vocab(tagged)
    labels = taxonomy(task.old_labels)
    ours = {"first epochs": AiTextML(taxonomy=labels, mode="paper", progress=False)}
    ours["first epochs"].build_vocab(corpus)
    if args.model:
        ours["after training"] = AiTextML.load(args.model)
        ours["after training, no cap on draws"] = uncapped = AiTextML.load(args.model)
        uncapped.max_draws = None
    for model in ours.values():
        model.new_labels = "names"  # inferring them after each run would only add waiting

    print(f"{len(corpus[:: args.every]):,} documents an epoch; median (lowest to highest)")
    figures = defaultdict(list)
    for turn in range(args.repeats):  # in turns, so that a slow minute hits all alike
        first, second = (slice(2 * turn + n, None, args.every) for n in (0, 1))
        base = epoch_seconds(stock, tagged[first], 1)
        figures["stock: seconds"].append(base)
        figures["stock: gain of two workers"].append(base / epoch_seconds(stock, tagged[second], 2))
        for name, model in ours.items():
            one = epoch_seconds(model, corpus[first], 1)
            figures[f"{name}: seconds"].append(one)
            figures[f"{name}: times stock"].append(one / base)
            if model.max_draws:
                two = epoch_seconds(model, corpus[second], 2)
                figures[f"{name}: gain of two workers"].append(one / two)
    for name, values in figures.items():
        print(f"{name}: {median(values):.2f} ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()
