"""A saved or pickled Tagger gives no document away, and `forget` takes one out."""

import copy
import io
import json
import os
import pickle
import random
import shutil
import stat
import sys
from dataclasses import replace

import numpy as np
import pytest
import samples
from contract import TEST, build, ids
from gensim.models import KeyedVectors
from toy_encoder import ToyEncoder

from gensim_labels import DataWarning, Document, InputError, Label, Tagger
from gensim_labels._storage import examples
from gensim_labels._storage.fields import split_arrays
from gensim_labels._storage.file import read_file
from gensim_labels.tagger import examples_path
from gensim_labels.tagger._text._strings import StringTable


def patients(count, seed=0):
    """Return records that each have an id, a surname and a phone number of their own."""
    rng = random.Random(seed)

    def record(document):
        surname = "".join(rng.choices("bcdfgklmnprstvz", k=9)) + "ov"
        phone = rng.randrange(10**8, 10**9)
        text = f"{document.text}. Call {phone} and ask for {surname.title()}."
        return replace(document, id=f"case-{surname[::-1]}", text=text)

    return [record(document) for document in samples.documents(count, seed)]


def surname(document):
    return document.text.split()[-1].rstrip(".")


def secrets(documents):
    return [
        secret
        for document in documents
        for secret in (document.id, surname(document).lower()[:7], document.text.split()[-5])
    ]


def unpacked(path):
    """Return all that a file holds, with nothing compressed."""
    plain, arrays = split_arrays(read_file(path).state)
    return json.dumps(plain).encode() + b"".join(array.tobytes() for _, array in arrays)


def readable(documents, content):
    return [secret for secret in secrets(documents) if secret.encode() in content]


def scores(model):
    return model.predict([*TEST[:10], *RECORDS[:10], *map(surname, RECORDS[:10])], topn=5)


RECORDS = patients(60)
LATER = patients(5, seed=1)


@pytest.fixture(scope="module")
def original():
    model = build("Tagger", RECORDS)
    model.train(LATER)
    return model


@pytest.fixture
def model(original):
    return copy.deepcopy(original)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "a.model")
    return tmp_path / "a.model"


@pytest.mark.parametrize(
    "options",
    [{}, {"max_documents": 1}, {"taxonomy": None}, {"language": None}, {"encoder": ToyEncoder()}],
    ids=lambda options: next(iter(options), "defaults"),
)
@pytest.mark.parametrize("count", [10, 30], ids=["uncalibrated", "calibrated"])
def test_no_record_can_be_read_from_a_file_or_a_pickle(options, count, tmp_path):
    model = build("Tagger", RECORDS[:count], **options)
    model.train(LATER[:2])
    model.save(tmp_path / "a.model")
    if "encoder" in options:
        model.encoder.seen.clear()  # the toy lists what it has read
    assert readable(RECORDS + LATER, unpacked(tmp_path / "a.model")) == []
    assert readable(RECORDS + LATER, pickle.dumps(model)) == []
    assert readable(RECORDS, unpacked(tmp_path / "a.model.examples"))  # so the search works
    assert scores(pickle.loads(pickle.dumps(model))) == scores(model)


def test_a_guessed_surname_does_not_tell_its_records_labels(original):
    unknown = original.predict_one("patient Zzyzxov")
    assert all(original.predict_one(f"patient {surname(x)}") == unknown for x in RECORDS)


@pytest.mark.slow
def test_with_one_example_of_each_label_rare_words_count():
    model = build(
        "Tagger", [Document(surname(x), x.id) for x in RECORDS], taxonomy=None, vector_size=64
    )
    assert all(model.explain(surname(x), x.id).neighbors[0][1] > 0.99 for x in RECORDS)


def test_a_record_that_came_three_times_is_still_one(tmp_path):
    model = build("Tagger", RECORDS[:10] + RECORDS[:1] * 2)
    model.train(RECORDS[:1])
    assert readable(RECORDS, pickle.dumps(model)) == []


def test_an_id_that_came_as_a_tag_is_not_shared():
    tagged = [Document(x.text, [*x.labels, x.id]) for x in RECORDS[:10]]
    with pytest.warns(DataWarning, match="case-"):
        assert readable(RECORDS, pickle.dumps(build("Tagger", tagged))) == []


