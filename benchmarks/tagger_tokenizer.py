"""Time Tagger's reading of text, from raw documents to terms, beside the plain `tokenize`.

    python benchmarks/tagger_tokenizer.py biotools

It also tags 5 MB of English and of unpunctuated Chinese, each as one document.
"""

import argparse
import random
import time
import tracemalloc
import warnings

import records
import yardstick

from gensim_labels import Label, Tagger, Taxonomy, tokenize

LARGE = 5_000_000  # bytes
BATCH = 64


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def reading(model, documents):
    terms = model._state.evidence.terms
    batches = [documents[start : start + BATCH] for start in range(0, len(documents), BATCH)]
    ours = seconds(lambda: [len(terms.read(batch)) for batch in batches])
    plain = seconds(lambda: [len(tokenize(document.full_text)) for document in documents])
    print(f"text to terms: {len(documents) / ours:,.0f} documents a CPU second")
    print(f"that takes {ours / plain:.2f} of the time of tokenize alone")


def large(name, model, text):
    taken = seconds(lambda: model.predict_one(text))
    tracemalloc.start()
    model.predict_one(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"5 MB of {name}: {taken:.2f} CPU s, {peak / 1e6:.0f} MB of arrays")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    task = yardstick.load(parser.parse_args().corpus)
    warnings.simplefilter("ignore")
    documents = records.documents(task.train)
    model = Tagger(documents[:3000], taxonomy=records.taxonomy(task.labels), epochs=1, workers=1)
    reading(model, documents)
    large("English", model, " ".join(document.text for document in documents)[:LARGE])

    rng = random.Random(0)
    characters = [chr(0x4E00 + number) for number in range(3000)]
    labels = [Label(n, "".join(rng.choices(characters, k=3))) for n in range(1000)]
    model = Tagger(taxonomy=Taxonomy(labels), language=None)
    large("Chinese", model, "".join(rng.choices(characters, k=LARGE // 3)))


if __name__ == "__main__":
    main()
