import asyncio
import socket
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from contract import TEST, build, trained

from gensim_labels import Document, InputError, Tagger
from gensim_labels.cli import main
from gensim_labels.service import create_app
from gensim_labels.service._batching import Batcher
from gensim_labels.service._lanes import Lanes
from gensim_labels.service._problems import Problem
from gensim_labels.service._project import Project

CORRECTION = [Document(TEST[0].text, ["D0"])]


@pytest.fixture
def path(tmp_path):
    trained("Tagger").save(tmp_path / "books.model")
    return tmp_path / "books.model"


def test_a_failed_save_learns_nothing(path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    project = Project(path, workers=1)
    monkeypatch.setattr(Tagger, "save", full)
    with pytest.raises(Problem, match="503"):
        asyncio.run(project.learn(CORRECTION))
    assert project.model.predict(CORRECTION) == trained("Tagger").predict(CORRECTION)


def test_it_does_not_learn_beside_examples_that_it_may_not_read(path, monkeypatch):
    project, before, open_file = Project(path, workers=1), path.read_bytes(), Path.open

    def as_another_user(file, *arguments, **options):
        if file.suffix == ".examples":
            raise PermissionError(13, "Permission denied", str(file))
        return open_file(file, *arguments, **options)

    monkeypatch.setattr(Path, "open", as_another_user)
    with pytest.raises(Problem, match="503"):
        asyncio.run(project.learn(CORRECTION))
    assert path.read_bytes() == before


def test_what_it_learns_goes_into_the_examples_too(path):
    asyncio.run(Project(path, workers=1).learn([replace(CORRECTION[0], id="new")]))
    neighbours = dict(Tagger.load(path).explain(CORRECTION[0], "D0").neighbors)
    assert "new" in neighbours
    assert sorted(x.name for x in path.parent.iterdir()) == ["books.model", "books.model.examples"]


def test_suggestions_go_on_while_it_learns(path, monkeypatch):
    project, saving, answered = Project(path, workers=1), threading.Event(), threading.Event()
    monkeypatch.setattr(Tagger, "save", lambda *_: (saving.set(), answered.wait(60)))

    async def meanwhile():
        learning = asyncio.create_task(project.learn(CORRECTION))
        await asyncio.to_thread(saving.wait, 60)
        await project.refresh()
        found = await Batcher(Lanes()).predict(project.model, CORRECTION, 10)
        assert not learning.done()
        answered.set()
        await learning
        return found

    assert asyncio.run(meanwhile()) == trained("Tagger").predict(CORRECTION)
    assert project.model.predict_one(CORRECTION[0])[0][0] == "D0"


def test_requests_that_come_together_share_a_call():
    class Model:
        calls = ()

        def predict(self, documents, topn):
            self.calls += (len(documents),)
            return [(document.text, topn) for document in documents]

    async def ask(batcher, model):
        asked = (batcher.predict(model, [Document(str(n))], 1 + n % 2) for n in range(70))
        return await asyncio.gather(*asked)

    model = Model()
    assert asyncio.run(ask(Batcher(Lanes()), model)) == [[(str(n), 1 + n % 2)] for n in range(70)]
    assert model.calls == (32, 32, 3, 3)


def test_a_models_examples_are_no_projects(path):
    for suffix in ".examples.old", ".examples.new":
        path.with_name(path.name + suffix).touch()
    path.with_name("books.model.reviews").mkdir()
    assert list(create_app(path.parent.iterdir()).state.projects) == ["books"]


def test_what_cannot_be_served_is_refused_at_the_start(path, capsys):
    with pytest.raises(InputError, match="Two files"):
        create_app([path, path])
    with pytest.raises(InputError, match="token is empty"):
        create_app(path, token="\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", str(path), "--port", str(taken.getsockname()[1])]) == 1
    assert "Cannot listen" in capsys.readouterr().err


def test_a_mistyped_label_does_not_settle_a_text(path):
    meant = TEST[0].labels[0]
    mistyped = [Document(TEST[0].full_text, [f"{meant}x"])]
    with pytest.raises(InputError, match="nothing was learned"):
        asyncio.run(Project(path, workers=1).learn(mistyped))
    build("Tagger", taxonomy=None).save(path)  # to which any label may be a new one
    project = Project(path, workers=1)
    asyncio.run(project.learn(mistyped))
    assert dict(project.model.predict_one(mistyped[0]))[meant] > 0.5