def test_word_vectors_of_the_same_corpus_do_not_bring_its_names():
    words = ["asthma", *(surname(x).lower() for x in RECORDS[:10])]
    vectors = KeyedVectors(8)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 8)))
    assert (
        readable(RECORDS, pickle.dumps(build("Tagger", RECORDS[:10], word_vectors=vectors))) == []
    )


def test_the_examples_bring_everything_back(model, saved):
    for whole in Tagger.load(saved), copy.deepcopy(model), copy.copy(Tagger.load(saved, mmap="r")):
        assert scores(whole) == scores(model)
        explanation = whole.explain(RECORDS[3], RECORDS[3].labels[0])
        assert explanation.neighbors[0][0] == RECORDS[3].id
    loaded = Tagger.load(saved)
    for tagger in loaded, model:
        tagger.train(samples.documents(40, seed=5))  # enough to fit it afresh
    assert scores(loaded) == scores(model)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_only_their_owner_reads_the_examples(saved):
    assert examples_path(saved) == saved.with_name("a.model.examples")
    assert stat.S_IMODE(examples_path(saved).stat().st_mode) == 0o600
    assert sorted(path.name for path in saved.parent.iterdir()) == ["a.model", "a.model.examples"]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["copied file", "open file", "pickle"])
def test_a_model_alone_scores_the_same_and_learns(model, saved, way):
    if way == "copied file":
        alone = Tagger.load(shutil.copy(saved, saved.with_name("b.model")))
    elif way == "open file":
        model.save(file := io.BytesIO())
        alone = Tagger.load(io.BytesIO(file.getvalue()))
    else:
        alone = pickle.loads(pickle.dumps(model))
    assert scores(alone) == scores(model)
    assert alone.threshold_for() == model.threshold_for()

    alone.add_labels([Label("N1", "Gout", parents="D0")])
    with pytest.warns(DataWarning, match="without its examples") as caught:
        alone.train([Document(f"swollen toe with urate, day {n}", "N1") for n in range(4)])
        alone.train(samples.documents(100, seed=5))
        explanation = alone.explain(RECORDS[3], RECORDS[3].labels[0])
    assert len(caught) == 1
    assert ids(alone.predict_one("urate in a toe"))[0] == "N1"
    assert all(x.labels[0] in ids(alone.predict_one(x, topn=2)) for x in TEST)
    assert "case-" not in str(explanation)


def test_another_models_examples_are_not_taken(model, saved):
    other = saved.with_name("other.model")
    build("Tagger", RECORDS[:10]).save(other)
    shutil.copy(examples_path(other), examples_path(saved))
    with pytest.warns(DataWarning, match="belongs to another model"):
        assert scores(Tagger.load(saved)) == scores(model)


def test_saving_a_copy_over_the_original_destroys_no_examples(model, saved):
    before = examples_path(saved).read_bytes()
    with pytest.warns(DataWarning, match="examples.old"):
        pickle.loads(pickle.dumps(model)).save(saved)
    assert saved.with_name("a.model.examples.old").read_bytes() == before


def test_a_model_that_replaces_another_takes_its_examples_away(saved):
    Tagger(taxonomy=samples.taxonomy()).save(saved)
    assert [path.name for path in saved.parent.iterdir()] == ["a.model"]


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_wherever_a_kill_strikes_the_pair_loads_and_learns(model, saved, tmp_path, monkeypatch):
    """Copy the folder before each step that changes a name, as a kill would leave it."""
    old, stops = scores(model), []
    model.train([replace(RECORDS[0], labels=["T3"])])

    def with_copy(step):
        def run(*args, **options):
            stop = tmp_path.with_name(f"{tmp_path.name}-{len(stops)}")
            stops.append(shutil.copytree(tmp_path, stop))
            return step(*args, **options)

        return run

    with monkeypatch.context() as patch:
        for name in "replace", "rename", "unlink":
            patch.setattr(os, name, with_copy(getattr(os, name)))
        model.save(saved)
    outcomes = []
    for stop in stops:
        loaded = Tagger.load(stop / saved.name)
        outcomes.append([old, scores(model)].index(scores(loaded)))
        loaded.forget(RECORDS[1].id)  # which takes the examples
        loaded.save(stop / saved.name)
        assert sorted(path.name for path in stop.iterdir()) == ["a.model", "a.model.examples"]
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}


