"""mode="words": what sets it apart from the paper's. The contract tests cover the rest."""

from copy import deepcopy
from dataclasses import fields, replace

import numpy as np
import pytest
import samples
from gensim.models import Word2Vec

from gensim_labels import AiTextML, DataWarning, Document, InputError, Label, Taxonomy, evaluate
from gensim_labels._utils.dense import unit_rows
from gensim_labels.aitextml._words_mode._scoring import WordScoring
from gensim_labels.aitextml._words_mode._word_loss import keep_chances

CORPUS = samples.documents()
TEST = samples.documents(60, seed=1)


@pytest.fixture(scope="session")
def make(make):
    return lambda corpus=None, **options: make(corpus, mode="words", vector_size=64, **options)


@pytest.fixture
def model(make):
    return make(CORPUS)


def test_each_mode_has_its_own_defaults():
    m = AiTextML()
    assert (m.mode, m.vector_size, m.epochs, m.negative, m.sample) == ("words", 256, 5, 2, 100)
    chosen = AiTextML(mode="words", vector_size=100, max_draws=None, alpha=0.025)
    assert (chosen.vector_size, chosen.max_draws, chosen.alpha) == (100, None, 0.025)
    assert AiTextML(mode="paper").max_draws == 1000
    with pytest.raises(InputError, match="mode must be one of 'paper', 'words'"):
        AiTextML(mode="word")


def test_another_mode_cannot_be_set_on_a_trained_model(model):
    model.mode = "paper"
    with pytest.raises(InputError, match="mode must be 'words'"):
        model.predict_one("asthma")


@pytest.mark.parametrize("workers", [1, 2])
def test_it_learns_to_tag(make, workers):
    m = make(CORPUS, workers=workers)
    assert evaluate(m, TEST).loc["all", "average_precision"] > 0.97
    assert m.losses[-1]["rank"] < m.losses[0]["rank"] / 2


def test_a_document_is_its_words_weighted_by_tfidf(model):
    def idf(word):
        holders = sum(word in x.full_text.split() for x in CORPUS)
        return np.log((len(CORPUS) + 1) / (holders + 1)) + 0.1

    counts = {"asthma": 3, "the": 1, "lung": 2}  # the title counts twice
    expected = sum((1 + np.log(n)) * idf(word) * model.wv[word] for word, n in counts.items())
    found = model.infer_vector(Document("asthma the 12 asthma Asthma", title="Lung"))
    np.testing.assert_allclose(found, unit_rows(expected), atol=1e-6)
    np.testing.assert_allclose(model.dv.vectors, model.infer_vectors(CORPUS), atol=1e-6)


def test_a_score_is_the_cosine_plus_a_bias_plus_the_overlap_of_words(model):
    def rest(text):
        scores = dict(model.predict_one(text, topn=None))
        cosines = model.lv.vectors @ model.infer_vector(text)
        return np.array([scores[id] for id in model.lv.index_to_key]) - cosines

    biases = rest("the study")  # no label's text has these words
    np.testing.assert_allclose(rest("a group"), biases, atol=1e-5)
    assert np.corrcoef(biases, np.log1p(list(model.label_counts.values())))[0, 1] > 0.8
    overlaps = rest("inhaler") - biases
    assert [model.lv.index_to_key[row] for row in np.flatnonzero(overlaps > 1e-4)] == ["D2"]


@pytest.mark.parametrize(
    ("title", "text", "in_text", "in_title"),
    [
        ("", "failure of the heart", True, False),
        ("Heart failure", "a study", True, True),
        ("Heart", "failure", True, False),
        ("Heart", "a study", False, False),
        ("", "a study of zebra dropsy", True, False),  # a synonym, in words that the corpus lacks
        ("", "a study of dropsy", False, False),
    ],
)
def test_a_whole_name_or_synonym_adds_to_a_score(model, title, text, in_text, in_title):
    def score(**weights):
        model._word_scoring = WordScoring(**weights)
        return dict(model.predict_one(Document(text, title=title), topn=None))["D6"]

    labels = [replace(x, synonyms=["zebra dropsy"]) if x.id == "D6" else x for x in model.taxonomy]
    model.update_taxonomy(Taxonomy(labels))
    without = score(name_weight=0, title_name_weight=0)
    added = score(name_weight=1, title_name_weight=2) - without
    assert added == pytest.approx(in_text + 2 * in_title, abs=1e-5)


def test_scores_after_changes_equal_those_of_a_loaded_copy(model):
    text = "wheezing zebras with a pacemaker"
    model.predict_one(text)  # the labels' words are now cached
    model.add_labels([Label("A", "Zebras", "They have asthma.")])
    model.predict_one(text)
    model.update_taxonomy(model.taxonomy.edit(rename={"D2": "Zebras wheezing"}, remove=["D3"]))
    model.embed_new_labels("names")
    assert model.predict_one(text, topn=None) == deepcopy(model).predict_one(text, topn=None)


