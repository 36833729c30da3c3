"""What an indexer needs from Tagger, beyond the contract that all models share."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
import samples

from gensim_labels import (
    DataWarning,
    Document,
    InputError,
    Label,
    Tagger,
    Taxonomy,
    evaluate,
    read_corpus,
    read_taxonomy,
)
from gensim_labels._utils import ragged
from gensim_labels.tagger import _evidence
from gensim_labels.tagger._data import _folds
from gensim_labels.tagger._training import _learning

TEST = samples.documents(60, seed=9)
GOUT = Label("N1", "Gout", "Urate crystals in a joint.", parents="D0", synonyms="Podagra")


def fit(documents, taxonomy=None, **options):
    return Tagger(documents, taxonomy=taxonomy, **{"vector_size": 32, "workers": 1, **options})


@pytest.fixture(scope="module")
def trained():
    return fit(samples.documents(300), samples.taxonomy())


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


def best(model, text, **options):
    return model.predict_one(text, **options)[0][0]


def accuracy(model, documents=TEST):
    rankings = model.predict(documents, topn=1)
    return np.mean([r[0][0] in d.labels for r, d in zip(rankings, documents, strict=True)])


def noisy(count, seed):
    """Documents of which a third have a wrong disease, so that no score should be near 1."""
    rng = random.Random(seed)
    documents = samples.documents(count, seed)
    others = [rng.choice(documents).labels[0] if rng.random() < 0.35 else None for _ in documents]
    return [
        replace(d, labels=[other, *d.labels[1:]]) if other else d
        for d, other in zip(documents, others, strict=True)
    ]


def test_two_topics_can_both_be_likely(trained):
    scores = dict(trained.predict_one("asthma wheezing inhaler airway drug dose tablet placebo"))
    assert min(scores["D2"], scores["T2"]) > 0.5
    assert all(0 <= score <= 1 for score in scores.values())


def test_scores_are_probabilities_and_thresholds_hold():
    model, test = fit(noisy(900, 1), samples.taxonomy()), noisy(600, 2)
    pairs = zip(test, model.predict(test), strict=True)
    scores, right = np.array([(s, id in d.labels) for d, ranking in pairs for id, s in ranking]).T
    for low, high in ((0, 0.1), (0.4, 0.85), (0.85, 1)):
        chosen = (low < scores) & (scores <= high)
        assert scores[chosen].mean() == pytest.approx(right[chosen].mean(), abs=0.07)
    assert right[scores >= model.threshold_for(precision=0.9)].mean() == pytest.approx(
        0.9, abs=0.06
    )
    found = right[scores >= model.threshold_for(recall=0.6)].sum()
    assert found / sum(len(d.labels) for d in test) == pytest.approx(0.6, abs=0.08)
    assert 0.1 < model.threshold_for() < 0.75


@pytest.mark.parametrize(
    "options", [{"precision": 0}, {"precision": 90}, {"precision": 0.5, "recall": 0.5}]
)
def test_a_senseless_threshold_is_refused(trained, options):
    with pytest.raises(InputError, match="precision"):
        trained.threshold_for(**options)


def test_copies_of_a_document_do_not_inflate_confidence():
    rng = random.Random(0)

    def arbitrary():
        return Document(" ".join(f"w{rng.randrange(300)}" for _ in range(20)), rng.choice("ABCD"))

    model = fit([arbitrary() for _ in range(80)] * 4)
    curve = model._state.validation.curve
    assert curve.precision[curve.recall > 0.5].max() < 0.45  # chance is 0.25; a leak gives 1


def test_a_filter_changes_no_score(trained):
    everything = dict(trained.predict_one(TEST[0], topn=None))
    assert all(everything[id] == score for id, score in trained.predict_one(TEST[0], within="T0"))


def test_filters_fill_the_list_from_outside_the_usual_candidates():
    spare = [Label(f"X{n}", f"spare{n}", parents="X") for n in range(700)]
    taxonomy = Taxonomy([*samples.taxonomy(), Label("X", "Spares"), *spare])
    model = fit(samples.documents(60), taxonomy)
    found = model.predict_one(TEST[0], within="Spares", topn=250)
    assert len(found) == 250
    assert {id for id, _ in found} <= taxonomy.branch("X")
    assert len(model.predict_one(TEST[0], topn=500)) == 500
    assert len(model.predict_one(TEST[0], topn=None)) == len(taxonomy)


def test_an_explanation_points_into_the_text(trained):
    document = Document(
        "Ünusual <b>signs</b> of HEART  failures, with edema.", title="Heart failure"
    )
    found = trained.explain(document, "Heart Failure")
    assert [m.phrase for m in found.matches] == ["Heart failure", "HEART  failures"]
    assert all(document.full_text[start:end] == phrase for phrase, start, end in found.matches)
    assert found.score == dict(trained.predict_one(document, topn=None))["D6"]
    assert {word for word, _ in found.words[:2]} <= {"failure", "edema", "heart"}
    labels = {d.id: d.labels for d in samples.documents(300)}
    assert len(found.neighbors) == 5
    assert all("D6" in labels[id] for id, _ in found.neighbors)
    assert found.paths == [["Diseases", "Heart Diseases", "Heart Failure"]]
    assert "Diseases > Heart Diseases > Heart Failure" in repr(found)


def test_an_explanation_keeps_text_as_text():
    name = "x <script>"
    documents = [replace(d, id=f"<img src={d.id}>", labels=name) for d in samples.documents(25)]
    html = fit(documents).explain(f"a <i>cough</i>, x script {name}", name)._repr_html_()
    assert "<mark>" in html
    assert not any(tag in html for tag in ("<script", "<img", "<i>"))


def test_an_empty_text_explains_itself(trained):
    found = trained.explain("", "Asthma")
    assert (found.score, found.matches, found.words, found.neighbors) == (0, [], [], [])


def test_a_new_label_is_found_by_name_synonym_and_description(model):
    model.add_labels([GOUT, Label("N2", "Pain, Chronic", parents="D0")])
    for text in ("an attack of gout", "podagra at night", "urate crystals were seen"):
        assert best(model, text, labels=["N1", "N2"]) == "N1"
    assert model.explain("with chronic pain", "N2").matches[0].phrase == "chronic pain"


@pytest.mark.parametrize("label", [Label("X99"), Label("X99", "???")])
def test_a_label_without_usable_text_brings_a_warning(model, label):
    with pytest.warns(DataWarning, match="No usable text.*X99"):
        model.add_labels([label])


def test_a_renamed_and_moved_label_keeps_what_it_learned(model):
    before = model.lv["D2"]
    model.update_taxonomy(model.taxonomy.edit(rename={"D2": "Zyx"}, move={"D2": "T0"}))
    np.testing.assert_allclose(model.lv["D2"], before, atol=1e-6)
    assert best(model, "asthma wheezing inhaler airway") == "D2"
    assert model.explain("asthma", "Zyx").matches


def test_a_merged_label_passes_its_examples_on(model):
    counts = model.label_counts
    model.update_taxonomy(model.taxonomy.edit(merge={"D5": "D6"}))
    assert model.label_counts["D6"] == counts["D5"] + counts["D6"]
    for text in ("arrhythmia rhythm palpitation pacemaker beat", "failure ejection edema pump"):
        assert best(model, text, within="D0") == "D6"


def test_first_examples_teach_a_label_and_new_words(model):
    model.add_labels([GOUT])
    assert model.predict_one("tophus colchicine") == []
    words = ["tophus", "colchicine", "toe", "swollen", "allopurinol", "flare", "purine"]
    model.train([Document(random.Random(n).sample(words, 5), "Gout") for n in range(6)])
    assert best(model, "tophus colchicine") == "N1"
    assert "N1" in dict(model.predict_one("tophus colchicine toe flare diet food", topn=2))
    assert model._state.ranker.documents == 300  # it did not start over
    assert accuracy(model) > 0.97


def test_a_correction_replaces_the_earlier_labels(model):
    wrong = next(d for d in samples.documents(300) if d.labels == ("D7",))
    counts = model.label_counts
    model.train([replace(wrong, labels="D3")])
    assert model.label_counts == counts | {"D7": counts["D7"] - 1, "D3": counts["D3"] + 1}
    assert [id for id, _ in model.predict_one(wrong, threshold=0.5)] == ["D3"]
    assert accuracy(model) > 0.97


def test_a_document_replaces_at_most_one_and_only_with_the_same_word_order():
    copies = [Document("reset my password", "account")] * 5
    model = fit([*samples.documents(60), *copies, Document("from Paris to London", "uk")])
    model.train([Document("reset my password", "login"), Document("from London to Paris", "fr")])
    assert [model.label_counts[id] for id in ("account", "login", "uk", "fr")] == [4, 1, 1, 1]


def test_a_flat_corpus_may_name_an_added_label():
    model = fit(samples.documents(40))
    model.add_labels([Label("G1", "Gout")])
    model.train([Document("urate tophi", "Gout")])
    assert model.label_counts["G1"] == 1
    assert "Gout" not in model.label_counts


def test_a_new_label_is_unlikely_on_other_topics_even_among_two_labels():
    documents = [d for d in samples.documents(400) if d.labels[0] in ("D2", "D5")]
    model = fit([replace(d, labels=d.labels[0]) for d in documents[20:]])
    model.add_labels([replace(GOUT, parents=())])
    assert max(score for ((_, score),) in model.predict(documents[:20], labels="N1")) < 0.5


def test_a_wild_guess_does_not_displace_its_sure_ancestor(trained):
    assert best(trained, "lung breathing chest pulmonary lung chest", most_specific=True) == "D1"


@pytest.mark.parametrize("names", [["Crohn's disease", "Gout"], ["+", "?"]])
def test_odd_names_do_not_make_unknown_words_known(names):
    model = Tagger(taxonomy=Taxonomy(map(Label, names)), language="porter")
    assert model.predict(["zzzz qqqq"]) == [[]]


def test_much_more_data_calibrates_again():
    with pytest.warns(DataWarning, match="uncalibrated"):
        model = fit(samples.documents(10), samples.taxonomy())
    model.train(samples.documents(100, seed=3))
    assert model.calibrated
    assert model._state.ranker.documents == 110


def test_a_failed_call_leaves_the_model_as_it_was(model):
    class Failing:
        on_train_begin = on_epoch_begin = on_train_end = staticmethod(lambda model: None)

        def on_epoch_end(self, model):
            raise RuntimeError("stop")

    before = model.predict(TEST), list(model.losses)
    with pytest.raises(RuntimeError, match="stop"):
        model.train(samples.documents(20, seed=4), callbacks=[Failing()])
    assert (model.predict(TEST), model.losses) == before


def test_a_taxonomy_alone_matches_text():
    model = Tagger(taxonomy=samples.taxonomy())
    assert "uncalibrated" in repr(model)
    assert accuracy(model) > 0.9
    with pytest.raises(InputError, match="uncalibrated"):
        model.threshold_for()
    model.add_labels([GOUT])
    assert best(model, "podagra") == "N1"


def test_fifty_documents_with_flat_tags_are_enough():
    model = fit(samples.documents(50))
    assert model.calibrated
    assert accuracy(model) > 0.9


@pytest.mark.parametrize(
    ("language", "names", "text"),
    [
        (None, ["心脏病", "糖尿病", "哮喘"], "这位患者患有糖尿病多年"),
        (None, ["โรคหัวใจ", "เบาหวาน", "หอบหืด"], "ผู้ป่วยเป็นเบาหวานมานาน"),
        ("hindi", ["दमा", "मधुमेह", "बुखार"], "रोगी को मधुमेह है"),
        ("de", ["Chemie", "Feldtheorie", "Recht"], "Einführung in die Quantenfeldtheorie Recht"),
    ],
)
def test_other_languages(language, names, text):
    model = Tagger(taxonomy=Taxonomy(Label(n, x) for n, x in enumerate(names)), language=language)
    assert best(model, text, labels=["0", "1"]) == "1"


def test_a_language_without_a_stemmer_warns_and_works():
    with pytest.warns(DataWarning, match="no stemmer for 'swahili'"):
        model = fit(samples.documents(40), language="swahili")
    assert accuracy(model) > 0.8


def test_the_kept_documents_are_bounded_and_large_arrays_go_to_disk(monkeypatch):
    monkeypatch.setattr(ragged, "SPILL_BYTES", 1000)
    monkeypatch.setattr(_learning, "MAX_WORDS", 60)
    model = fit(iter(samples.documents(300)), samples.taxonomy(), max_documents=80)
    model.train(samples.documents(300, seed=5))
    assert len(model._state.evidence.documents) == 80
    assert "600 documents" in repr(model)
    assert accuracy(model) > 0.9


def test_the_number_of_workers_does_not_change_the_model(monkeypatch):
    monkeypatch.setattr(_folds, "MIN_TO_HOLD_OUT_A_PART", 200)
    documents = samples.documents(1600)  # enough for batches that threads share
    one, two = (fit(documents, workers=workers, epochs=2) for workers in (1, 2))
    assert one.predict(TEST) == two.predict(TEST)


def test_first_examples_help_a_common_new_label_on_real_data(shared):
    folder, new = shared / "data" / "biotools", "topic_3174"  # Metagenomics
    taxonomy = read_taxonomy(folder / "labels.jsonl.gz")
    documents = list(read_corpus(folder / "docs.jsonl.gz"))
    random.Random(0).shuffle(documents)
    old = [replace(d, labels=set(d.labels) - {new}) for d in documents[:2500]]
    model = Tagger([d for d in old if d.labels], taxonomy=taxonomy.edit(remove=new), vector_size=64)
    model.update_taxonomy(taxonomy)
    examples = [d for d in documents[2500:] if new in d.labels]

    def recall():
        return np.mean([new in dict(ranking) for ranking in model.predict(examples[5:])])

    before = recall()
    model.train(examples[:5])
    assert recall() >= before > 0.2


def test_it_reaches_its_floors_on_real_data(shared):
    folder = shared / "data" / "biotools"
    documents = list(read_corpus(folder / "docs.jsonl.gz"))
    random.Random(0).shuffle(documents)
    model = Tagger(documents[1000:6000], taxonomy=read_taxonomy(folder / "labels.jsonl.gz"))
    assert evaluate(model, documents[:1000], topn=20).loc["all", "P@5"] > 0.34


def test_a_name_that_is_never_right_stops_nominating_its_label():
    labels = [Label("B", "Book"), *(Label(f"L{n}", f"topic{n}") for n in range(150))]
    documents = [
        Document(f"a book on topic{n % 150} part{n}", [f"L{n % 150}"]) for n in range(1500)
    ]
    model = Tagger(documents, taxonomy=Taxonomy(labels), vector_size=16, epochs=1, workers=1)
    batch = _evidence.Batch.read(model._state.evidence, [Document("a book on topic7")])
    named = model._state.evidence.sources["lexical"].nominate(batch)[0]
    assert [model.taxonomy.index.ids[row] for row in named.values] == ["L7"]
    assert [mention.label for mention in model.mentions("a book on topic7")] == ["B", "L7"]
    everything = dict(model.predict_one("a book on topic7", topn=None))
    assert model.predict_one("a book on topic7", topn=1) == [("L7", everything["L7"])]
