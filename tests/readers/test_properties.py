"""Seeded property tests of the parsers that are our own."""

import csv
import io
import json
import random
import textwrap
import unicodedata
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gensim_labels import (
    Document,
    InputError,
    Label,
    Taxonomy,
    read_corpus,
    read_taxonomy,
    write_taxonomy,
)

pytestmark = pytest.mark.filterwarnings("ignore::gensim_labels.DataWarning")

TEXT = (
    st.text("ab0.é緑 \t\n,;|\"'\\!{}[]()<>=-#", min_size=1, max_size=12).map(str.strip).filter(bool)
)
WORDS = st.lists(st.text("abé,;=-", min_size=1, max_size=9), min_size=1, max_size=20).map(" ".join)
DOCUMENTS = st.lists(st.tuples(TEXT, st.lists(TEXT, max_size=3)), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "file"


def saved_at(path, text):
    path.write_bytes(text.encode())
    return path


@st.composite
def taxonomies(draw):
    ids = draw(st.lists(TEXT, min_size=2, max_size=7, unique=True))
    old = ids.pop()
    labels = [
        Label(
            id,
            draw(TEXT),
            draw(st.just("") | TEXT),
            synonyms=draw(st.lists(TEXT, max_size=2)),
            parents=[parent for parent in ids[:at] if draw(st.booleans())],
        )
        for at, id in enumerate(ids)
    ]
    return Taxonomy(labels, retired={old: draw(st.sampled_from([None, *ids]))})


@pytest.mark.slow
@given(taxonomy=taxonomies(), suffix=st.sampled_from([".csv", ".tsv", ".jsonl"]))
def test_written_taxonomy_reads_back(path, taxonomy, suffix):
    write_taxonomy(taxonomy, path.with_suffix(suffix))
    assert read_taxonomy(path.with_suffix(suffix)) == taxonomy


@given(
    rows=DOCUMENTS,
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    show=st.sampled_from([json.dumps, repr]),
)
def test_reads_what_the_csv_module_writes(path, rows, delimiter, quoting, show):
    # A cell that looks like whole rows of TSV is taken for two stray quotation marks.
    assume(delimiter != "\t" or not any("\t" in text and "\n" in text for text, _ in rows))
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=delimiter, quoting=quoting)
    writer.writerows([("text", "labels"), *((text, show(labels)) for text, labels in rows)])
    assert list(read_corpus(saved_at(path, buffer.getvalue()))) == [Document(*row) for row in rows]


@given(rows=DOCUMENTS, indent=st.sampled_from([None, 1]), block=st.integers(24, 60), data=st.data())
def test_json_in_any_blocks_and_cut_anywhere(path, rows, indent, block, data):
    records = [{"text": text, "labels": labels} for text, labels in rows]
    text = json.dumps({"articles": records}, indent=indent, ensure_ascii=False)
    with (
        mock.patch("gensim_labels.readers._open.BLOCK", block),
        mock.patch("gensim_labels.readers._formats._json._LOOKAHEAD", 16),
    ):
        assert list(read_corpus(saved_at(path, text))) == [Document(*row) for row in rows]
    with pytest.raises(InputError, match="truncated"):
        list(read_corpus(saved_at(path, text[: data.draw(st.integers(2, len(text) - 1))])))


@given(name=TEXT, description=TEXT)
def test_obo_escapes(path, name, description):
    def escaped(text):
        return "".join({"\n": r"\n", "\t": r"\t"}.get(c, "\\" * (c in '\\"!{') + c) for c in text)

    text = f'[Term]\nid: X:1\nname: {escaped(name)} ! no\ndef: "{escaped(description)}" [a "b"]\n'
    assert list(read_taxonomy(saved_at(path, text))) == [Label("X:1", name, description)]


@given(title=WORDS, heading=WORDS, width=st.integers(20, 80))
def test_medline_wrapping(path, title, heading, width):
    wrapper = textwrap.TextWrapper(
        width, subsequent_indent=" " * 6, break_on_hyphens=False, break_long_words=False
    )
    lines = map(wrapper.fill, ["PMID- 1", f"TI  - {title}", f"MH  - *{heading}/*methods"])
    found = list(read_corpus(saved_at(path, "\n".join(lines))))
    assert found == [Document("", [heading], id="1", title=title)]


@given(
    text=WORDS,
    labels=st.lists(st.builds(str.__add__, st.text("abé,-"), st.sampled_from("ab")), min_size=1),
    last=st.booleans(),
)
def test_fasttext_lines(path, text, labels, last):
    assume(not text.startswith(", "))
    marked = " ".join(f"__label__{label}" for label in labels)
    line = unicodedata.normalize("NFD", f"{text} {marked}" if last else f"{marked} {text}")
    assert list(read_corpus(saved_at(path, line))) == [Document(text, labels)]


@given(
    st.lists(st.lists(st.sampled_from(["a", "b, c", "d/e"]), min_size=2, max_size=4), min_size=1)
)
def test_each_prefix_of_a_path_is_one_label(path, paths):
    taxonomy = read_taxonomy(saved_at(path, "\n".join(map(" > ".join, paths))), format="paths")
    found = [[taxonomy[id].name for id in taxonomy.paths(label)[0]] for label in taxonomy]
    prefixes = {tuple(steps[:end]) for steps in paths for end in range(1, len(steps) + 1)}
    assert sorted(map(tuple, found)) == sorted(prefixes)


@pytest.mark.slow
@pytest.mark.parametrize(
    "original", sorted(Path(__file__).parent.glob("[ar]*/?*.*")), ids=lambda x: x.name
)
def test_damage_raises_nothing_but_input_errors(path, original):
    rng, data = random.Random(original.name), original.read_bytes()
    for _ in range(12):
        at, piece = rng.randrange(len(data)), rng.randrange(len(data))
        insert = rng.choice([b"", data[piece : piece + 9], bytes([rng.randrange(256)])])
        path.write_bytes(data[:at] + insert + data[at + rng.choice([0, 1, 9, len(data)]) :])
        for reader, kind in ((read_taxonomy, Label), (read_corpus, Document)):
            with suppress(InputError):
                assert all(isinstance(item, kind) for item in reader(path))