def test_labels_that_training_never_saw_reach_the_top_of_the_one_list(make):
    hidden = {"D2", "D5", "D6"}
    m = make([replace(x, labels=[y for y in x.labels if y not in hidden]) for x in CORPUS])
    test = [x for x in TEST if x.labels[0] in hidden]
    found = [x.labels[0] in dict(top) for x, top in zip(test, m.predict(test, topn=2), strict=True)]
    assert np.mean(found) > 0.9


def test_a_new_label_changes_no_other_score_and_equals_one_without_examples(make, model):
    label = Label("A", "Wheezing", "An allergy of the airway, in zebras.")
    before = dict(model.predict_one("zebras with asthma", topn=None))
    model.add_labels([label])
    assert before.items() < dict(model.predict_one("zebras with asthma", topn=None)).items()
    known = make(CORPUS, taxonomy=samples.taxonomy().edit(add=[label]))
    np.testing.assert_allclose(model.lv.vectors, known.lv.vectors, atol=1e-6)


def test_words_that_the_corpus_lacks_still_match(model):
    with pytest.warns(DataWarning, match="'Z'"):
        model.add_labels(
            [Label("Z", "Zika"), Label("E", "Ebola Virus"), Label("H", "Hantaviruses virus")]
        )
    texts = ["a zika study", "Ebola in the group", ["results", "HANTAVIRUS"]]
    assert [top[0][0] for top in model.predict(texts, labels=["Z", "E", "H"])] == ["Z", "E", "H"]


def test_a_word_that_joins_the_vocabulary_starts_where_it_was(model):
    further = [Document("asthma zebra zebra", "D2")]
    before = model.infer_vector("the zebra")
    model.build_vocab(further, update=True)
    assert "zebra" in model.wv
    np.testing.assert_allclose(model.infer_vector("the zebra"), before, atol=1e-3)


def test_new_labels_chooses_the_fields_that_are_read(model):
    model.add_labels([Label("A", "Asthma", "pacemaker", synonyms=["salt"])])
    for method, count in [("names", 1), ("descriptions", 2), ("infer", 3)]:
        model.embed_new_labels(method)
        words = ["asthma", "pacemaker", "salt"]
        reworded = deepcopy(model)
        reworded.add_labels([Label("B", "Asthma", "graft", synonyms=["dose"])])
        assert np.allclose(reworded.lv["A"], reworded.lv["B"], atol=1e-5) == (count == 1)
        scores = [model.predict_one(word, labels=["A"])[0][1] for word in words]
        cosines = model.infer_vectors(words) @ model.lv["A"]
        overlaps = scores - cosines - (model.predict_one("we", labels=["A"])[0][1])
        overlaps += model.infer_vector("we") @ model.lv["A"]
        assert (overlaps > 1e-4).tolist() == [n < count for n in range(3)]


def test_label_weight_0_keeps_descriptions_out_of_training(make, weights):
    reworded = Taxonomy(
        replace(x, description="salt graft") if x.id == "D2" else x for x in samples.taxonomy()
    )
    for options, same in [({"label_weight": 0}, True), ({}, False)]:
        a, b = make(CORPUS, **options), make(CORPUS, taxonomy=reworded, **options)
        assert (weights(a) == weights(b)) == same


@pytest.mark.parametrize(
    "option",
    [
        {"window": 5},
        {"negative": 4},
        {"sample": 1e-3},
        {"ns_exponent": 1},
        {"min_count": 30},
        {"max_final_vocab": 20},
        {"alpha": 0.1},
        {"min_alpha": 0.01},
        {"rank_weight": 0.1},
        {"doc_weight": 0.1},
        {"label_weight": 0.1},
        {"margin": 0.5},
        {"max_draws": 1},
        {"new_labels": "names"},
        {"batch_words": 100},
    ],
    ids=str,
)
def test_every_option_has_an_effect(make, weights, option):
    assert weights(make(CORPUS[:60], **option)) != weights(make(CORPUS[:60]))


def test_the_options_of_inference_bring_a_warning(make, model):
    with pytest.warns(DataWarning, match="infer_epochs has no effect"):
        make(infer_epochs=20)
    for name in "alpha", "min_alpha", "epochs":
        with pytest.warns(DataWarning, match=f"^{name} has no effect"):
            model.infer_vector("asthma", **{name: 1})


def test_the_three_losses_fall_and_add_up(model):
    first, last = model.losses[0], model.losses[-1]
    assert all(last[name] < first[name] for name in ("rank", "document", "label"))
    assert last["total"] == pytest.approx((last["rank"] + last["document"] + last["label"]) / 3)


