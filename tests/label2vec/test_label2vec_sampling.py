"""SGD's sample of the pairs."""

from dataclasses import replace

import numpy as np
import pytest
from label_sets import shake, topical_world

from gensim_labels import InputError, Label2Vec
from gensim_labels._ext.label2vec_kernels import SgdJob
from gensim_labels.label2vec import _sampling, _sgd
from gensim_labels.label2vec._sampling import Sampling

TAXONOMY, SETS = topical_world()
OPTIONS = {"taxonomy": TAXONOMY, "workers": 1, "vector_size": 32}


@pytest.fixture
def every_corpus_is_large(monkeypatch):
    monkeypatch.setattr(_sampling, "SHORT_EPOCH", 0)


def pairs_of_an_epoch(sets=SETS, **options):
    return Label2Vec(**OPTIONS, **options).train(sets, epochs=1)[0]


def test_a_sample_takes_the_steps_of_all_pairs_on_average():
    sets = [["b0t1", "b0t2", "b1t3", "b2t4", "b3t5"], ["b0t1", "b4t2"], ["b5t5"]]
    model = Label2Vec(**OPTIONS, init="random")
    model.build_vocab(sets)
    shake(model, 0.5)
    data, before = model._read(sets, None), model._weights()
    repeats = np.tile(np.arange(len(sets)), 4000)

    def walk(sampling):
        weights = before.for_training()
        no_copies = _sgd.BusyNodes.of(weights.tree, None, workers=1)
        job = SgdJob(weights, no_copies, rate=1e-5, max_step=1, measure_one_in=1, seed=0)
        _sgd.SetExamples(data, 1.0, sampling).feed(job, repeats, stopped=lambda: False)
        return weights.vectors - before.vectors, job.loss, job.weight

    whole = Sampling.whole(data, 1.0)
    shares = np.random.default_rng(0).uniform(0.2, 1, len(TAXONOMY))
    fewer = replace(whole, partners=whole.partners * 0.6, ancestors=np.full(6, 0.7), shares=shares)
    (steps, *sums), (sampled_steps, *sampled_sums) = walk(whole), walk(fewer)
    assert sampled_sums == pytest.approx(sums, rel=0.02)
    damped_steps = np.sqrt(shares)[:, None] * steps
    assert np.linalg.norm(sampled_steps - damped_steps) < 0.06 * np.linalg.norm(damped_steps)


def test_a_small_corpus_is_not_sampled():
    assert pairs_of_an_epoch() == pairs_of_an_epoch(sample=0)


@pytest.mark.usefixtures("every_corpus_is_large")
def test_the_paper_takes_every_pair():
    every_pair = sum(len(labels) ** 2 for labels in SETS)  # each label has one ancestor
    assert pairs_of_an_epoch(mode="paper") == pairs_of_an_epoch(sample=0) == every_pair


@pytest.mark.usefixtures("every_corpus_is_large")
def test_four_times_the_sets_cost_twice_the_pairs():
    data = [Label2Vec(**OPTIONS)._read(sets, None) for sets in (SETS, 4 * SETS)]
    once, four_times = (Sampling.of(x, 0.07, sample=2).pairs_by_set(x).sum() for x in data)
    assert four_times == pytest.approx(2 * once)


@pytest.mark.usefixtures("every_corpus_is_large")
def test_a_sample_below_one_is_a_share_of_all_uses():
    uses = sum(map(len, SETS))
    assert pairs_of_an_epoch(sample=5 / uses) == pairs_of_an_epoch(sample=5) < pairs_of_an_epoch()


@pytest.mark.usefixtures("every_corpus_is_large")
def test_a_sample_learns_nearly_as_much_and_a_seed_repeats_it():
    whole, sampled, again = (Label2Vec(SETS, sample=x, **OPTIONS) for x in (0, 10, 10))
    assert sampled.loss(SETS) < 1.03 * whole.loss(SETS)
    assert np.array_equal(sampled.wv.vectors, again.wv.vectors)
    assert not np.array_equal(sampled.wv.vectors, whole.wv.vectors)


def test_sample_is_checked_and_saved(tmp_path):
    with pytest.raises(InputError, match="sample must be"):
        Label2Vec(sample=-1)
    with pytest.raises(InputError, match='needs solver="sgd"'):
        Label2Vec(sample=5, solver="counts")
    Label2Vec(sample=7).save(tmp_path / "model")
    assert Label2Vec.load(tmp_path / "model").sample == 7
