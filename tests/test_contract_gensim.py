"""What people who live in gensim expect of every model."""

import gzip
import io
import pickle
import warnings
from copy import deepcopy

import numpy as np
import pytest
import samples
from contract import FEW, answers, build, every_model, trained
from gensim.models import KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument

import gensim_labels
from gensim_labels import DataWarning, Label, ModelFileError

MORE = samples.documents(60, seed=3)
FIRST_ROW = Label("A1", "Chest Infection", "Concerns cough.", parents="D7")


def vector_names(model):
    return [name for name in ("lv", "wv", "dv") if hasattr(model, name)]


@every_model
def test_vectors_stay_live(kind):
    model = trained(kind)
    held = {name: getattr(model, name) for name in vector_names(model)}
    before = held["lv"].most_similar("D2")
    model.train(MORE)
    model.add_labels([FIRST_ROW])
    assert all(vectors is getattr(model, name) for name, vectors in held.items())
    assert "A1" in held["lv"]
    nearest = model.similar("D2")
    assert dict(held["lv"].most_similar("D2")) == pytest.approx(
        dict(zip(nearest["id"], nearest["score"], strict=True)), abs=1e-5
    )
    assert held["lv"].most_similar("D2") != before


@every_model
def test_sorting_the_vectors_changes_no_answer(kind, tmp_path):
    model, expected = trained(kind), trained(kind)
    for name in vector_names(model):
        if "count" in getattr(model, name).expandos:
            getattr(model, name).sort_by_descending_frequency()
    assert model.lv.index_to_key != expected.lv.index_to_key
    assert model.similar("D2").equals(expected.similar("D2"))
    assert model.label_counts == expected.label_counts
    model.save(tmp_path / "model")
    assert answers(gensim_labels.load(tmp_path / "model")) == answers(expected)
    model.train(MORE)
    expected.train(MORE)
    assert answers(model) == answers(expected)


@every_model
def test_attributes_and_the_comment_survive_changes_and_saving(kind, tmp_path):
    model = build(kind, FEW, comment="first try")
    model.lv.set_vecattr("D2", "colour", "red")
    model.lv.set_vecattr("D3", "weight", 2.5)
    model.add_labels([FIRST_ROW])
    model.train(MORE[:5])
    model.save(tmp_path / "model")
    for copy in gensim_labels.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert copy.lv.get_vecattr("D2", "colour") == "red"
        assert copy.lv.get_vecattr("D3", "weight") == 2.5
        assert copy.lv.get_vecattr("A1", "weight") == 0
        assert copy.comment == "first try"


@every_model
def test_named_vectors_with_underscores_suit_gensims_files(kind, tmp_path):
    model = trained(kind)
    named = model.named_vectors(underscores=True)
    assert named.get_vecattr("Drug_Therapy", "count") == model.label_counts["T2"] > 0
    named.save_word2vec_format(str(tmp_path / "named.txt"))
    model.export_vectors(tmp_path / "exported.txt")
    for name in "named.txt", "exported.txt":
        loaded = KeyedVectors.load_word2vec_format(tmp_path / name)
        np.testing.assert_array_equal(loaded[named.index_to_key], named.vectors)
    (tmp_path / "questions").write_text(": x\nAsthma Drug_Therapy Heart_Failure Diet_Therapy\n")
    total = named.evaluate_word_analogies(str(tmp_path / "questions"))[1][-1]
    assert len(total["correct"] + total["incorrect"]) == 1


@every_model
def test_saving_takes_gensims_forms(kind, tmp_path):
    model, path, file = trained(kind), tmp_path / "model.gz", io.BytesIO()
    model.save(path, separately=["wv"], sep_limit=10)
    model.save(file)
    assert gzip.decompress(path.read_bytes())[-1000:] == file.getvalue()[-1000:]
    file.seek(0)
    (tmp_path / "plain.gz").write_bytes(file.getvalue())  # as format 1 wrote it
    for source in path, file, tmp_path / "plain.gz":
        assert answers(type(model).load(source, mmap="r")) == answers(model)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ModelFileError, match=r"model\.gz cannot be unpacked"):
        type(model).load(path)


@pytest.mark.parametrize("kind", ["Label2Vec", "Label2Vec-counts", "Tagger"])  # AiTextML takes them
@pytest.mark.parametrize("id_first", [True, False])
def test_document_ids_among_the_tags_bring_a_warning(kind, id_first):
    step = 1 if id_first else -1
    tagged = [TaggedDocument(x.text.split(), [x.id, *x.labels][::step]) for x in FEW]
    with pytest.warns(DataWarning, match="If these are document ids"):
        build(kind, tagged, taxonomy=None, epochs=1)


@every_model
@pytest.mark.filterwarnings("error::gensim_labels.DataWarning")
def test_tags_that_repeat_are_labels_without_a_warning(kind):
    tagged = [TaggedDocument(x.text.split(), list(x.labels)) for x in MORE]
    model = build(kind, tagged, taxonomy=None, epochs=1)
    assert set(model.label_counts) == {label for x in MORE for label in x.labels}


@every_model
def test_a_users_own_attributes_are_saved(kind, tmp_path):
    class Noting(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.history = [*getattr(model, "history", []), np.float32(0.5)]

    model = build(kind, FEW, epochs=2, callbacks=[Noting()])
    assert model._users_attributes().keys() == {"history"}
    model.notes = {1: ("a", None), "years": {2020}, "weights": [np.arange(2)]}
    model.log = io.StringIO()
    model.train(FEW, epochs=1)
    answers(model)
    with pytest.warns(DataWarning, match="lacks these attributes: 'log'"):
        model.save(fname_or_handle=tmp_path / "model")

    loaded = type(model).load(tmp_path / "model")
    assert loaded._users_attributes().keys() == {"history", "notes"}
    assert loaded.history == [0.5] * len(model.history)
    assert repr(loaded.notes) == repr(model.notes)
    assert deepcopy(model)._users_attributes().keys() == {"history", "notes", "log"}
    assert pickle.loads(pickle.dumps(model)).log.getvalue() == ""

    with warnings.catch_warnings(action="error"):
        model.save(tmp_path / "model", ignore=["log", "notes", "cum_table", "vectors_norm"])
    assert type(model).load(tmp_path / "model")._users_attributes().keys() == {"history"}
    with pytest.warns(DataWarning, match="in spite of ignore: 'taxonomy'"):
        loaded.save(tmp_path / "model", ignore=["taxonomy"])