@pytest.mark.parametrize(("doc_weight", "taught"), [(1 / 3, True), (0, False)])
def test_unlabelled_documents_teach_the_words(make, doc_weight, taught):
    """Salbutamol is only ever met without a label, among the words of asthma."""
    unlabelled = [x.text.replace("inhaler", "salbutamol").split() for x in CORPUS]
    m = make([*CORPUS, *unlabelled], doc_weight=doc_weight, epochs=30)
    assert ("inhaler" in dict(m.wv.most_similar("salbutamol", topn=2))) == taught
    assert ("D2" in dict(m.predict_one("salbutamol", topn=2))) == taught


@pytest.mark.parametrize("sample", [0, 1e-3, 20])
def test_sample_keeps_each_word_as_often_as_in_gensim(sample):
    stock = Word2Vec(sample=sample, min_count=1)
    stock.build_vocab([x.text.split() for x in CORPUS])
    expected = stock.wv.expandos["sample_int"] / 2**32
    np.testing.assert_allclose(keep_chances(stock.wv.expandos["count"], sample), expected, 1e-5)


def test_a_search_finds_the_exact_word_where_the_vectors_are_too_small_to_tell():
    def found(**query):
        return set(m.similar_documents(**query, topn=3).id)

    def with_zebra(documents):
        return [replace(x, text=f"{x.text} zebra") for x in documents]

    corpus = [*with_zebra(CORPUS[:3]), *CORPUS[3:]]
    m = AiTextML(corpus, taxonomy=samples.taxonomy(), vector_size=4, epochs=2, workers=1)
    m.add_labels([Label("Z", "Zebra")])
    first = {x.id for x in CORPUS[:3]}
    assert set(dict(m.dv.most_similar([m.infer_vector("zebra")], topn=3))) != first
    m.dv.vectors[:] = m.dv.vectors[0]  # now only the keywords can tell
    assert found(label="Z") == found(text="zebra") == first


def test_a_word_of_under_three_documents_is_no_keyword(make):
    named = [replace(x, text=f"{x.text} Okonkwo") for x in CORPUS[:2]]
    m = make([*named, *CORPUS[2:]])
    assert m.wv.get_index("okonkwo") not in m._stored.keywords.columns
    assert m.wv.get_index("inhaler") in m._stored.keywords.columns


def test_further_training_renews_the_keywords_of_its_documents_alone(model):
    def holders(word):
        cosines = model.dv.cosine_similarities(model.infer_vector(word), model.dv.vectors)
        scores = model.similar_documents(text=word, topn=1000).set_index("id").score
        added = scores[model.dv.index_to_key] - cosines
        return set(added.index[added > 1e-4])

    before = holders("inhaler")
    assert before == {x.id for x in CORPUS if "inhaler" in x.full_text}
    changed = min(before)
    model.train([Document("an inhaler", "D2", id="new"), Document("a cough", "D3", id=changed)])
    assert holders("inhaler") == before - {changed} | {"new"}


def test_epochs_in_several_calls_equal_one_run(make, model, weights):
    m = make()
    for _ in range(3):
        m.train(CORPUS, epochs=1)
    assert weights(m) == weights(model)


def test_a_few_further_documents_leave_the_rest_learned(model):
    model.train([Document("lung chest", "D1"), Document("12", "D4"), Document("heart")], epochs=20)
    assert evaluate(model, TEST).loc["all", "average_precision"] > 0.97
    assert np.isfinite(model.dv.vectors).all()


def test_merged_labels_keep_length_1(model):
    model.update_taxonomy(model.taxonomy.edit(merge={"D5": "D6"}))
    assert np.linalg.norm(model.lv["D6"]) == pytest.approx(1)


def test_given_label_vectors_are_the_start(make, model):
    started = make(CORPUS, label_vectors=model, alpha=1e-6, seed=2)
    used = [id for id, count in model.label_counts.items() if count]
    np.testing.assert_allclose(started.lv[used], model.lv[used], atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("constant", fields(WordScoring), ids=lambda field: field.name)
def test_a_saved_model_keeps_its_scoring_constants(make, constant, monkeypatch, tmp_path):
    def answers(path):
        loaded = AiTextML.load(path)
        loaded.add_labels([Label("N1", "Zebrafish fever", "A cough.", synonyms=["lung trouble"])])
        text = Document("zebrafinch with a cough", title="fever and pneumonia")
        return loaded.predict_one(text, topn=None), loaded.similar_documents("N1").score.tolist()

    make(CORPUS[:40], epochs=1).save(tmp_path / "before")
    expected = answers(tmp_path / "before")
    other = 3 if constant.type is int else constant.default + 0.25
    monkeypatch.setattr(AiTextML, "_word_scoring", WordScoring(**{constant.name: other}))
    make(CORPUS[:40], epochs=1).save(tmp_path / "after")
    assert answers(tmp_path / "after") != expected
    assert answers(tmp_path / "before") == expected
