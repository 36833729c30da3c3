import pickle

import pytest
import samples

from gensim_labels import AiTextML


@pytest.fixture(scope="session")
def make():
    """Build a small model in the paper's mode; given no corpus, an empty one."""

    def build(corpus=None, **options):
        defaults = {"taxonomy": samples.taxonomy(), "vector_size": 16, "epochs": 3, "workers": 1}
        return AiTextML(corpus, **{"mode": "paper"} | defaults | options)

    return build


@pytest.fixture(scope="session")
def pickled(make):
    return pickle.dumps(make(samples.documents(), epochs=20))


@pytest.fixture
def model(pickled):
    """A trained model that a test may change."""
    return pickle.loads(pickled)


@pytest.fixture(scope="session")
def weights():
    """Give a model's parameters in a form that == compares exactly."""

    def of(m):
        arrays = m.wv.vectors, m.syn1neg, m.dv.vectors, m.lv.vectors, m.bilinear
        return [hash(array.tobytes()) for array in arrays]

    return of
