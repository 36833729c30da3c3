"""An invented vocabulary of fields, topics and leaves, and records drawn from their own words.

It is large enough for the audits to learn from, and regular enough that a fault stands out.
"""

import random
from itertools import product

from gensim_labels import Document, Label, Taxonomy

FIELDS, TOPICS, LEAVES = 3, 4, 5
LEAF_IDS = [f"L{f}{t}{n}" for f, t, n in product(range(FIELDS), range(TOPICS), range(LEAVES))]


def words(id):
    rng = random.Random(id[1:])
    syllables = [c + v for c in "bdfgkmnprtvz" for v in "aiou"]
    return ["".join(rng.choices(syllables, k=3)) + "k" for _ in range(4)]


def label(id):
    parent = {"F": "", "T": f"F{id[1]}", "L": f"T{id[1:3]}"}[id[0]]
    rng = random.Random(f"text {id}")
    inherited = [word for n in range(2, len(id)) for word in rng.sample(words(id[:n]), 3)]
    description = " ".join(["A", "kind", "of", *inherited, *words(id)[1:]])
    return Label(id, words(id)[0].title(), description, parents=parent)


def taxonomy():
    ids = {f"F{x[1]}" for x in LEAF_IDS} | {f"T{x[1:3]}" for x in LEAF_IDS} | set(LEAF_IDS)
    return Taxonomy(map(label, sorted(ids)))


def documents(count=600, seed=0):
    """Each record has three leaves of one topic."""
    rng, found = random.Random(seed), []
    for n in range(count):
        topic = rng.choice(LEAF_IDS)[:3]
        labels = rng.sample([x for x in LEAF_IDS if x.startswith(topic)], 3)
        text = [word for id in [*labels, topic] for word in rng.choices(words(id), k=4)]
        rng.shuffle(text)
        found.append(Document(" ".join(text), labels, id=f"r{n}"))
    return found


def label_sets(count=600, seed=0):
    return [list(document.labels) for document in documents(count, seed)]
