"""What every model promises about files, pickles and other processes."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import samples
from contract import FEW, KINDS, Recorder, answers, build, every_model, trained
from gensim.models import KeyedVectors

import gensim_labels
from gensim_labels import InputError, Label, ModelFileError
from gensim_labels._storage import migrations

MORE = samples.documents(60, seed=3)

STOCK_GENSIM = """
import json, sys
from pathlib import Path
sys.modules["gensim_labels"] = None
from gensim.models import KeyedVectors
opened = {path.name: KeyedVectors.load(str(path)) for path in Path().glob("*.kv")}
print(json.dumps({name: kv.most_similar(kv.index_to_key[0]) for name, kv in opened.items()}))
"""

# Answers from each saved model, then stops each kind's training in its third epoch.
UNTIL_KILLED = """
import json, threading
import contract, gensim_labels
loaded = {kind: gensim_labels.load(f"{kind}.model") for kind in contract.KINDS}
answers = {kind: contract.answers(model) for kind, model in loaded.items()}
stopped = threading.Semaphore(0)
def stop(epoch):
    if epoch == 3:
        stopped.release()
        threading.Event().wait()
for kind in contract.KINDS:
    options = {"checkpoint": f"{kind}.checkpoint", "callbacks": [contract.Recorder(stop)]}
    thread = threading.Thread(target=contract.build, args=[kind], kwargs=options, daemon=True)
    thread.start()
    while thread.is_alive() and not stopped.acquire(timeout=0.1):
        pass
print(json.dumps(answers), flush=True)
input()
"""


def through_json(value):
    return json.loads(json.dumps(value))


def reloaded(model, folder, **options):
    model.save(folder / "model")
    return type(model).load(folder / "model", **options)


@pytest.fixture(scope="module")
def killed_process(tmp_path_factory):
    """The folder in which another process worked until it was killed, and its answers."""
    folder = tmp_path_factory.mktemp("killed")
    for kind in KINDS:
        trained(kind).save(folder / f"{kind}.model")
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.getenv("PYTHONPATH")]))
    with subprocess.Popen(
        [sys.executable, "-c", UNTIL_KILLED],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path, "PYTHONHASHSEED": "12345"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        line = process.stdout.readline()
        process.kill()
    return folder, json.loads(line)


@pytest.mark.slow
@every_model
def test_another_process_gives_the_same_answers(kind, killed_process):
    assert killed_process[1][kind] == through_json(answers(trained(kind)))


@pytest.mark.slow
@every_model
def test_training_resumes_after_a_kill(kind, killed_process):
    checkpoint, callback = killed_process[0] / f"{kind}.checkpoint", Recorder()
    for other in {"seed": 2}, {"corpus": MORE}:
        with pytest.raises(InputError, match="not a checkpoint of this run"):
            build(kind, checkpoint=checkpoint, **other)
    resumed = build(kind, checkpoint=checkpoint, callbacks=[callback])
    assert callback.events.count("epoch") == 2
    assert answers(resumed) == answers(trained(kind))
    assert answers(build(kind, checkpoint=checkpoint)) == answers(resumed)


@every_model
@pytest.mark.filterwarnings("ignore:This tagger came without its examples")
def test_a_reloaded_model_answers_and_trains_on_identically(kind, tmp_path):
    original, path = build(kind), tmp_path / "model"
    original.save(path)
    copies = {
        "file": gensim_labels.load(path),
        "copy on write": gensim_labels.load(path, mmap="c"),
        "pickle": pickle.loads(pickle.dumps(original)),
        "pickle of a mapped model": pickle.loads(pickle.dumps(gensim_labels.load(path, mmap="r"))),
    }
    before = answers(original), original.taxonomy, original.corpus_report
    original.train(MORE)
    after = answers(original)
    assert after != before[0]
    for way, copy in copies.items():
        assert (answers(copy), copy.taxonomy, copy.corpus_report) == before, way
        copy.train(MORE)
        lacks_examples = kind == "Tagger" and "pickle" in way
        assert answers(copy) != before[0] if lacks_examples else answers(copy) == after, way


@every_model
def test_a_read_only_model_answers_and_refuses_to_train(kind, tmp_path):
    mapped = reloaded(trained(kind), tmp_path, mmap="r")
    with pytest.raises(InputError, match="read-only"):
        mapped.train(MORE)
    assert answers(mapped) == answers(trained(kind))


@every_model
def test_queries_before_training_on_leave_nothing_stale(kind, tmp_path):
    model = trained(kind)
    answers(model)
    model.train(MORE)
    assert answers(model) == answers(reloaded(model, tmp_path))


@every_model
@pytest.mark.parametrize("mmap", [None, "r"])
def test_queries_before_a_new_taxonomy_leave_nothing_stale(kind, mmap, tmp_path_factory):
    model = reloaded(trained(kind), tmp_path_factory.mktemp("first"), mmap=mmap)
    answers(model)
    model.add_labels([Label("A1", "Chest Infection", "Concerns cough.", parents=["D7"])])
    assert answers(model) == answers(reloaded(model, tmp_path_factory.mktemp("added")))
    model.update_taxonomy(model.taxonomy.edit(merge={"D5": "D6"}, remove="T1"))
    assert answers(model) == answers(reloaded(model, tmp_path_factory.mktemp("updated")))


@every_model
def test_a_failed_write_leaves_the_old_file(kind, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    model, path = trained(kind), tmp_path / "file"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", disk_full)
    for write in model.save, model.export_vectors:
        with pytest.raises(OSError, match="No space"):
            write(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@every_model
def test_a_truncated_foreign_or_newer_file_is_refused(kind, tmp_path, monkeypatch):
    model, path = trained(kind), tmp_path / "model"

    def assert_refused(reason):
        with pytest.raises(ModelFileError, match=reason):
            type(model).load(path)

    model.save(path)
    assert type(gensim_labels.load(path)) is type(model)
    path.write_bytes(path.read_bytes()[:-100])
    assert_refused("truncated")
    model.lv.save(str(path))
    assert_refused("not a gensim_labels model")
    trained("Label2Vec" if kind.startswith("AiTextML") else "AiTextML").save(path)
    assert_refused("holds a")
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "FORMAT_VERSION", migrations.FORMAT_VERSION + 1)
        model.save(path)
    assert_refused("newer")


@every_model
def test_exported_names_load_in_gensim_and_stay_distinct(kind, tmp_path):
    taxonomy = samples.taxonomy().edit(rename={"T2": "a b", "T3": "a_b"})
    model = build(kind, FEW, taxonomy=taxonomy, epochs=1)
    model.export_vectors(tmp_path / "labels.txt", keys="name")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "labels.txt")
    for key, id in {"Diet_Therapy": "T1", "a_b": "T2", "a\\_b": "T3"}.items():
        assert loaded[key].tolist() == model.lv[id].tolist()


@pytest.mark.slow
def test_vectors_open_in_gensim_without_this_package(tmp_path):
    expected = {}
    for kind in KINDS:
        model = trained(kind)
        for name in {"lv", "wv", "dv"} & set(dir(model)):
            vectors = getattr(model, name)
            vectors.save(str(tmp_path / f"{kind}.{name}.kv"))
            expected[f"{kind}.{name}.kv"] = vectors.most_similar(vectors.index_to_key[0])
    command = [sys.executable, "-c", STOCK_GENSIM]
    done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True)
    assert json.loads(done.stdout) == through_json(expected)
