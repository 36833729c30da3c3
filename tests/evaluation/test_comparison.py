import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from contract import TEST, trained
from scipy import stats

from gensim_labels import DataWarning, Document, InputError, Label, Taxonomy, evaluate
from gensim_labels.evaluation import Scores, compare, read_predictions

pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")


def noisy(gold, labels, skill, seed):
    rng = random.Random(seed)
    return [[(x, rng.random() + skill * (x in own)) for x in labels] for own in gold]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{}, {"threshold": 0.6, "unlabelled": "negative"}, {"bands": ["seen", "new"], "alone": True}],
)
def test_each_value_is_that_of_evaluate(options):
    model, test = trained("Tagger"), [*TEST, Document("cough"), Document("salt", ["unknown"])]
    ids, train = model.taxonomy.index.ids, [[id] for id, n in model.label_counts.items() if n]
    rankings = noisy([x.labels for x in test], ids, 0.4, seed=1)
    models = {"ours": model, "theirs": Scores(rankings, taxonomy=model.taxonomy, train=train)}
    options = {"bands": ["all", "seen", "new"], "k": (1, 3)} | options
    table = compare(models, iter(test), **options)
    assert {"P@1", "R@3", "nDCG@3", "F1@3", "micro_F1"} <= set(table.index.unique("measure"))
    expected = {name: evaluate(one, test, **options) for name, one in models.items()}
    for (band, measure, name), row in table.iterrows():
        value = expected[name].loc[band, measure]
        assert row["value"] == pytest.approx(value, nan_ok=True), (band, measure, name)


def test_the_interval_is_that_of_paired_differences():
    labels = list("abcdef")
    gold = [[labels[n % 6]] for n in range(400)]
    # With the same noise, the two err on the same documents, which an unpaired interval misses.
    models = {"old": noisy(gold, labels, 0.3, seed=1), "new": noisy(gold, labels, 0.35, seed=1)}
    old, new = (
        np.array(
            [max(x, key=lambda pair: pair[1])[0] in own for x, own in zip(y, gold, strict=True)]
        )
        for y in models.values()
    )
    table = compare(models | {"copy": models["old"]}, gold, k=1).sort_index().loc["all", "P@1"]
    expected = stats.ttest_rel(new * 1.0, old * 1.0).confidence_interval(0.95)
    assert table.loc["new", "difference"] == pytest.approx(new.mean() - old.mean())
    assert table.loc["new", ["low", "high"]].tolist() == pytest.approx(list(expected), abs=0.005)
    assert table.loc["copy", ["difference", "low", "high"]].tolist() == [0, 0, 0]


def test_a_warning_names_its_model():
    models = {"ours": trained("Tagger"), "short": [[x.labels[0]] for x in TEST]}
    with pytest.warns(DataWarning, match="short: No list has over 1 labels"):
        compare(models, TEST)


DOCUMENTS = [Document("x", ["Saws"], id="b/1"), Document("y", ["Oars"], id="a")]
TAXONOMY = Taxonomy([Label("urn:s", "Saws"), Label("urn:o", "Oars")])
ROWS = [("a", "urn:s", 0.7), ("b/1", "urn:o", 0.1), ("a", "urn:o", 0.6), ("b/1", "urn:s", 0.9)]
FRAME = pd.DataFrame(ROWS, columns=["Document", "Label", "Score"])


def listed(id, key):
    return [{key: label, "score": score} for own, label, score in ROWS if own == id]


def annif_folder(path):
    (path / "b").mkdir(parents=True)
    (path / "a.annif").write_text("<urn:s>\tSaws\t67.1\t0.7000\n<urn:o>\tOars\t0.6000\n")
    (path / "b/1.annif").write_text("<urn:s>\tSaws\t0.9000\n<urn:o>\tOars\t0.1000\n")


def json_lines(*records):
    return lambda path: path.write_text("".join(f"{json.dumps(x)}\n" for x in records))


@pytest.mark.parametrize(
    "write",
    [
        lambda path: FRAME.to_csv(path, sep=";", decimal=",", index=False),
        FRAME.to_parquet,
        json_lines(*({"id": id, "labels": listed(id, "id")} for id in ("a", "b/1"))),
        json_lines([{"document_id": id, "results": listed(id, "uri")} for id in ("a", "b/1")]),
        json_lines(*({"results": listed(id, "uri")} for id in ("b/1", "a"))),
        annif_folder,
        lambda path: path.write_text(
            "__label__Saws 0.9 __label__Oars 0.1\n__label__Saws .7 __label__Oars .6\n"
        ),
    ],
)
def test_predictions_find_their_documents(tmp_path, write):
    write(tmp_path / "tags")
    scores = read_predictions(tmp_path / "tags", DOCUMENTS, taxonomy=TAXONOMY)
    row = evaluate(scores, DOCUMENTS, k=(1, 2), threshold=0.65).loc["all"]
    assert row[["P@1", "R@2", "micro_F1"]].tolist() == [0.5, 1, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("document,label,score\n1,Saws,0.5\n", "The ids must agree"),
        ("document,label,score\na,Saws,high\n", "line 2: expected a score"),
        ("document,rank,label,score\na,1,Saws,\n", "line 2: expected a score"),
        ('{"labels": ["Saws"]}\n', "1 documents without ids"),
        ('{"id": "a", "labels": []}\n{"id"\n', "line .: the JSON is malformed"),
        ("id,text\na,b\n", "no file of predictions"),
    ],
)
def test_predictions_that_do_not_fit(tmp_path, text, message):
    Path(tmp_path, "tags").write_text(text)
    with pytest.raises(InputError, match=message):
        read_predictions(tmp_path / "tags", DOCUMENTS)


def test_a_document_without_predictions_is_a_miss(tmp_path):
    (tmp_path / "tags").write_text("document,label,rank\na,Saws,2\na,Oars,1\n")
    with pytest.warns(DataWarning, match="lacks 1 of the 2"):
        scores = read_predictions(tmp_path / "tags", DOCUMENTS)
    assert evaluate(scores, DOCUMENTS).loc["all", "P@1"] == 0.5
