"""Documents without labels teach a Tagger words, and are no examples."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
import samples
from contract import TEST, build, ids

from gensim_labels import DataWarning, Document, InputError, Label, Tagger, Taxonomy

HEAP = [replace(x, labels=()) for x in samples.documents(600, seed=3)]
HEAP[:5] = [replace(x, text=f"{x.text} Rumpelstiltskin") for x in HEAP[:5]]
HEAP[5] = replace(HEAP[5], text=f"{HEAP[5].text} Rapunzel")
NAMES_ONLY = Taxonomy(Label(x.id, x.name, parents=x.parents) for x in samples.taxonomy())
# These have only the first word of each topic, so "wheezing" is in no labelled document.
LABELLED = [
    Document(f"{samples.TOPICS[id][2].split()[0]} {word}", id)
    for id in ("D2", "D3", "D5", "D6")
    for word in samples.FILLER[:3]
]
ASKED = {"wheezing inhaler": "D2", "cough sputum": "D3", "palpitation": "D5", "edema pump": "D6"}


def right_answers(model):
    rankings = model.predict(list(ASKED), labels=list(ASKED.values()))
    return sum(
        ids(ranking)[:1] == [id] for ranking, id in zip(rankings, ASKED.values(), strict=True)
    )


@pytest.fixture(scope="module")
def from_heap():
    return build("Tagger", HEAP, taxonomy=NAMES_ONLY, vector_size=32)


@pytest.mark.filterwarnings("error::gensim_labels.DataWarning")
def test_a_heap_without_labels_teaches_words(from_heap):
    assert not from_heap.calibrated and not any(from_heap.label_counts.values())
    assert from_heap.wv.most_similar("asthma")[0][0] in {"wheez", "inhal", "airway", "allergi"}
    assert right_answers(from_heap) == len(ASKED)
    texts = [x.full_text for x in HEAP]
    as_strings = build("Tagger", iter(texts), taxonomy=NAMES_ONLY, vector_size=32, workers=2)
    assert np.array_equal(as_strings.wv.vectors, from_heap.wv.vectors)


@pytest.mark.filterwarnings("ignore:This tagger came without")
@pytest.mark.parametrize("way", ["together", "heap first", "heap later", "from a copy"])
def test_unlabelled_documents_help_the_labelled(from_heap, way):
    options = {"taxonomy": NAMES_ONLY, "vector_size": 32, "unlabelled": "skip"}
    if way == "together":
        model = build("Tagger", LABELLED + HEAP, **options)
    elif way == "heap later":
        model = build("Tagger", LABELLED, **options)
        assert right_answers(model) == 0
        model.train(HEAP)
    else:
        model = pickle.loads(pickle.dumps(from_heap)) if "copy" in way else copy.deepcopy(from_heap)
        model.train(LABELLED)
    assert right_answers(model) == len(ASKED)
    assert model._document_count == len(LABELLED)


def test_they_may_be_labelled_later_to_calibrate(from_heap):
    model = copy.deepcopy(from_heap)
    model.calibrate(samples.documents(100, seed=3)[10:])
    assert 0 < model.threshold_for() < 1


def test_their_rare_words_and_ids_are_not_shared_and_can_be_forgotten(from_heap, tmp_path):
    shared = pickle.dumps(from_heap)
    assert b"rapunzel" not in shared and b"doc3-" not in shared and b"rumpelstiltskin" in shared
    from_heap.save(tmp_path / "model")
    model = Tagger.load(tmp_path / "model")
    for document in HEAP[:5]:
        model.forget(document.id)
    assert b"rumpelstiltskin" not in pickle.dumps(model)
    assert right_answers(model) == len(ASKED)


def test_a_few_are_left_out_with_a_warning():
    with pytest.warns(DataWarning, match="Left out 5 of 5 documents"):
        model = build("Tagger", HEAP[:5])
    assert ids(model.predict_one(TEST[0])) == ids(build("Tagger", []).predict_one(TEST[0]))


def test_a_corpus_of_another_vocabulary_is_still_refused():
    wrong = [replace(x, labels=["X1"]) for x in HEAP]
    with pytest.warns(DataWarning), pytest.raises(InputError, match="Nothing to train on"):
        build("Tagger", wrong)
    with pytest.raises(InputError, match="Nothing to train on"):
        Tagger(HEAP)
