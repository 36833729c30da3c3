import catalogues
import pytest
import samples

from gensim_labels import DataWarning, InputError, Label, Label2Vec, Tagger, audit

pytestmark = pytest.mark.filterwarnings("ignore:Could not judge the drift")


def fit(sets, **options):
    return Label2Vec(sets, **{"solver": "counts", "vector_size": 32} | options)


@pytest.fixture(scope="module")
def old():
    return fit(catalogues.label_sets(), taxonomy=catalogues.taxonomy())


def test_labels_that_change_company_come_first(old):
    swap = {"L000": "L222", "L222": "L000"}
    sets = [[swap.get(x, x) for x in one] for one in catalogues.label_sets(seed=1)]
    found = audit.drift(old, fit(sets, taxonomy=old.taxonomy, seed=2, vector_size=48))
    assert set(found.label[:2]) == set(swap)
    towards, away = found.set_index("label").reason["L000"].split("; ")
    assert any(catalogues.label(f"L22{n}").name in towards for n in range(5))
    assert any(catalogues.label(f"L00{n}").name in away for n in range(5))

    noise = audit.drift(old, fit(catalogues.label_sets(), taxonomy=old.taxonomy, seed=2))
    assert noise.score.max() < found.score[1]


def test_the_score_is_the_share_of_the_nearest_labels_that_changed(old):
    new = fit(catalogues.label_sets(seed=1), taxonomy=old.taxonomy)
    found = audit.drift(old, new)
    topn = len(found) // 10

    def nearest(model, label):
        return set(model.similar(label, topn=topn, min_count=10)["id"])

    expected = [len(nearest(old, x) - nearest(new, x)) / topn for x in found.label]
    assert found.score.tolist() == pytest.approx(expected)


def test_min_count_chooses_the_labels_to_judge(old):
    common = {id for id, count in old.label_counts.items() if count >= 30}
    assert set(audit.drift(old, old, min_count=30).label) == common
    assert len(common) < len(audit.drift(old, old))


def test_it_follows_a_merge_and_says_what_it_could_not_judge(old):
    add = [Label("new", parents="T00")]
    release = old.taxonomy.edit(add=add, merge={"L000": "new"}, remove="L111")
    sets = [[x for x in one if x != "L111"] for one in catalogues.label_sets()]
    with pytest.warns(DataWarning, match="1 only in the old model"):
        found = audit.drift(old, fit(sets, taxonomy=release))
    assert found.set_index("label").old_count["new"] == old.label_counts["L000"]
    assert found.attrs["unjudged"]["only in the old model"] == ("L111",)
    assert "F0" in found.attrs["unjudged"]["used too little in one of the models"]


def test_other_models_and_bad_input(old):
    tagger = Tagger(samples.documents(60), taxonomy=samples.taxonomy())
    assert set(audit.drift(tagger, tagger, min_count=3).reason) == {"kept its neighbours"}
    assert audit.drift(*[fit([["a", "b"]])] * 2).empty
    with pytest.raises(InputError, match="no label in common"):
        audit.drift(old, tagger)
    with pytest.raises(InputError, match="not KeyedVectors"):
        audit.drift(old, old.lv)
