import logging
from dataclasses import replace

import numpy as np
import pytest
import samples
from gensim.models import Doc2Vec, KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument

from gensim_labels import AiTextML, DataWarning, Document, InputError, Label, tokenize

CORPUS = samples.documents(60)


class AfterEpoch(CallbackAny2Vec):
    def __init__(self, action):
        self.on_epoch_end = action


def without_ids(documents):
    return [replace(document, id=None) for document in documents]


def test_defaults_are_the_papers():
    m = AiTextML(mode="paper")
    assert isinstance(m, Doc2Vec)
    assert (m.vector_size, m.window, m.dm_concat, m.negative, m.sample) == (100, 2, 1, 5, 0)
    assert (m.alpha, m.min_alpha, m.margin, m.min_count) == (0.025, 0.025, 0.1, 11)
    assert m.rank_weight == m.doc_weight == m.label_weight == 1 / 3


@pytest.mark.parametrize("workers", [1, 2])
def test_it_learns_to_tag_within_the_norm_limits(make, workers):
    m, test = make(samples.documents(), epochs=20, workers=workers), samples.documents(50, seed=1)
    right = [top[0][0] in d.labels for top, d in zip(m.predict(test), test, strict=True)]
    assert np.mean(right) > 0.9
    for vectors in (m.wv, m.dv, m.lv):
        assert np.linalg.norm(vectors.vectors, axis=1).max() < 1.01


def test_losses_fall_and_add_up(model):
    first, last = model.losses[0], model.losses[-1]
    assert len(model.losses) == 20
    assert all(last[name] < first[name] for name in ("rank", "document", "label", "total"))
    assert first["total"] == pytest.approx((first["rank"] + first["document"] + first["label"]) / 3)
    assert model.get_latest_training_loss() == last["total"]


def test_only_the_full_model_learns_from_descriptions(make, weights):
    reworded = samples.taxonomy()
    reworded = type(reworded)(
        replace(x, description="salt graft") if x.id == "D2" else x for x in reworded
    )
    for label_weight, same in [(0, True), (1 / 3, False)]:
        a = make(CORPUS, label_weight=label_weight)
        b = make(CORPUS, label_weight=label_weight, taxonomy=reworded)
        assert (weights(a) == weights(b)) == same


@pytest.mark.parametrize("one_shot", [False, True])
def test_every_way_to_train_gives_the_same_model(make, weights, one_shot):
    def corpus():
        return iter(CORPUS) if one_shot else CORPUS

    expected = weights(make(corpus()))
    m, documents = make(), corpus()
    m.build_vocab(documents)
    m.train(documents, total_examples=m.corpus_count, epochs=m.epochs, start_alpha=m.alpha)
    assert weights(m) == expected
    m = make()
    for _ in range(3):
        m.train(corpus(), epochs=1)
    assert weights(m) == expected
    assert m.label_counts == make(CORPUS).label_counts


def test_tagged_documents_train_like_documents(make, weights):
    tagged = [TaggedDocument(tokenize(d.full_text), list(d.labels)) for d in CORPUS]
    m = make(tagged)
    assert weights(m) == weights(make(CORPUS))
    assert m.dv.index_to_key[:2] == ["0", "1"]


def test_labels_added_between_build_vocab_and_train(make):
    m, stream = make(), iter(CORPUS)
    m.build_vocab(stream)
    m.add_labels([Label("A0", "Wheezing")])
    m.train(stream)
    assert m.label_counts == {"A0": 0, **make(CORPUS).label_counts}
    with pytest.raises(InputError, match="only once"):
        m.train(stream)


def test_a_run_keeps_its_rates_to_itself(make):
    m, rates = make(), []
    note = AfterEpoch(lambda m: rates.append(m.min_alpha_yet_reached))
    m.train(CORPUS, epochs=2, start_alpha=0.1, end_alpha=0.0, callbacks=[note])
    m.train(CORPUS, epochs=2, start_alpha=0.2, callbacks=[note])
    assert rates == pytest.approx([0.1, 0.05, 0.2, 0.2])
    assert (m.alpha, m.min_alpha, m.epochs) == (0.025, 0.025, 3)


