"""Files with known answers: invented ones kept here, and published ones kept outside.

The answers for the invented files are model-labelled.
"""

import json
import os
from pathlib import Path

import pytest

from gensim_labels import InputError, read_corpus, read_taxonomy

pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")

HERE = Path(__file__).parent


def cases(folder, prefix):
    listing = Path(folder, "expected.json")
    found = json.loads(listing.read_text(encoding="utf-8")) if listing.exists() else []
    return [pytest.param(x, id=x["file"]) for x in found if x["file"].startswith(prefix)]


REAL = cases(Path(os.environ.get("GENSIM_LABELS_DATA", HERE), "formats"), "real/")


@pytest.mark.parametrize("case", cases(HERE, "awkward/"))
def test_awkward_file(case):
    check(HERE, case)


@pytest.mark.parametrize("case", cases(HERE / "reported", ""))
def test_reported_file(case):
    check(HERE / "reported", case)


@pytest.mark.parametrize("case", cases(HERE / "exports", ""))
def test_exported_file(case):
    check(HERE / "exports", case)


@pytest.mark.parametrize("case", REAL or [None])
def test_real_file(case, shared):
    if case is None:
        pytest.skip("GENSIM_LABELS_DATA has no formats/ folder")
    check(shared / "formats", case)


def check(folder, case):
    read, compare = READERS[case["kind"]]
    path = folder / case["file"]
    if "refuse" in case:
        with pytest.raises(InputError, match="(?i)" + "|".join(case["refuse"])):
            list(read(path))
        return
    compare(read(path, **case.get("hint", {})), case)
    if case.get("hint", {}).keys() & {"columns", "separator"}:
        try:  # without the hint: the same answer or a refusal, never another answer
            unaided = read(path)
            list(unaided)
        except InputError as error:
            assert any(f"{option}=" in str(error) for option in case["hint"])
        else:
            compare(unaided, case)


def compare_counts(counts, case):
    assert {key: case.get(key, count) for key, count in counts.items()} == counts


def compare_taxonomy(taxonomy, case):
    edges = sum(len(label.parents) for label in taxonomy)
    compare_counts({"labels": len(taxonomy), "edges": edges}, case)
    assert edges >= case.get("edges_at_least", 0)
    for spot in case.get("spot", ()):
        label = taxonomy[spot.get("id", spot.get("name"))]
        for field, expected in spot.items():
            found = getattr(label, field)
            assert set(found) == set(expected) if field == "parents" else found == expected
    for old, heir in case.get("resolves", {}).items():
        assert taxonomy.retired[old] == heir


def compare_corpus(corpus, case):
    documents = list(corpus)
    sizes = [len(document.labels) for document in documents]
    counts = {"documents": len(sizes), "labelled": sum(map(bool, sizes)), "assignments": sum(sizes)}
    compare_counts(counts, case)
    by_id = {document.id: document for document in documents}
    for spot in case.get("spot", ()):
        document = documents[spot["index"]] if "index" in spot else by_id[spot["id"]]
        assert set(document.labels) == set(spot.get("labels", document.labels))
        assert spot.get("text_contains", "") in document.full_text
        for field in spot.keys() & {"id", "year", "text"}:
            assert getattr(document, field) == spot[field]


READERS = {"taxonomy": (read_taxonomy, compare_taxonomy), "corpus": (read_corpus, compare_corpus)}
