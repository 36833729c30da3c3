import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels import DataWarning, Document, InputError
from gensim_labels.splits import label_split, random_split, year_split

CORPUS = [
    Document(f"text {n}", ["common", f"rare {n % 40}"], id=n, year=2000 + n % 10)
    for n in range(400)
]


def ids(side):
    return [document.id for document in side]


def test_random_split_is_a_seeded_partition():
    train, test = random_split(CORPUS, test_size=0.25)
    assert sorted(ids(train) + ids(test), key=int) == ids(CORPUS)
    assert 70 < len(ids(test)) < 130
    assert ids(test) == ids(pickle.loads(pickle.dumps(test)))
    assert ids(test) == ids(random_split(CORPUS[::-1], test_size=0.25).test)[::-1]
    assert ids(test) != ids(random_split(CORPUS, test_size=0.25, seed=2).test)


def test_documents_without_text_are_not_copies_of_each_other():
    train, test = random_split([Document(labels="a")] * 200, test_size=0.5)
    assert min(len(list(train)), len(list(test))) > 70


def test_year_split_leaves_out_copies_and_undated_documents():
    extra = [Document("TEXT, 1!", id="copy", year=2020), Document("when?", id="undated")]
    with pytest.warns(DataWarning) as caught:
        train, test = year_split(CORPUS + extra, 2008)
    assert ids(train) == [x.id for x in CORPUS if x.year < 2008]
    assert ids(test) == [x.id for x in CORPUS if x.year >= 2008]
    assert len(caught) == 2


def test_label_split_moves_documents_and_their_copies():
    split = label_split([*CORPUS, Document("Text 3", "common", id="copy")], ["rare 3"])
    assert ids(split.test) == [*map(str, range(3, 400, 40)), "copy"]
    assert len(ids(split.train)) == 390


def test_drawn_labels_are_seeded_and_not_the_common_ones():
    draws = [label_split(CORPUS, 0.5, seed=seed).held_out for seed in (1, 1, *range(2, 9))]
    assert draws[0] == draws[1] != draws[2]
    assert all(len(draw) == 20 and "common" not in draw for draw in draws)


def test_label_split_can_erase_labels_instead():
    split = label_split(CORPUS, 0.25, test_size=0.3)
    assert ids(split.train) == ids(random_split(CORPUS, test_size=0.3).train)
    assert not split.held_out & {label for x in split.train for label in x.labels}
    assert list(split.test) == list(random_split(CORPUS, test_size=0.3).test)


@pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")
@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.integers(0, 3)), min_size=1))
def test_no_text_is_on_both_sides(rows):
    corpus = [Document(f"{'Café' if loud else 'CAFÉ,'} {n}", k, year=k) for n, loud, k in rows]
    for split in (random_split(corpus, test_size=0.5), year_split(corpus, 2), label_split(corpus)):
        train, test = ({document.text[-1] for document in side} for side in split)
        assert not train & test


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: random_split(iter(CORPUS)), "generator"),
        (lambda: random_split("corpus.csv"), "read_corpus"),
        (lambda: random_split(CORPUS, test_size=1), "between 0 and 1"),
        (lambda: year_split([Document("a")], 2000), "has a year"),
        (lambda: label_split(CORPUS, ["Rare 3"]), "spells its"),
        (lambda: label_split([Document("a")]), "has a label"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
