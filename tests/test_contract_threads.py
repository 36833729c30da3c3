"""What every model promises to threads and to forked children."""

import multiprocessing
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import samples
from contract import TEST, Recorder, answers, every_model, every_predictor, trained

from gensim_labels import Label
from gensim_labels._utils.caching import cached_property

MORE = samples.documents(60, seed=3)


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def new_label(id):
    """Its id sorts first, so that every other label changes its row."""
    return Label(f"A{id}", f"Cough {id}", "Concerns cough and fever.", parents="D7")


def queries(model):
    """Ask what the promise covers. `lv` is gensim's own object, and live."""
    found = [model.similar("D2").to_dict("list"), model.label_counts]
    found.append(model.named_vectors().vectors.tolist())
    if hasattr(model, "predict"):
        return [*found, model.predict(TEST[:4], topn=3)]
    return [*found, model.complete(["D2"]).to_dict("list")]


def in_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result(timeout=60)


@every_model
def test_a_reader_sees_the_labels_before_a_change_or_after_it(kind):
    def ask(model):
        if hasattr(model, "predict"):
            return model.predict(TEST[:4], topn=3)
        return model.predict_output_word(["D2"])

    model, twin = trained(kind), trained(kind)
    possible = [ask(twin)]
    for id in range(10):
        twin.add_labels([new_label(id)])
        possible.append(ask(twin))
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(lambda: [model.add_labels([new_label(id)]) for id in range(10)])
        while not writer.done():
            assert ask(model) in possible
        writer.result()
    assert ask(model) == possible[-1]


@every_model
def test_writers_lose_nothing(kind):
    model = trained(kind)
    with ThreadPoolExecutor(3) as pool:
        training = pool.submit(model.train, MORE)
        list(pool.map(lambda id: model.add_labels([new_label(id)]), range(10)))
        training.result()
    assert len(model.taxonomy) == len(model.lv) == len(samples.TOPICS) + 10
    assert len(model.losses) > len(trained(kind).losses)


@every_model
def test_other_threads_read_and_save_the_old_model_while_it_trains(kind):
    model, seen = trained(kind), []
    before, everything_before = queries(model), answers(model)

    def look(epoch):
        seen.append(in_another_thread(queries, model))
        assert answers(pickle.loads(in_another_thread(pickle.dumps, model))) == everything_before

    model.train(MORE, epochs=2, callbacks=[Recorder(look)])
    assert seen == [before, before]
    assert queries(model) != before


@every_predictor
def test_a_long_call_keeps_the_model_that_it_began_with(kind):
    model = trained(kind)
    documents = TEST * 5
    expected = model.predict(documents, topn=3)

    def stream():
        for position, document in enumerate(documents):
            if position == 100:
                in_another_thread(model.train, MORE)
                in_another_thread(model.add_labels, [new_label(1)])
            yield document

    assert model.predict(stream(), topn=3) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@every_model
def test_a_child_forked_during_training_has_the_old_model_and_can_train_it(kind):
    model = trained(kind)
    before = queries(model)
    training, forked = threading.Event(), threading.Event()

    def pause(epoch):
        if epoch == 2:
            training.set()
            forked.wait(60)

    def in_child():
        assert queries(model) == before
        model.train(MORE, epochs=1)
        assert queries(model) != before

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(model.train, MORE, epochs=2, callbacks=[Recorder(pause)])
        assert training.wait(60)
        child.start()
        forked.set()
        writer.result()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_a_cache_fills_computes_it_again():
    parent, filling, forked = os.getpid(), threading.Event(), threading.Event()

    class Slow:
        @cached_property
        def value(self):
            if os.getpid() == parent:
                filling.set()
                forked.wait(60)
            return 7

    slow = Slow()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(slow.value))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: slow.value)
        assert filling.wait(60)
        child.daemon = True
        child.start()
        forked.set()
    child.join(60)
    assert child.exitcode == 7
