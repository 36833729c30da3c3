"""Reading more of a text does not make the answer worse."""

import random
from dataclasses import replace

import numpy as np
import pytest
import samples
from contract import build, ids, trained
from toy_encoder import ToyEncoder

from gensim_labels import Document, InputError, Label, Tagger, Taxonomy
from gensim_labels.tagger import _predict

POOL = samples.documents(400, seed=4)
ON_ASTHMA = [x.full_text for x in POOL if x.labels[:1] == ("D2",)]
FILLER = " ".join(samples.FILLER) + ". "


def report(paragraphs, seed=0):
    """Return a text on asthma, in which every other subject comes up in passing."""
    rng = random.Random(seed)
    names = [label.name for label in samples.taxonomy()]
    parts = [f"{rng.choice(ON_ASTHMA)}. {FILLER}" for _ in range(paragraphs)]
    for name in names:
        parts.insert(rng.randrange(len(parts)), f"One had {name}.")
    return "\n\n".join(parts)


@pytest.fixture(scope="module", params=["trained", "vocabulary alone"])
def model(request):
    return trained("Tagger") if request.param == "trained" else build("Tagger", [])


def test_scores_do_not_swell_with_length(model):
    short, long = (dict(model.predict_one(report(200) * n, topn=None)) for n in (1, 10))
    assert max(short, key=short.get) == max(long, key=long.get) == "D2"
    assert sum(long.values()) < 1.1 * sum(short.values())
    assert {id for id, score in long.items() if score > 0.5} <= {"D2", "T2"}


def test_neither_a_filter_nor_the_batch_changes_a_score(model):
    text = report(100)
    scores = dict(model.predict_one(text, topn=None))
    assert model.predict(["asthma", text, "", report(60)], topn=3)[1] == list(scores.items())[:3]
    assert dict(model.predict_one(text, within="D4")) == {x: scores[x] for x in ("D4", "D5", "D6")}


def test_a_label_that_no_title_had_is_found_in_a_report():
    titles = [replace(x, text="") for x in samples.documents(100)]
    model = build("Tagger", titles, taxonomy=samples.taxonomy().edit(add=[Label("Cassava")]))
    text = f"Farmers grow cassava. {FILLER * 3}" * 200 + ON_ASTHMA[0]
    assert ids(model.predict_one(text, threshold=0.3)) == ["Cassava"]


def test_an_explanation_points_at_the_passages(model):
    heart = "A failure of the heart, with edema of the ventricle. " * 10
    document = Document(f"<p>{FILLER * 200}{heart}{FILLER * 200}</p>", title="Notes")
    found = model.explain(document, "Heart Failure", topn=2)
    start, end, score = found.passages[0]
    assert "failure of the heart" in found.text[start:end] and end - start < len(found.text) / 5
    assert score > found.score and "passages" in repr(found)
    assert model.explain(heart, "Heart Failure").passages == []


def test_long_documents_after_short_ones_reach_the_ranker():
    model = build("Tagger", samples.documents(60))
    model.train(Document(report(40, seed), "D2") for seed in range(5))
    assert model._state.ranker.documents == 65


@pytest.mark.slow
def test_after_long_training_texts_the_thresholds_still_hold():
    def joined(seed):
        label = random.Random(seed).choice(["D2", "D3", "D5"])
        own = [x.full_text for x in POOL if x.labels[0] == label]
        return Document(". ".join(random.Random(seed).choices(own, k=300)), label)

    model, test = (
        build("Tagger", [joined(n) for n in range(30)]),
        [joined(n) for n in range(40, 50)],
    )
    rankings = model.predict(test, threshold=model.threshold_for())
    assert list(map(ids, rankings)) == [list(x.labels) for x in test]


def test_an_encoder_reads_a_bounded_number_of_passages():
    encoder = ToyEncoder({"wheezy": "asthma"})
    model = Tagger(taxonomy=samples.taxonomy(), encoder=encoder)
    encoder.seen.clear()
    model.predict_one(" ".join(f"word{n % 997}" for n in range(100_000)))
    assert 10 < np.count_nonzero([len(text) > 200 for text in encoder.seen]) <= 25


def test_a_text_past_the_limit_is_refused(model, monkeypatch):
    monkeypatch.setattr(_predict, "MAX_CHARACTERS", 100)
    for ask in model.predict_one, model.mentions:
        with pytest.raises(InputError, match=r"'big' has 120 characters.*limit is 100"):
            ask(Document("x " * 60, id="big"))


@pytest.mark.parametrize("sentence", ["No fever. ", "Milk and much bitter dark chocolate. "])
def test_repeating_what_is_no_mention_makes_none(sentence):
    model = Tagger(taxonomy=Taxonomy([Label("F", "Fever"), Label("C", "Chocolate milk")]))
    assert not model.predict_one(sentence * 2000, threshold=0.5)
    assert ids(model.predict_one("High fever. " * 2000, threshold=0.5)) == ["F"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Shares of <IBM> rose", ["I"]),
        ("Shares of &lt;IBM&gt; rose", ["I"]),
        ("<TITLE>Shares of IBM</TITLE><P>rose", ["I"]),
        ("<IBM>Shares</IBM>", []),
    ],
)
def test_a_name_in_angle_brackets_is_no_markup(text, found):
    model = Tagger(taxonomy=Taxonomy([Label("I", "IBM"), Label("T", "Title"), Label("P", "P")]))
    assert [mention.label for mention in model.mentions(text)] == found
