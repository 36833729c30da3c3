"""Measure AiTextML(mode="words") beside label frequency, and time it against stock Doc2Vec.

    python benchmarks/aitextml_words.py pubmed biotools [--stock-every 1]

Both start from raw text, with their defaults and one worker. Doc2Vec trains for three epochs; with
`--stock-every N` one epoch over every N-th document is timed, and scaled up.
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

from gensim_labels import AiTextML

STOCK_EPOCHS = 3


def stock_seconds(train, every):
    """Give the CPU seconds of the tokens and the vocabulary, and those of the epochs."""
    start = time.process_time()
    tagged = [TaggedDocument(simple_preprocess(x.full_text), [x.id]) for x in train]
    model = Doc2Vec(workers=1)
    model.build_vocab(tagged)
    built = time.process_time()
    sample = tagged[::every]
    model.train(sample, total_examples=len(sample), epochs=1)
    return built - start, (time.process_time() - built) * every * STOCK_EPOCHS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--development", action="store_true", help="score on a training slice")
    parser.add_argument("--stock-every", type=int, metavar="N", help="also time stock Doc2Vec")
    args = parser.parse_args()

    for corpus in args.corpora:
        task = yardstick.load(corpus)
        task = yardstick.development(task) if args.development else task
        train, labels = documents(task.train), taxonomy(task.old_labels)
        start = time.process_time()
        model = AiTextML(train, taxonomy=labels, mode="words", workers=1)
        seconds = time.process_time() - start
        model.update_taxonomy(taxonomy(task.labels))
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model"))
            megabytes = path.stat().st_size / 1e6
        print(f"{corpus}: {model}, {seconds:.1f} CPU s, {megabytes:.0f} MB")
        print("  words", yardstick_figures(model, task, documents(task.test)))
        print("  label frequency", frequency_figures(task), flush=True)
        if args.stock_every:
            reading, epochs = stock_seconds(train, args.stock_every)
            print(f"  stock Doc2Vec: reading {reading:.1f} CPU s, three epochs {epochs:.1f} CPU s")
            print(f"  all of our training / those epochs alone: {seconds / epochs:.2f}")


if __name__ == "__main__":
    main()
