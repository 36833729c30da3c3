"""What every model promises about its corpus, its options and its threads."""

import logging
import math
import signal
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import samples
from contract import (
    FEW,
    KINDS,
    TEST,
    Recorder,
    answers,
    build,
    every_model,
    every_predictor,
    trained,
)
from gensim.models import KeyedVectors
from threadpoolctl import ThreadpoolController

from gensim_labels import DataWarning, Document, InputError, Label, Taxonomy
from gensim_labels._utils import ragged

PATIENCE_SECONDS = 60


class Fault(Exception):
    pass


@contextmanager
def in_new_threads(kind, action):
    """Call `action` whenever a new thread enters a function of the model's own subpackage."""
    package = f"gensim_labels.{KINDS[kind][0].lower()}"

    def hook(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith(package):
            action()

    threading.setprofile(hook)
    try:
        with patch("gensim_labels.label2vec._tiles.SMALL", 0):  # small work would get no thread
            yield
    finally:
        threading.setprofile(None)


@pytest.fixture
def no_threads_left():
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        thread.join(PATIENCE_SECONDS)
        assert not thread.is_alive()


@pytest.mark.slow
@every_model
def test_an_error_in_the_corpus_is_raised_and_leaves_the_model_whole(kind, no_threads_left):
    def broken():
        yield from samples.documents(50)
        raise Fault

    with pytest.raises(Fault):
        build(kind, broken(), workers=2)
    model = trained(kind)
    with pytest.raises(Fault):
        model.train(broken())
    assert answers(model) == answers(trained(kind))


@every_model
def test_an_error_in_a_worker_is_raised(kind, no_threads_left):
    training = threading.Event()

    def fail():
        if training.is_set():
            raise Fault

    with pytest.raises(Fault), in_new_threads(kind, fail):
        build(kind, workers=2, callbacks=[Recorder(lambda _: training.set())])


@every_model
def test_ctrl_c_stops_training(kind, no_threads_left):
    presses = threading.Semaphore(0)

    def press():
        if presses.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)

    callback = Recorder(lambda epoch: epoch == 1 and presses.release())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), in_new_threads(kind, press):
            build(kind, workers=2, callbacks=[callback])
    finally:
        signal.signal(signal.SIGINT, previous)
    assert "end" not in callback.events


@pytest.mark.slow
@every_model
@pytest.mark.parametrize("workers", [1, 3])
def test_workers_bounds_the_threads(kind, workers):
    busy, at_once, blas_threads = set(), [0], set()
    blas, callback = ThreadpoolController().select(user_api="blas"), Recorder()

    def look():
        if threading.current_thread() not in busy:
            busy.add(threading.current_thread())
            at_once.append(sum(thread.is_alive() for thread in list(busy)))
            if "epoch" in callback.events:
                blas_threads.update(pool["num_threads"] for pool in blas.info())

    with blas.limit(limits=2), in_new_threads(kind, look):
        before = blas.info()
        model = build(kind, workers=workers, epochs=1, callbacks=[callback])
        if hasattr(model, "predict"):
            model.predict(samples.documents(300))
        assert blas.info() == before
    assert (workers > 1) <= max(at_once) <= workers
    assert blas_threads <= {1}


@every_model
def test_a_generator_a_seed_and_the_disk_repeat_training_exactly(kind, monkeypatch):
    expected = answers(trained(kind))
    monkeypatch.setattr(ragged, "SPILL_BYTES", 256)
    assert answers(build(kind, iter(samples.documents()))) == expected
    assert answers(build(kind, FEW, seed=2))["vectors"] != answers(build(kind, FEW))["vectors"]


@every_model
def test_names_and_the_order_of_the_taxonomy_change_nothing(kind):
    taxonomy = Taxonomy(list(samples.taxonomy())[::-1])
    named = [replace(x, labels=[taxonomy[id].name for id in x.labels]) for x in samples.documents()]
    assert answers(build(kind, named, taxonomy=taxonomy)) == answers(trained(kind))


@every_model
def test_ids_survive_without_a_taxonomy(kind):
    labels = ["D001", [100142, "007"], ["7", "D001"]]
    corpus = [Document(x.text, labels[n % 3]) for n, x in enumerate(samples.documents(60))]
    model = build(kind, corpus, taxonomy=None)
    assert type(model.lv) is KeyedVectors
    assert sorted(model.lv.index_to_key) == ["007", "100142", "7", "D001"]
    assert set(model.similar(100142)["id"]) == {"007", "7", "D001"}
    model.train([Document(x.text, ["later", "7"]) for x in TEST])
    assert "later" in model.lv


