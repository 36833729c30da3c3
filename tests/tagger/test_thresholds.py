"""Thresholds that keep their promise."""

import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
import samples
from contract import TEST, build, every_predictor, ids, trained
from scipy.stats import binomtest

from gensim_labels import DataWarning, Document, InputError, Label, Tagger, evaluate
from gensim_labels.tagger import Reviewed, unlike_held_out
from gensim_labels.tagger._ranking._thresholds import PrecisionRecallCurve


def precision(model, documents, threshold):
    pairs = zip(model.predict(documents, threshold=threshold), documents, strict=True)
    return np.mean([id in x.labels for ranking, x in pairs for id, _ in ranking])


def only_asthma_and_pneumonia(documents):
    return [replace(x, labels=set(x.labels) & {"D2", "D3"}) for x in documents]


def careless(documents):
    """Another library's records, which leave out the therapy half the time."""
    rng = random.Random(0)
    return [replace(x, labels=x.labels[: rng.choice([1, 2])]) for x in documents]


def test_it_learns_that_no_label_applies():
    train, test = (only_asthma_and_pneumonia(samples.documents(300, seed)) for seed in (0, 1))
    with pytest.warns(DataWarning, match="unlabelled='negative'"):
        skipping = build("Tagger", train, unlabelled="skip")
    model = pickle.loads(pickle.dumps(build("Tagger", train, unlabelled="negative")))
    assert model.unlabelled == "negative"
    assert precision(skipping, test, skipping.threshold_for(precision=0.9)) < 0.7
    assert precision(model, test, model.threshold_for(precision=0.9)) > 0.8
    table = evaluate(model, test, threshold=model.threshold_for(), unlabelled="negative")
    assert table.loc["all", "micro_F1"] > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("size", [10, 200], ids=["fitted afresh", "updated"])
@pytest.mark.filterwarnings("ignore:The scores are uncalibrated")
def test_a_correction_to_no_label(size):
    corpus = samples.documents(size)
    model = build("Tagger", corpus)
    before = model.label_counts
    model.train([replace(corpus[0], labels=[])], unlabelled="negative")
    assert model.predict_one(corpus[0], threshold=0.02) == []
    assert model.label_counts == {id: n - (id in corpus[0].labels) for id, n in before.items()}


def test_a_review_settles_its_texts():
    model = trained("Tagger")
    model.train([Document("something else entirely")], unlabelled="negative")
    model.train([Reviewed(replace(TEST[0], labels=["D0"]), {"T1": 0.5})])
    assert model.predict_one("something else entirely", threshold=0.02) == []
    found = dict(model.predict_one(TEST[0], threshold=0.02))
    assert found == pytest.approx({"D0": 1, "T1": 0.5}, abs=0.011)


@pytest.mark.slow
def test_undecided_labels_are_not_learned_as_wrong():
    model, blind = trained("Tagger"), trained("Tagger")
    partly = [replace(x, labels=x.labels[:1]) for x in samples.documents(90, seed=3)]
    therapies = model.predict(partly, within="T0")
    model.train([Reviewed(x, dict(left)) for x, left in zip(partly, therapies, strict=True)])
    blind.train(partly)

    def belief(tagger):
        return np.mean([tagger.explain(x, x.labels[1]).score for x in TEST if x.labels[1:]])

    assert belief(model) > belief(trained("Tagger")) - 0.03
    assert belief(model) > belief(blind)
    model.update_taxonomy(samples.taxonomy().edit(merge={"T1": "T2"}, remove=["T3"]))
    assert model.predict_one(partly[0], labels=partly[0].labels)[0][1] > 0.98


def test_calibrating_keeps_the_order_and_restores_the_promise():
    model = trained("Tagger")
    sample, test = (careless(samples.documents(400, seed)) for seed in (1, 2))
    order = list(map(ids, model.predict(TEST)))
    assert precision(model, test, model.threshold_for(precision=0.85)) < 0.8
    model.calibrate(iter(sample))
    assert list(map(ids, model.predict(TEST))) == order
    mean = np.mean(
        [score for ranking in model.predict(test, threshold=0.3) for _, score in ranking]
    )
    assert mean == pytest.approx(precision(model, test, 0.3), abs=0.05)
    sure = model.threshold_for(precision=0.75, confidence=0.95)
    assert sure > model.threshold_for(precision=0.75)
    assert precision(model, test, sure) >= 0.75


@pytest.mark.slow
def test_a_calibration_lasts_until_a_fresh_fit(tmp_path):
    model = trained("Tagger")
    model.calibrate(careless(TEST))
    scores, threshold = model.predict(TEST), model.threshold_for()
    model.calibrate(careless(TEST))
    model.save(tmp_path / "model")
    model = Tagger.load(tmp_path / "model")
    assert model.predict(TEST) == scores
    model.add_labels([Label("N", "Cough")])
    model.train(TEST[:2])
    assert model.threshold_for() == threshold
    with pytest.warns(DataWarning, match="fitted afresh"):
        model.train(samples.documents(150, seed=4))
    assert model.threshold_for() != threshold


def test_calibrating_leaves_out_what_was_trained_on():
    model, expected = trained("Tagger"), trained("Tagger")
    with pytest.warns(DataWarning, match="Left out 30 documents that the tagger was trained on"):
        model.calibrate(samples.documents(30) + TEST)
    expected.calibrate(TEST)
    assert model.predict(TEST) == expected.predict(TEST)
    with pytest.raises(InputError, match="at least 20"):
        model.calibrate(TEST[:19])
    assert model.predict(TEST) == expected.predict(TEST)