def test_a_callback_can_predict_without_changing_the_run(make, weights):
    seen = []
    ask = AfterEpoch(lambda m: seen.append(m.predict_one("illness patient", topn=None)))
    watched = make(CORPUS, callbacks=[ask])
    assert weights(watched) == weights(make(CORPUS))
    assert seen[0] == make(CORPUS, epochs=1, infer_epochs=3).predict_one(
        "illness patient", topn=None
    )


@pytest.mark.parametrize(
    "action",
    [lambda m: m.add_labels([Label("A")]), lambda m: m.train(CORPUS), lambda m: m.build_vocab([])],
)
def test_a_callback_cannot_change_the_rows(make, action):
    with pytest.raises(InputError, match="while the model trains"):
        make(CORPUS, callbacks=[AfterEpoch(action)])


@pytest.mark.parametrize("prepare", [list, without_ids])
def test_known_documents_keep_their_rows_and_further_ones_get_their_own(make, prepare):
    first, further = prepare(CORPUS), prepare(samples.documents(10, seed=5))
    m = make(first)
    before, counts = m.dv.vectors.copy(), m.label_counts
    m.train(first[:9:-1], epochs=1)
    assert m.label_counts == counts
    assert (m.dv.vectors != before).any(axis=1).tolist() == [False] * 10 + [True] * 50
    m.train(further, epochs=1)
    assert m.dv.index_to_key[-1] == (further[-1].id or "69")
    assert m.label_counts == make(first + further).label_counts


def test_repeated_ids_and_texts_each_get_a_vector(make):
    twins = [Document("lung chest", "D1", id=id) for id in (None, None, "a", "a", "0")]
    with pytest.warns(DataWarning, match="id that is taken: 'a'"):
        m = make(twins)
    m.train(twins)
    assert m.dv.index_to_key == ["0#0", "1", "a", "a#3", "0"]


def test_flat_labels_grow_with_the_corpus(make):
    m = make(CORPUS, taxonomy=None)
    before = m.lv["D2"].copy()
    m.train([Document("asthma inhaler", "A")], epochs=1, start_alpha=1e-6)
    assert m.label_counts["A"] == 1
    np.testing.assert_allclose(m.lv["D2"], before, atol=1e-4)


def test_updating_the_vocabulary_keeps_what_was_learned(model):
    further = [Document("asthma zebra " * 20, "D2")]
    before, count = model.wv["asthma"].copy(), model.wv.get_vecattr("asthma", "count")
    with pytest.raises(InputError, match="update=True"):
        model.build_vocab(further)
    model.build_vocab(further, update=True)
    np.testing.assert_array_equal(model.wv["asthma"], before)
    assert model.wv.get_vecattr("asthma", "count") == count + 20
    model.train(further)
    assert model.predict_one("zebra")


def test_rare_words_and_numbers_are_replaced(make):
    m = make([Document("lung " * 11 + "chest " * 4 + str(n), "D1") for n in range(2)], min_count=9)
    counts = {word: m.wv.get_vecattr(word, "count") for word in m.wv.index_to_key}
    assert counts == {"lung": 22, "UNK": 10, "\0": 0}
    assert len(make(CORPUS, max_final_vocab=5).wv) == 7


def test_the_default_min_count_gives_way_and_a_chosen_one_does_not(make):
    tiny = [Document("lung chest", "D1"), Document("heart pulse", "D4")]
    assert make(tiny).effective_min_count == 1
    assert make(samples.documents()).effective_min_count == 11
    with pytest.raises(InputError, match="Lower min_count"):
        make(tiny, min_count=11)


def test_documents_without_text_or_labels(make):
    with pytest.warns(DataWarning, match="1 documents that have no text"):
        m = make([*CORPUS, Document("", "D0"), Document("lung chest " * 9, id="bare")])
    assert m.label_counts["D0"] == 0
    assert np.linalg.norm(m.dv["bare"]) > 0
    with pytest.raises(InputError, match="both text and a known label"):
        make([Document("lung"), Document("", "D1")])


