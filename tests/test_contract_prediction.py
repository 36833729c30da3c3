"""What every model that tags text promises."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import samples
from contract import TEST, answers, build, every_predictor, ids, trained

from gensim_labels import DataWarning, Document, InputError, Label, Taxonomy, evaluate
from gensim_labels.evaluation import Scores, rank_by_frequency

NEW = Label("N1", "Airway Allergy", "Concerns wheezing and allergy.", parents=["Lung Diseases"])

pytestmark = every_predictor


@pytest.fixture
def model(kind):
    return trained(kind)


def test_it_learns_more_than_label_frequency(model):
    frequency = evaluate([model.label_counts] * len(TEST), TEST).loc["all", "average_precision"]
    assert evaluate(model, TEST).loc["all", "average_precision"] > frequency + 0.15


def test_a_ranking_is_plain_pairs_best_first(model):
    for ranking in model.predict(TEST, topn=5):
        assert [(type(id), type(score)) for id, score in ranking] == [(str, float)] * 5
        assert sorted(ranking, key=lambda pair: -pair[1]) == ranking
        assert len(set(ids(ranking))) == 5
    assert model.predict([]) == []


def test_a_text_scores_the_same_in_any_batch_order_or_thread(model):
    documents = samples.documents(150, seed=5)
    expected = model.predict(documents)
    assert model.predict(reversed(documents)) == expected[::-1]
    assert model.predict([replace(x, id="other", labels=()) for x in documents[:5]]) == expected[:5]
    model.workers = 3
    assert model.predict(documents) == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(model.predict_one, documents[:40])) == expected[:40]


def test_the_forms_of_a_document_agree(model):
    text = "wheezing inhaler drug dose"
    first, *others = model.predict([text, text.split(), Document(text)])
    assert others == [first, first]
    with pytest.raises(InputError, match="predict_one"):
        model.predict(text)


def test_empty_or_unknown_text_gives_an_empty_list_in_its_place(model):
    rankings = model.predict(["", "asthma", "zzzz qqqq", [], " …", Document(), "heart"])
    assert [bool(ranking) for ranking in rankings] == [0, 1, 0, 0, 0, 0, 1]
    assert model.predict_one("zzzz", labels=["D2"]) == []


def test_words_past_token_10000_count(model):
    lungs, heart = (
        dict(model.predict_one("the of " * 5_050 + ending * 200, topn=None))
        for ending in ("asthma wheezing inhaler ", "arrhythmia rhythm pacemaker ")
    )
    assert lungs["D2"] - lungs["D5"] > heart["D2"] - heart["D5"]


def test_an_error_in_the_documents_is_raised(model):
    model.workers = 2
    with pytest.raises(InputError, match="Item 200"):
        model.predict(iter(["asthma"] * 200 + [3.5]))


def test_filters_apply_before_the_top_n_and_fill_it(model):
    text = "asthma wheezing inhaler"
    assert set(ids(model.predict_one(text, topn=3, within="Heart Diseases"))) == {"D4", "D5", "D6"}
    assert set(ids(model.predict_one(text, labels=iter(["Surgery", "D0"])))) == {"T3", "D0"}
    assert ids(model.predict_one(text, within=["D4", "T0"], labels=["D2", "T3"])) == ["T3"]
    assert ids(model.predict_one(text, labels="D5")) == ["D5"]
    assert model.predict_one(text, labels=[]) == []
    assert set(ids(model.predict_one(text, topn=None))) == set(samples.TOPICS)


def test_a_filter_does_not_change_a_score(model):
    everything = dict(model.predict_one(TEST[0], topn=None))
    for options in {"topn": 2}, {"within": "T0"}, {"labels": ["D5"]}:
        for id, score in model.predict_one(TEST[0], **options):
            assert score == pytest.approx(everything[id], abs=1e-6)


def test_threshold_and_most_specific(model):
    ranking = model.predict_one(TEST[0])
    kept = [pair for pair in ranking if pair[1] >= ranking[1][1]]
    assert model.predict_one(TEST[0], threshold=ranking[1][1]) == kept != ranking
    for specific in map(ids, model.predict(TEST, topn=6, most_specific=True)):
        assert specific
        assert all(model.taxonomy.ancestors(id).isdisjoint(specific) for id in specific)


def test_bad_options_are_refused(model):
    for option in {"topn": 0}, {"topn": 2.5}, {"threshold": float("nan")}:
        with pytest.raises(InputError, match=next(iter(option))):
            model.predict(TEST, **option)
    for option in {"within": "Asthmma"}, {"labels": ["Asthmma"]}:
        with pytest.raises(KeyError, match="Did you mean"):
            model.predict(TEST, **option)


def test_an_added_label_is_predicted_from_its_text(model):
    other = Label("N2", "Cardiac Pacemaker", "Concerns rhythm and palpitation.", parents=["D4"])
    assert model.add_labels([NEW, other]).added == ("N1", "N2")
    texts = ["airway allergy with wheezing", "cardiac pacemaker rhythm palpitation"]
    assert [ids(x) for x in model.predict(texts, labels=["N1", "N2"], topn=1)] == [["N1"], ["N2"]]
    assert "N1" in ids(model.predict_one(texts[0], within="Lung Diseases"))
    assert (model.label_counts["N1"], len(model.lv)) == (0, len(samples.TOPICS) + 2)


def test_a_label_without_usable_text_brings_a_warning(model):
    with pytest.warns(DataWarning, match="N9"):
        model.add_labels([Label("N9", "???")])
    assert ids(model.predict_one("asthma", labels=["N9"])) == ["N9"]


def test_a_refused_or_empty_change_leaves_the_model_as_it_was(model):
    before = answers(model)
    with pytest.raises(InputError, match="in use"):
        model.add_labels([NEW, Label("D2", "Again")])
    with pytest.raises(InputError, match="no labels"):
        model.update_taxonomy(Taxonomy())
    assert not model.update_taxonomy(Taxonomy(list(samples.taxonomy())[::-1]))
    assert answers(model) == before


def test_the_next_release(model):
    counts = model.label_counts
    release = samples.taxonomy().edit(
        add=[NEW], rename={"D2": "Reactive Airways"}, move={"D2": "D0"}, merge={"D5": "D6"}
    )
    changes = model.update_taxonomy(release.edit(remove="T1"))
    assert (changes.added, changes.renamed, changes.moved) == (("N1",), ("D2",), ("D2",))
    assert (changes.merged, changes.retired) == ({"D5": "D6"}, ("T1",))
    assert model.label_counts["D6"] == counts["D5"] + counts["D6"]
    assert not {"D5", "T1"} & {
        *ids(model.predict_one("diet rhythm", topn=None)),
        *model.lv.index_to_key,
    }
    assert ids(model.predict_one("asthma wheezing inhaler", labels=["D2", "D3", "D6"]))[0] == "D2"
    assert ids(model.predict_one("arrhythmia rhythm beat", labels=["D2", "D3", "D5"]))[0] == "D6"


def test_a_new_label_learns_from_its_first_examples(model):
    model.add_labels([NEW])
    text = "graft suture incision sputum"

    def place():
        return ids(model.predict_one(text, topn=None)).index("N1")

    before = place()
    model.train([Document(f"{text} {x.title}", ["N1"]) for x in TEST[:20]] + TEST[20:])
    assert model.label_counts["N1"] == 20
    assert place() < before


def test_a_flat_list_of_tags_works(kind):
    model = build(kind, taxonomy=None)
    assert "D2" in ids(model.predict_one("asthma wheezing inhaler airway allergy", topn=3))


@pytest.mark.parametrize("options", [{}, {"alone": True}, {"topn": 5, "k": 3}], ids=str)
def test_evaluating_the_model_equals_evaluating_its_predictions(model, options):
    model.add_labels([NEW])
    test = [*TEST, Document("airway allergy", ["N1", "Asthma"]), Document("zzzz", ["D2"])]
    rankings = model.predict(test, topn=None)
    scores = Scores(rankings, taxonomy=model.taxonomy, train=samples.documents())
    expected = evaluate(scores, test, **options).to_numpy()
    found = evaluate(model, iter(test), **options).to_numpy()
    assert found == pytest.approx(expected, nan_ok=True, abs=1e-6)
    assert rank_by_frequency(model, test).equals(rank_by_frequency(scores, test))