@every_model
def test_unknown_labels_are_counted_or_refused(kind):
    corpus = TEST + [Document(f"lung {n}", ["D1", "Asthmma"]) for n in range(2)]
    with pytest.warns(DataWarning, match="2 uses.*Asthmma") as caught:
        model = build(kind, corpus, epochs=1)
    assert len(caught) == 1
    assert model.corpus_report.unknown_labels == {"Asthmma": 2}
    assert model.corpus_report.documents == len(corpus)
    with pytest.raises(InputError, match="Asthmma"):
        build(kind, corpus, unknown_labels="error")


@every_model
@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")
@pytest.mark.parametrize(
    "sets",
    [[["a"]], [["a"], ["b"]], [["a", "b"]], [["a", "b", "c"], ["a"]], [[]]],
    ids=["one label", "two apart", "two together", "one document has all", "no labels"],
)
@pytest.mark.parametrize("count", [1, 40])
def test_a_degenerate_corpus_gives_finite_weights_or_a_clear_error(kind, sets, count):
    corpus = [Document(x.text, sets[n % len(sets)]) for n, x in enumerate(TEST[:count])]
    labels_needed = 2 if kind.startswith("Label2Vec") else 1
    if len(sets[0]) < labels_needed:
        with pytest.raises(InputError, match=r"known label|two labels|no label pairs"):
            build(kind, corpus, taxonomy=None, epochs=2)
        return
    model = build(kind, corpus, taxonomy=None, epochs=2)
    assert np.isfinite(model.lv.vectors).all()
    assert all(math.isfinite(loss) for epoch in model.losses for loss in epoch.values())
    if hasattr(model, "predict"):
        assert all(math.isfinite(score) for _, score in model.predict_one(corpus[0]))


@every_predictor
def test_training_reads_past_token_10000(kind):
    def train_with_ending(ending):
        long = Document(["the", "of"] * 5_050 + ending, ["D2"], id="long")
        return build(kind, [*FEW, long], epochs=1).lv.vectors

    assert not np.array_equal(train_with_ending(["lung"] * 20), train_with_ending(["heart"] * 20))


@every_model
@pytest.mark.parametrize(
    "option",
    [
        {"epochs": -1},
        {"epochs": 1.5},
        {"vector_size": 0},
        {"vector_size": "16"},
        {"workers": 0},
        {"seed": -1},
        {"progress": "yes"},
        {"unknown_labels": "ignore"},
        {"taxonomy": "mesh.xml"},
        {"checkpoint": "no/such/folder/checkpoint"},
        {"callbacks": [print]},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(kind, option):
    with pytest.raises(InputError, match=f"(?i){next(iter(option))}"):
        build(kind, **option)


@every_model
def test_a_misspelt_option_or_a_path_as_corpus_is_refused(kind):
    with pytest.raises((TypeError, InputError), match="vectorsize"):
        build(kind, vectorsize=8)
    with pytest.raises(InputError, match="read_corpus"):
        build(kind, "corpus.jsonl")


@every_model
def test_callbacks_losses_and_logging_follow_the_epochs(kind, caplog):
    callback = Recorder()
    with caplog.at_level(logging.INFO, "gensim_labels"):
        model = build(kind, callbacks=[callback])
    assert callback.events == ["begin", *["epoch", "epoch end"] * 4, "end"]
    assert len(model.losses) == 4
    assert sum(model.losses[-1].values()) < sum(model.losses[0].values())
    assert any(record.name.startswith("gensim_labels.") for record in caplog.records)
    assert answers(model) == answers(trained(kind))
    assert repr(model).startswith(f"{type(model).__name__}<")


@every_model
def test_progress_is_shown_and_silenced(kind, capsys, monkeypatch):
    build(kind, FEW, epochs=1)
    assert capsys.readouterr() == ("", "")
    build(kind, FEW, epochs=1, progress=True)
    shown = capsys.readouterr()
    assert (shown.out, "%" in shown.err) == ("", True)
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)  # any bar would now fail
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    answers(build(kind, FEW, epochs=1, progress=False))
    assert capsys.readouterr() == ("", "")


@every_model
def test_every_label_has_a_vector_even_if_no_document_uses_it(kind):
    unused = Label("D8", "Bronchitis", "Concerns cough, chest and airway.", parents=["D1"])
    model = build(kind, FEW, taxonomy=samples.taxonomy().edit(add=[unused]))
    assert set(model.lv.index_to_key) == {*samples.TOPICS, "D8"}
    assert np.linalg.norm(model.lv.vectors, axis=1).min() > 0
    with pytest.raises(KeyError, match="Did you mean 'Bronchitis'"):
        model.similar("Bronchitiss")