def test_a_vocabulary_alone_can_be_calibrated():
    model = Tagger(taxonomy=samples.taxonomy())
    model.calibrate(samples.documents(100))
    model.add_labels([Label("N", "Cough")])
    assert model.calibrated
    assert precision(model, TEST, model.threshold_for(precision=0.9)) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": 0.95}, "needs a precision"),
        ({"precision": 0.9, "confidence": 1}, "below 1"),
        ({"precision": 0.9, "confidence": 95}, "confidence must be"),
        ({"precision": 0.999, "confidence": 0.95}, "more documents"),
    ],
)
def test_a_confidence_that_cannot_be_had_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        trained("Tagger").threshold_for(**options)


def test_the_bound_is_clopper_pearsons_and_counts_a_document_once():
    right = np.arange(50) < 40
    bound = binomtest(40, 50).proportion_ci(0.9).low
    for copies in (1, 7):
        document = np.repeat(np.arange(50), copies)
        scores, wanted = np.full(len(document), 0.5), np.full(50, copies)
        curve = PrecisionRecallCurve.measure(scores, right[document], document, wanted)
        for threshold_for in curve.for_precision, curve.for_recall:
            assert threshold_for(bound - 1e-6, 0.9) == 0.5
            with pytest.raises(InputError):
                threshold_for(bound + 1e-6, 0.9)


def test_the_promise_holds_as_often_as_stated():
    """A score is right as often as it says, so from t upwards the precision is (1 + t) / 2."""
    rng, kept = np.random.default_rng(0), []
    document = np.repeat(np.arange(200), 5)
    for _ in range(100):
        scores = rng.random(1000)
        right = rng.random(200)[document] < scores  # a document's labels fail together
        curve = PrecisionRecallCurve.measure(scores, right, document, np.full(200, 5))
        kept.append([curve.for_precision(0.8, sure) >= 0.6 for sure in (None, 0.95)])
    plain, confident = np.mean(kept, axis=0)
    assert plain < 0.7 < 0.95 <= confident


@every_predictor
def test_evaluate_warns_of_documents_that_were_trained_on(kind):
    with pytest.warns(DataWarning, match="trained on 5 of the 46 test documents"):
        evaluate(trained(kind), [*samples.documents(5), *TEST, Document("", ["D2"])])


def guesswork(count, seed):
    """Return documents that name their disease, and have a therapy by chance."""
    rng = random.Random(seed)

    def document(number):
        disease, therapy = f"D{rng.randint(1, 7)}", f"T{rng.randint(1, 3)}"
        jargon = " ".join(f"w{rng.randrange(2000)}x" for _ in range(12))
        return Document(f"{jargon} {samples.TOPICS[disease][0]}", [disease, therapy], id=number)

    return [document(number) for number in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "again",
    [lambda x: replace(x, id=None, text=f"{x.text} also"), lambda x: replace(x, text=x.text[20:])],
    ids=["a word apart", "revised under the same id"],
)
def test_copies_do_not_flatter_the_thresholds(again):
    corpus = guesswork(200, seed=0)
    model = build("Tagger", corpus + [again(x) for x in corpus])
    threshold = model.threshold_for(precision=0.7, confidence=0.95)
    assert precision(model, guesswork(300, seed=1), threshold) > 0.68


def test_unlabelled_documents_need_a_reason():
    corpus = only_asthma_and_pneumonia(samples.documents(120))
    with pytest.warns(DataWarning, match="Left out"):
        model = pickle.loads(pickle.dumps(build("Tagger", corpus)))
    with pytest.raises(InputError, match=r"unlabelled='negative'.*unlabelled='skip'"):
        model.threshold_for(precision=0.6)

    sample = only_asthma_and_pneumonia(samples.documents(120, seed=1))
    with pytest.warns(DataWarning, match="Left out"):
        model.calibrate(sample)
    with pytest.raises(InputError, match="unlabelled="):
        model.threshold_for()
    model.calibrate(sample, unlabelled="negative")
    test = only_asthma_and_pneumonia(samples.documents(200, seed=2))
    assert precision(model, test, model.threshold_for(precision=0.6)) > 0.5


def test_a_few_unlabelled_documents_need_none():
    corpus = samples.documents(40)
    with pytest.warns(DataWarning, match="Left out 4"):
        model = build("Tagger", corpus[4:] + [replace(x, labels=[]) for x in corpus[:4]])
    assert 0 < model.threshold_for() < 1


@pytest.mark.slow
def test_retiring_labels_measures_the_threshold_again():
    model, sample = build("Tagger", guesswork(100, seed=0)), guesswork(300, seed=1)
    model.calibrate(sample)
    stale = model.threshold_for(precision=0.55)
    model.update_taxonomy(model.taxonomy.edit(remove=["D1", "D2", "D3", "D4", "D5"]))
    assert precision(model, sample, stale) < 0.46
    measured_again = model.threshold_for(precision=0.55)
    assert precision(model, sample, measured_again) == pytest.approx(0.55, abs=0.05)


def test_a_batch_unlike_the_held_out_documents_is_noticed():
    model, usual = trained("Tagger"), samples.documents(100, seed=4)
    assert unlike_held_out(model, usual) == []
    long = [" ".join(x.text for x in usual[n : n + 5]) for n in range(0, 100, 5)]
    assert "words, against" in unlike_held_out(model, long)[0]
    foreign = [" ".join(word[::-1] for word in x.full_text.split()) for x in usual]
    unknown, score = unlike_held_out(model, foreign)
    assert "rare or unknown" in unknown and "best score" in score