def test_starting_from_given_vectors(make, model):
    words = KeyedVectors(16)
    words.add_vectors(["Asthma", "lung"], np.eye(2, 16) * [[5], [0.5]])
    for labels in (model, model.named_vectors()):
        m = make(word_vectors=words, label_vectors=labels)
        m.build_vocab(samples.documents())
        np.testing.assert_array_equal(m.wv["asthma", "lung"], np.eye(2, 16) * [[1], [0.5]])
        np.testing.assert_allclose(m.lv.vectors, model.lv.vectors, atol=1e-6)
    with pytest.raises(InputError, match="pass vector_size=16"):
        make(word_vectors=words, vector_size=8)
    with pytest.raises(InputError, match="none of the model's keys"):
        make(CORPUS, label_vectors=model.dv)


def test_document_vectors_in_a_file(make, weights, tmp_path):
    mapped, plain = make(CORPUS, dv_mapfile=tmp_path / "dv.npy"), make(CORPUS)
    for m in (mapped, plain):
        m.train(samples.documents(5, seed=3))
    assert isinstance(mapped.dv.vectors, np.memmap)
    assert weights(mapped) == weights(plain)
    np.testing.assert_array_equal(np.load(tmp_path / "dv.npy"), plain.dv.vectors)


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("stop_after", [1, 3])
def test_a_resumed_run_equals_an_unbroken_one(make, weights, tmp_path, mapped, stop_after):
    def stop(m):
        if len(m.losses) == stop_after:
            raise KeyboardInterrupt

    options = {"checkpoint": tmp_path / "run", "min_alpha": 0.001}
    options["dv_mapfile"] = tmp_path / "dv.npy" if mapped else None
    with pytest.raises(KeyboardInterrupt):
        make(CORPUS, callbacks=[AfterEpoch(stop)], **options)
    epochs = []
    resumed = make(CORPUS, callbacks=[AfterEpoch(epochs.append)], **options)
    unbroken = make(CORPUS, min_alpha=0.001)
    assert len(epochs) == 3 - stop_after
    assert (weights(resumed), resumed.losses) == (weights(unbroken), unbroken.losses)
    assert isinstance(resumed.dv.vectors, np.memmap) == mapped
    for corpus, change in [(CORPUS[1:], {}), (CORPUS, {"margin": 0.2}), (CORPUS, {"seed": 2})]:
        with pytest.raises(InputError, match="not a checkpoint of this run"):
            make(corpus, **options, **change)


def test_an_interrupted_model_resumes_in_place(make, weights, tmp_path):
    def stop(m):
        raise KeyboardInterrupt

    m = make()
    with pytest.raises(KeyboardInterrupt):
        m.train(CORPUS, callbacks=[AfterEpoch(stop)], checkpoint=tmp_path / "run")
    m.train(CORPUS, checkpoint=tmp_path / "run")
    assert weights(m) == weights(make(CORPUS))


def test_a_corpus_on_disk_trains_like_one_in_memory(make, weights, monkeypatch):
    expected = weights(make(CORPUS))
    monkeypatch.setattr("gensim_labels._utils.ragged.SPILL_BYTES", 64)
    assert weights(make(iter(CORPUS))) == expected


def test_logging_and_progress(make, caplog, capsys):
    with caplog.at_level(logging.INFO):
        make(CORPUS, progress=False)
    assert "EPOCH 2: training on" in caplog.text
    assert "losses after epoch 3: rank" in caplog.text
    assert capsys.readouterr() == ("", "")
    make(CORPUS, progress=True)
    assert "epoch 3/3" in capsys.readouterr().err


def test_an_interrupted_model_predicts_with_fresh_new_labels_and_stays_as_it_is(make, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    m = make(infer_epochs=3)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("gensim_labels.AiTextML._record_losses", interrupt)
        m.train(CORPUS)
    vectors = m.lv.vectors.copy()
    expected = make(CORPUS, epochs=1, infer_epochs=3).predict(CORPUS[:3], topn=None)
    assert m.predict(CORPUS[:3], topn=None) == expected
    np.testing.assert_array_equal(m.lv.vectors, vectors)
