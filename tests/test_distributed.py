"""These run on real clusters of worker processes on loopback."""

import gzip
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from importlib import import_module

import distributed
import numpy as np
import psutil
import pytest
import samples
from contract import build, trained

from gensim_labels import DataWarning, InputError, Label2Vec, LabelCounts, Tagger, read_corpus
from gensim_labels.cli import main
from gensim_labels.distributed import _counting, _tagging, count_labels, tag_files
from gensim_labels.distributed._cluster import local_client

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    with local_client(2) as client:
        yield client


def write(path, documents):
    with gzip.open(path, "wt") as file:
        file.writelines(json.dumps(asdict(document)) + "\n" for document in documents)
    return path


@pytest.fixture
def files(tmp_path):
    (tmp_path / "in").mkdir()
    return [write(tmp_path / f"in/{n}.jsonl.gz", samples.documents(30, n)) for n in range(5)]


@pytest.fixture
def pubmed(tmp_path):
    """Record 1 is revised by the second file, and record 2 deleted by the third."""

    def article(pmid, title, *labels):
        headings = "".join(
            f'<MeshHeading><DescriptorName UI="{id}">x</DescriptorName></MeshHeading>'
            for id in labels
        )
        return (
            f'<PubmedArticle><MedlineCitation><PMID Version="1">{pmid}</PMID><Article>'
            f"<ArticleTitle>{title}</ArticleTitle></Article>"
            f"<MeshHeadingList>{headings}</MeshHeadingList></MedlineCitation></PubmedArticle>"
        )

    contents = [
        article(1, "asthma", "D2", "T1")
        + article(2, "heart", "D4", "T3")
        + article(3, "diet", "T1"),
        article(1, "asthma drug", "D2", "T2") + article(4, "cough", "D3", "T2"),
        '<DeleteCitation><PMID Version="1">2</PMID></DeleteCitation>',
    ]
    (tmp_path / "pubmed").mkdir()
    paths = [tmp_path / f"pubmed/pubmed{n}.xml" for n in range(3)]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(f'<?xml version="1.0"?>\n<PubmedArticleSet>{content}</PubmedArticleSet>')
    return paths


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tagger"
    trained("Tagger").save(path)
    return path


def one_process(model, files, *options):
    output = files[0].parent.with_name("one process")
    assert main(["predict", *map(str, [model, *files, "-o", output, "-q", *options])]) == 0
    return output.read_bytes()


def joined(parts):
    return b"".join(part.read_bytes() for part in parts)


def identities(parts):
    return [(part.stat().st_ino, part.stat().st_mtime_ns) for part in parts]


def test_the_local_cluster_needs_its_credentials(client):
    address = client.scheduler.address
    assert address.startswith("tls://127.0.0.1:")
    with pytest.raises((OSError, RuntimeError)):
        distributed.Client(address, security=distributed.Security.temporary(), timeout=0.5)