def test_a_failed_save_leaves_the_old_pair(model, saved, monkeypatch):
    before = {path: path.read_bytes() for path in saved.parent.iterdir()}
    write_file = examples.write_file

    def full_disk(target, kind, state):
        if kind == "Tagger":
            raise OSError("No space left")
        write_file(target, kind, state)

    model.train(patients(1, seed=2))
    monkeypatch.setattr(examples, "write_file", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(saved)
    assert {path: path.read_bytes() for path in saved.parent.iterdir()} == before


def test_a_failed_save_of_the_examples_names_the_model(model, saved, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left")

    monkeypatch.setattr(examples, "write_file", full_disk)
    with pytest.raises(OSError, match="No space") as failure:
        model.save(saved)
    assert failure.value.filename == str(saved)


@pytest.mark.parametrize(
    "options",
    [{}, {"max_documents": 5}, {"encoder": ToyEncoder()}],
    ids=lambda options: next(iter(options), "defaults"),
)
@pytest.mark.parametrize("count", [10, 30], ids=["uncalibrated", "calibrated"])
def test_nothing_of_a_forgotten_record_stays_in_either_file(options, count, tmp_path):
    path = tmp_path / "a.model"
    model = build("Tagger", RECORDS[:count], **options)
    model.train([replace(LATER[0], labels=["T0"]), replace(RECORDS[0], id="under another id")])
    model.save(path)
    gone = [*RECORDS[:3], LATER[0]]
    model.forget([x.id for x in gone])
    model.save(path)

    content = b"".join(map(unpacked, tmp_path.iterdir()))
    assert readable(gone, content) == [] and b"under another id" not in content
    names = StringTable.of([surname(x).lower() for x in gone])
    digests = names.concealed(np.ones(len(gone), bool)).tolist()
    assert not any(digest.encode() in content for digest in digests)
    assert not model._trained_on(gone).any() and model._trained_on(RECORDS[3:count]).all()
    assert dict(model.predict_one(LATER[0], labels=["T0"]))["T0"] < 0.5


def test_forgetting_takes_the_labels_out_of_the_counts(model):
    before = model.label_counts
    model.forget(RECORDS[0].id)
    assert model.label_counts == {id: n - (id in RECORDS[0].labels) for id, n in before.items()}
    explanation = model.explain(RECORDS[0], RECORDS[0].labels[0], topn=100)
    assert explanation.neighbors and RECORDS[0].id not in str(explanation)


def test_forgetting_everything_leaves_the_vocabulary(model):
    model.forget([x.id for x in RECORDS + LATER])
    assert not any(model.label_counts.values()) and not model.calibrated
    assert ids(model.predict_one("a case of asthma"))[0] == "D2"


def test_an_unknown_id_forgets_nothing(model):
    before = scores(model)
    with pytest.raises(InputError, match=r"Nothing was forgotten.*case-0"):
        model.forget([RECORDS[0].id, "case-0"])
    with pytest.raises(InputError, match="without its examples"):
        pickle.loads(pickle.dumps(model)).forget(RECORDS[0].id)
    assert scores(model) == before


def test_a_concealed_string_is_found_and_not_read():
    table = StringTable.of(["plain", "secret", "größe"]).concealed(np.array([False, True, True]))
    assert table.find(StringTable.of(["größe", "secret", "plain", "x"])).tolist() == [2, 1, 0, -1]
    assert b"secret" not in table.data.tobytes()


def test_strings_are_hashed_by_siphash():
    """The vector of "SipHash: a fast short-input PRF", whose key is the bytes 0 to 15."""
    message = StringTable(np.array([0, 15]), np.arange(15, dtype=np.uint8))
    assert message.hashes().tolist() == [0xA129CA6149BE45E5]
