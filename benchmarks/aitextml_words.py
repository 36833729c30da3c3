"""Measure AiTextML's defaults beside label frequency, and time its fit against stock Doc2Vec.

    python benchmarks/aitextml_words.py pubmed biotools [--stock-every 4] [--doc-weight 0]

Our time is the whole fit from raw text, on one worker. The unit is one epoch of
`Doc2Vec(dm_concat=1)` with its other defaults, on ready tokens and without its vocabulary scan.
With `--stock-every N` that epoch is timed on every N-th document, and scaled up.
"""

import argparse
import tempfile
import time
from pathlib import Path

import yardstick
from aitextml_quality import frequency_figures, yardstick_figures
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.utils import simple_preprocess
from records import documents, taxonomy

from gensim_labels import AiTextML, Document


def stock_epoch_seconds(train, every):
    tagged = [TaggedDocument(simple_preprocess(x.full_text), [x.id]) for x in train]
    model = Doc2Vec(dm_concat=1, workers=1)
    model.build_vocab(tagged)
    sample = tagged[::every]
    start = time.process_time()
    model.train(sample, total_examples=len(sample), epochs=1)
    return (time.process_time() - start) * every


def file_megabytes(model):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        model.save(path)
        return path.stat().st_size / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--development", action="store_true", help="score on a training slice")
    parser.add_argument("--stock-every", type=int, metavar="N", help="also time stock Doc2Vec")
    parser.add_argument("--doc-weight", type=float, default=1 / 3)
    parser.add_argument(
        "--labelled-every", type=int, default=1, metavar="N", help="label only every N-th document"
    )
    parser.add_argument(
        "--unlabelled", action="store_true", help="train on the others too, without their labels"
    )
    parser.add_argument("--words", nargs="+", default=[], help="show these words' neighbours")
    args = parser.parse_args()

    for corpus in args.corpora:
        task = yardstick.load(corpus)
        task = yardstick.development(task) if args.development else task
        others = [x for n, x in enumerate(documents(task.train)) if n % args.labelled_every]
        task.train = task.train[:: args.labelled_every]
        train = documents(task.train)
        if args.unlabelled:
            train += [Document(x.text, id=x.id, title=x.title) for x in others]
        labels = taxonomy(task.old_labels)

        start = time.process_time()
        model = AiTextML(train, taxonomy=labels, doc_weight=args.doc_weight, workers=1)
        seconds = time.process_time() - start
        model.update_taxonomy(taxonomy(task.labels))
        print(f"{corpus}: {model}, {seconds:.1f} CPU s, {file_megabytes(model):.0f} MB")
        print("  words", yardstick_figures(model, task, documents(task.test)))
        print("  label frequency", frequency_figures(task), flush=True)
        for word in args.words:
            print(f"  {word}:", ", ".join(dict(model.wv.most_similar(word, topn=5))))
        if args.stock_every:
            epoch = stock_epoch_seconds(train, args.stock_every)
            print(f"  an epoch of stock Doc2Vec: {epoch:.1f} CPU s; our fit: {seconds / epoch:.2f}")


if __name__ == "__main__":
    main()
