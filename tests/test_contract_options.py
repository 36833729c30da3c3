"""Every model takes the same spellings of the common options."""

import pytest
import samples
from contract import FEW, KINDS, Recorder, answers, build, every_model, trained

import gensim_labels
from gensim_labels import InputError

MORE = samples.documents(5, seed=3)
CORPUS_NAMES = ["corpus", "corpus_iterable", "documents", "sentences"]


def untrained(kind, **options):
    name, own = KINDS[kind]
    small = {"taxonomy": samples.taxonomy(), "workers": 1, "vector_size": 16, "epochs": 4}
    return getattr(gensim_labels, name)(**small | own | options)


@pytest.mark.slow
@every_model
@pytest.mark.parametrize("name", CORPUS_NAMES)
def test_the_corpus_goes_by_any_of_its_names(kind, name):
    model, expected = untrained(kind, **{name: FEW}), build(kind, FEW)
    model.train(**{name: MORE}, epochs=1)
    expected.train(MORE, epochs=1)
    assert answers(model) == answers(expected)


@every_model
def test_a_corpus_given_twice_is_refused(kind):
    with pytest.raises(InputError, match="Pass the corpus once"):
        trained(kind).train(MORE, sentences=MORE)


@every_model
def test_callbacks_and_a_checkpoint_wait_for_the_first_training(kind, tmp_path):
    recorder = Recorder()
    model = untrained(kind, callbacks=[recorder], checkpoint=tmp_path / "run")
    assert recorder.events == []
    model.train(FEW)
    assert recorder.events == ["begin", *["epoch", "epoch end"] * 4, "end"]
    assert (tmp_path / "run").is_file()
    model.train(MORE, epochs=1)
    assert recorder.events.count("begin") == 1


@every_model
def test_gensims_bookkeeping_options_change_nothing(kind):
    model, expected = build(kind, FEW, compute_loss=True, batch_words=500), build(kind, FEW)
    model.train(MORE, total_examples=5, total_words=1, report_delay=5.0, queue_factor=3)
    expected.train(MORE)
    assert answers(model) == answers(expected)


@every_model
def test_a_last_rate_above_the_first_keeps_the_rate_fixed(kind):
    higher, fixed = (build(kind, FEW, alpha=0.1, min_alpha=rate) for rate in (0.2, 0.1))
    assert answers(higher) == answers(fixed)
    assert answers(build(kind, FEW, alpha=0.1, min_alpha=0.01)) != answers(fixed)


@every_model
def test_one_call_may_have_rates_of_its_own(kind):
    slow, fast = trained(kind), trained(kind)
    slow.train(MORE, start_alpha=0.01, end_alpha=0.001)
    fast.train(MORE, start_alpha=0.1, end_alpha=0.1)
    assert answers(slow) != answers(fast)
    assert slow.alpha == fast.alpha == trained(kind).alpha


@every_model
def test_a_misspelled_option_gets_a_suggestion(kind):
    with pytest.raises(InputError, match=r"no option 'vectorsize'\. Did you mean 'vector_size'"):
        untrained(kind, vectorsize=8)
    with pytest.raises(InputError, match=r"no option 'epoch'\. Did you mean 'epochs'"):
        trained(kind).train(MORE, epoch=1)


@every_model
def test_label_counts_give_each_labels_documents(kind):
    documents = samples.documents()
    expected = {id: sum(id in x.labels for x in documents) for id in samples.TOPICS}
    assert trained(kind).label_counts == expected
    assert untrained(kind).label_counts == dict.fromkeys(samples.TOPICS, 0)


@every_model
def test_a_callback_cannot_start_another_run(kind):
    model = trained(kind)
    with pytest.raises(InputError, match="A callback cannot call train"):
        model.train(MORE, callbacks=[Recorder(lambda epoch: model.train(MORE))])


def test_the_types_that_users_get_back_are_exported():
    model = trained("Tagger")
    assert isinstance(model.corpus_report, gensim_labels.CorpusReport)
    assert isinstance(model.explain("asthma", "D2"), gensim_labels.Explanation)
    assert isinstance(model.update_taxonomy(model.taxonomy), gensim_labels.TaxonomyChanges)