def test_the_local_cluster_leaves_the_environment_alone(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    before = dict(os.environ)
    with local_client(1) as client:
        assert dict(os.environ) == before
        assert client.submit(os.getenv, "OMP_NUM_THREADS").result() == "1"
    assert dict(os.environ) == before


def test_the_local_cluster_listens_on_loopback_only(client):
    pids = [os.getpid(), *client.run(os.getpid).values()]
    sockets = [x for pid in pids for x in psutil.Process(pid).net_connections()]
    assert len(set(pids)) == 3
    assert {x.laddr.ip for x in sockets if x.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.parametrize("count", [1, 5])
def test_counts_equal_those_of_one_process(client, files, count):
    corpus, taxonomy = read_corpus(files[:count]), samples.taxonomy()
    counts = count_labels(corpus, taxonomy=taxonomy, client=client)
    assert counts == LabelCounts(corpus, taxonomy=taxonomy)
    first, second = (Label2Vec(x, taxonomy=taxonomy, solver="counts") for x in (counts, corpus))
    assert np.array_equal(first.lv.vectors, second.lv.vectors)


def test_unknown_labels_are_reported_once_or_refused_with_their_file(client, files):
    for path in files[2:4]:
        write(path, [replace(x, labels=["D1", "nope"]) for x in samples.documents(2)])
    with pytest.warns(DataWarning, match="4 uses of 1 labels") as caught:
        count_labels(files, taxonomy=samples.taxonomy(), client=client)
    assert len([one for one in caught if one.category is DataWarning]) == 1
    with pytest.raises(InputError, match=r"[23]\.jsonl\.gz.*nope"):
        count_labels(files, taxonomy=samples.taxonomy(), client=client, unknown_labels="error")


def test_revisions_and_deletions_reach_across_files(client, pubmed, model, tmp_path):
    expected = LabelCounts([["T1"], ["D2", "T2"], ["D3", "T2"]])
    assert count_labels(pubmed, client=client) == LabelCounts(read_corpus(pubmed)) == expected
    tag_files(model, pubmed[:1], tmp_path / "out", client=client)
    output = joined(tag_files(model, pubmed, tmp_path / "out", client=client))
    assert [json.loads(line)["id"] for line in output.splitlines()] == ["3", "1", "4"]
    assert output == one_process(model, pubmed)


@pytest.mark.parametrize("kind", ["Tagger", "AiTextML"])
def test_tags_equal_those_of_one_process(client, files, tmp_path, kind):
    write(files[1], [replace(x, id=None) for x in samples.documents(3)])
    trained(kind).save(tmp_path / "model")
    parts = tag_files(trained(kind), files, tmp_path / "out", client=client, topn=2, within="T0")
    assert joined(parts) == one_process(tmp_path / "model", files, "--topn=2", "--within=T0")
    assert sorted(x.name for x in parts[0].parent.iterdir()) == [
        *(f"{n}.jsonl.gz.jsonl" for n in range(5)),
        "manifest.json",
    ]


def test_a_rerun_makes_only_what_is_missing_or_stale(client, files, model, tmp_path):
    parts = tag_files(model, files, tmp_path / "out", client=client)
    kept = identities(parts[2:])
    parts[0].unlink()
    write(files[1], samples.documents(3, seed=7))
    same_model = trained("Tagger")
    same_model.workers = 5
    assert tag_files(same_model, files, tmp_path / "out", client=client) == parts
    assert identities(parts[2:]) == kept
    assert joined(parts) == one_process(model, files)


def test_parts_made_in_another_way_are_refused(client, files, model, tmp_path):
    folder = tmp_path / "out"
    parts = tag_files(model, files, folder, client=client)
    kept = identities(parts)
    with pytest.raises(InputError, match="another model"):
        tag_files(build("Tagger", seed=2), files, folder, client=client)
    with pytest.raises(InputError, match="other options"):
        tag_files(model, files, folder, client=client, topn=3)
    (folder / "manifest.json").unlink()
    with pytest.raises(InputError, match="not listed"):
        tag_files(model, files, folder, client=client)
    assert identities(parts) == kept


def test_inputs_that_share_a_name_keep_their_own_parts(client, files, model, tmp_path):
    files = [files[0], write(tmp_path / files[0].name, samples.documents(2, seed=8))]
    assert joined(tag_files(model, files, tmp_path / "out", client=client)) == one_process(
        model, files
    )


def test_a_corrupt_input_fails_with_its_name_and_the_rest_is_finished(
    client, files, model, tmp_path
):
    whole = files[1].read_bytes()
    files[1].write_bytes(whole[:-40])
    with pytest.raises(InputError, match=r"1\.jsonl\.gz"):
        count_labels(files, client=client)
    with pytest.raises(InputError, match=r"1\.jsonl\.gz"):
        tag_files(model, files, tmp_path / "out", client=client)
    finished = sorted((tmp_path / "out").glob("*.jsonl"))
    assert [part.name[0] for part in finished] == ["0", "2", "3", "4"]
    kept = identities(finished)
    files[1].write_bytes(whole)
    assert joined(tag_files(model, files, tmp_path / "out", client=client)) == one_process(
        model, files
    )
    assert identities(finished) == kept


def test_finished_parts_outlast_damage_to_a_file_that_revises_them(client, pubmed, model, tmp_path):
    parts = tag_files(model, pubmed, tmp_path / "out", client=client)
    kept = identities(parts)
    pubmed[1].write_text(pubmed[1].read_text()[:-50])
    with pytest.raises(InputError, match=r"pubmed1\.xml"):
        tag_files(model, pubmed, tmp_path / "out", client=client)
    assert identities(parts) == kept


def test_each_worker_loads_the_model_once(client, files, model, tmp_path):
    def log_loads(log):
        def load(*args, real=_tagging.load, **options):
            with log.open("a") as file:
                print(os.getpid(), file=file)
            return real(*args, **options)

        _tagging.load = load

    client.run(log_loads, tmp_path / "loads")
    tag_files(model, files, tmp_path / "out", client=client)
    pids = (tmp_path / "loads").read_text().split()
    assert 1 <= len(pids) == len(set(pids))


@pytest.fixture
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        yield cluster.scheduler_address


def test_the_command_uses_a_scheduler(scheduler, files, model, tmp_path):
    common = [*map(str, files), "--scheduler", scheduler, "-q", "-o"]
    assert main(["predict", str(model), *common, str(tmp_path / "out"), "--output-format=csv"]) == 0
    first = tmp_path / "out/0.jsonl.gz.csv"
    assert first.read_bytes() == one_process(model, files[:1], "--output-format=csv")
    assert main(["train", "--model=label2vec", *common, str(tmp_path / "vectors")]) == 0
    assert Label2Vec.load(tmp_path / "vectors").corpus_report.documents == 150


def test_bad_arguments_are_refused_before_any_work(client, files, model, tmp_path):
    with pytest.raises(InputError, match="read their own files"):
        count_labels(samples.documents(3), client=client)
    with pytest.raises(InputError, match="client must be"):
        count_labels(files, client="localhost")
    with pytest.raises(InputError, match="does not tag text"):
        tag_files(trained("Label2Vec"), files, tmp_path / "out", client=client)
    with pytest.raises(KeyError, match="Did you mean"):
        tag_files(model, files, tmp_path / "out", client=client, within="Asthmma")
    with pytest.raises(InputError, match="holds the corpus"):
        tag_files(model, files, files[0].parent, client=client)


def test_without_a_client_a_cluster_lasts_for_the_call(files):
    assert count_labels(str(files[0])) == LabelCounts(read_corpus(files[0]))


def test_an_encoder_object_reaches_the_workers(client, files, tmp_path):
    class Letters:
        def encode(self, texts):
            return [[text.count(letter) for letter in "aeinorst"] for text in texts]

    model = Tagger(taxonomy=trained("Tagger").taxonomy, encoder=Letters())
    (part,) = tag_files(model, files[:1], tmp_path / "out", client=client, topn=1)
    first = json.loads(part.read_text().splitlines()[0])
    ((id, score),) = model.predict(read_corpus(files[0]), topn=1)[0]
    assert first["labels"][0]["id"] == id
    assert first["labels"][0]["score"] == pytest.approx(score, abs=1e-3)


@pytest.fixture
def separate_cluster(tmp_path):
    """Start a scheduler and three workers by Dask's commands. Nothing restarts a dead worker."""
    home = tmp_path / "home"
    home.mkdir()
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    worker = ["worker", "--nthreads=1", "--no-nanny"]
    with ExitStack() as stack:
        for program in (["scheduler", "--port=0"], worker, worker, worker):
            command = [sys.executable, "-m", "dask", *program, *loopback, "--scheduler-file=file"]
            process = stack.enter_context(subprocess.Popen(command, cwd=home))
            stack.callback(process.kill)
        client = distributed.Client(
            scheduler_file=str(home / "file"), timeout=60, set_as_default=False
        )
        stack.enter_context(client).wait_for_workers(3, timeout=60)
        yield client


def test_separate_workers_that_die_cost_no_result_and_no_finished_part(
    separate_cluster, model, tmp_path, monkeypatch
):
    def wait_for_the_client_to_take_the_finished_parts():
        for _ in range(200):
            if any(key.startswith("tag-") for key in list(distributed.get_worker().data)):
                time.sleep(0.05)

    def die_once_in_a_third_file(module, name):
        """Make a worker note each file that it begins, and the first to begin a third die."""
        begun, real = [], getattr(import_module(module), name)

        def noting(*args, **options):
            begun.append(args)
            if len(begun) == 3:
                with suppress(FileExistsError), (tmp_path / name).open("x"):
                    wait_for_the_client_to_take_the_finished_parts()
                    psutil.Process().kill()
            with (tmp_path / f"{name}.log").open("a") as log:
                print(os.getpid(), file=log)
            return real(*args, **options)

        setattr(import_module(module), name, noting)

    client = separate_cluster
    client.run(die_once_in_a_third_file, _counting.__name__, "LabelCounts")
    client.run(die_once_in_a_third_file, _tagging.__name__, "save_tags")
    files = [write(tmp_path / f"{n}.jsonl.gz", samples.documents(30, n)) for n in range(12)]
    monkeypatch.chdir(tmp_path)  # the workers have another folder

    assert count_labels("*.gz", client=client) == LabelCounts(read_corpus(files))
    assert len(client.nthreads()) == 2
    parts = tag_files(model, "*.gz", "out", client=client)
    assert len(client.nthreads()) == 1
    assert joined(parts) == one_process(model, files)
    assert len((tmp_path / "save_tags.log").read_text().split()) == len(files)


# This comes last, so that no test waits for the new worker.
def test_a_worker_killed_midway_loses_and_doubles_nothing(client, files, model, tmp_path):
    def die_once_in_a_part(mark):
        def tag_part(model, part, *others, real=_tagging.tag_part):
            for number, tagged in enumerate(real(model, part, *others)):
                if part.path.endswith("3.jsonl.gz") and number == 25 and not mark.exists():
                    mark.write_text(str(os.getpid()))
                    psutil.Process().kill()
                yield tagged

        _tagging.tag_part = tag_part

    client.run(die_once_in_a_part, tmp_path / "killed")
    parts = tag_files(model, files, tmp_path / "out", client=client)
    assert int((tmp_path / "killed").read_text()) not in client.run(os.getpid).values()
    assert joined(parts) == one_process(model, files)
    assert len(list((tmp_path / "out").iterdir())) == len(parts) + 1
