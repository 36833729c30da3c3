"""The yardstick's records as this package's objects."""

import random

from gensim_labels import Document, Label, Taxonomy


def taxonomy(labels):
    return Taxonomy(
        Label(x["id"], x["name"], x["description"], parents=x["parents"], synonyms=x["synonyms"])
        for x in labels
    )


def documents(records):
    return [Document(x["text"], x["labels"], id=x["id"], title=x["title"]) for x in records]


def synthetic(records, copies):
    """Stream copies that keep their labels, with sentences shuffled and a tenth of the words lost.

    The copies lift rare words over any count limit, so the vocabulary grows as a real one would.
    """
    rng = random.Random(1)
    for copy in range(copies):
        for x in records:
            sentences = x["text"].split(". ")
            rng.shuffle(sentences)
            text = " ".join(word for word in " ".join(sentences).split() if rng.random() < 0.9)
            yield Document(text, x["labels"], id=f"{x['id']}-{copy}", title=x["title"])
