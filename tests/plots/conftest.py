import matplotlib.pyplot as plt
import pytest
import samples

from gensim_labels import Label2Vec


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="package")
def model():
    return Label2Vec(samples.documents(), taxonomy=samples.taxonomy(), vector_size=16, workers=1)
