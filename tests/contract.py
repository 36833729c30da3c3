"""What the contract tests share: a small model of each kind, and all that it answers."""

from copy import deepcopy
from functools import cache

import pytest
import samples
from gensim.models.callbacks import CallbackAny2Vec

import gensim_labels

KINDS = {
    "Label2Vec": ("Label2Vec", {}),
    "Label2Vec-counts": ("Label2Vec", {"solver": "counts"}),
    "AiTextML": ("AiTextML", {"mode": "paper", "min_count": 1, "alpha": 0.1}),
    "AiTextML-words": ("AiTextML", {"mode": "words"}),
    "Tagger": ("Tagger", {}),
}
every_model = pytest.mark.parametrize("kind", KINDS)
every_predictor = pytest.mark.parametrize("kind", ["AiTextML", "AiTextML-words", "Tagger"])
TEST = samples.documents(40, seed=9)
# For tests to which the corpus does not matter. From 20 documents on, a Tagger fits five folds.
FEW = samples.documents(14, seed=8)


def build(kind, corpus=None, **options):
    name, own = KINDS[kind]
    small = {"taxonomy": samples.taxonomy(), "workers": 1, "vector_size": 16, "epochs": 4}
    corpus = samples.documents() if corpus is None else corpus
    return getattr(gensim_labels, name)(corpus, **small | own | options)


_trained = cache(build)


def trained(kind):
    """Give a copy that the test may change."""
    return deepcopy(_trained(kind))


def answers(model):
    """Ask every kind of question, which also fills every cache. Equal means equal to the bit."""
    found = {
        "vectors": {id: model.lv[id].tolist() for id in model.lv.index_to_key},
        "gensim": repr(model.lv.most_similar("D2")),
        "similar": model.similar("D2").to_dict("list"),
        "names": model.named_vectors().index_to_key,
        "losses": model.losses,
    }
    if hasattr(model, "predict"):
        found |= {"top": model.predict(TEST, topn=3), "all": model.predict(TEST[:3], topn=None)}
    else:
        found["complete"] = model.complete(["D2"]).to_dict("list")
    return deepcopy(found)


def ids(ranking):
    return [id for id, _ in ranking]


class Recorder(CallbackAny2Vec):
    """Lists the events, and calls `action` with the number of each epoch that begins."""

    def __init__(self, action=lambda epoch: None):
        self.events, self._action = [], action

    def on_train_begin(self, model):
        self.events.append("begin")

    def on_epoch_begin(self, model):
        self.events.append("epoch")
        self._action(self.events.count("epoch"))

    def on_epoch_end(self, model):
        self.events.append("epoch end")

    def on_train_end(self, model):
        self.events.append("end")
