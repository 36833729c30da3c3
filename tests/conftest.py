import gc
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gensim_labels import Taxonomy, datasets
from gensim_labels.tagger._text._matcher import _inflections

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """Share the whole suite out among the cores. Named files, `-n` and `--pdb` are left alone."""
    is_whole_suite = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    is_undecided = getattr(config.option, "numprocesses", 0) is None and not config.option.usepdb
    if is_whole_suite and is_undecided and not hasattr(config, "workerinput"):
        config.option.numprocesses = min(os.cpu_count() or 1, 4)
        config.option.dist = "loadfile"  # so that a file's fixtures are made once
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through all that the tests have imported


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which holds data/ and formats/."""
    folder = os.environ.get("GENSIM_LABELS_DATA")
    if not folder or not Path(folder, "data").is_dir():
        pytest.skip("needs the real corpora; point GENSIM_LABELS_DATA at their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def phenotypes():
    return datasets.load_phenotypes()


@pytest.fixture
def use_excerpt(phenotypes, monkeypatch):
    """Make `load_phenotypes` give some diseases with a few signs each, and the labels named."""

    def use(names):
        taxonomy = phenotypes.taxonomy
        documents = [replace(x, labels=x.labels[:4]) for x in phenotypes.documents[:150]]
        used = {taxonomy[name].id for name in names if name in taxonomy}
        used.update(*(document.labels for document in documents))
        kept = used.union(*map(taxonomy.ancestors, used))
        taxonomy = Taxonomy(label for label in taxonomy if label.id in kept)
        excerpt = replace(phenotypes, taxonomy=taxonomy, documents=documents, label_sets=documents)
        monkeypatch.setattr(datasets, "load_phenotypes", lambda: excerpt)
        return excerpt

    return use


@pytest.fixture(scope="session", autouse=True)
def only_the_english_dictionary_in_a_quick_run(request):
    """Each other language's word forms take up to ten seconds to load. The slow tests use them."""
    load = _inflections._dictionary
    with pytest.MonkeyPatch.context() as patch:
        if request.config.option.markexpr == "not slow":
            patch.setattr(
                _inflections, "_dictionary", lambda x: load(x) if x == "english" else None
            )
        yield
