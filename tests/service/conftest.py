import pytest
from serving import bilingual_tagger


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def model():
    return bilingual_tagger()


@pytest.fixture
def model_path(model, tmp_path):
    model.save(tmp_path / "books.model")
    return tmp_path / "books.model"
