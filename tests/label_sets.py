"""Random hierarchies and label sets, for the tests of Label2Vec."""

import random

import numpy as np
from hypothesis import strategies as st

from gensim_labels import Label, Taxonomy


@st.composite
def small_worlds(draw):
    """Draw a taxonomy with several parents per label, and sets of which one has a pair."""
    ids = draw(st.permutations([f"L{n}" for n in range(draw(st.integers(2, 14)))]))
    labels = [Label(ids[0])]
    for n, id in enumerate(ids[1:], 1):
        labels.append(Label(id, parents=draw(st.sets(st.sampled_from(ids[:n]), max_size=2))))
    sets = draw(st.lists(st.lists(st.sampled_from(ids), unique=True), max_size=12))
    return Taxonomy(labels), [*sets, ids[:2]]


def topical_world(branches=6, size=15, documents=600, seed=0):
    """Give branches of leaves, and sets that each follow one topic across the branches."""
    rng = random.Random(seed)
    labels = [Label(f"b{b}") for b in range(branches)]
    labels += [Label(f"b{b}t{t}", parents=f"b{b}") for b in range(branches) for t in range(size)]
    sets = []
    for _ in range(documents):
        topic = rng.randrange(size)
        chosen = [f"b{b}t{topic}" for b in rng.sample(range(branches), 3)]
        noise = f"b{rng.randrange(branches)}t{rng.randrange(size)}"
        sets.append(list(dict.fromkeys([*chosen, noise])))
    return Taxonomy(labels), sets


def paths(model):
    """Give each row's inner nodes and codes, from where gensim keeps them."""
    attribute = model.wv.get_vecattr
    return [(attribute(id, "point"), attribute(id, "code")) for id in model.wv.index_to_key]


def shake(model, scale, seed=0):
    """Give a model random weights whose scores spread by about `scale`."""
    rng = np.random.default_rng(seed)
    for weights in (model.wv.vectors, model.syn1):
        weights[:] = rng.normal(0, (scale**2 / model.vector_size) ** 0.25, weights.shape)
