import datetime
import gzip
import shutil
import subprocess
from pathlib import Path

import pytest
from library_files import read_marc, record, save_marc

from gensim_labels import DataWarning, InputError, Label, Taxonomy, __version__, read_corpus
from gensim_labels.records import Subject, record_endings, write_records

YSO = "http://www.yso.fi/onto/yso/"
TAXONOMY = Taxonomy(
    [
        Label(f"{YSO}p1", "saws"),
        Label(f"{YSO}p2", "sähkö"),
        Label(f"{YSO}p3", "boats", notations=["79.31"]),
    ]
)
FIRST = [
    "001 1",
    "245 10 $a Crème & <saws>",
    f"650 _7 $8 3\\p $a sahat $2 yso/fin $0 {YSO}p1",
    "700 1_ $a Last, A.",
    "883 0_ $8 3\\p $a another tool",
    "999 __ $a local",
    "035 __ $a out of order",
]
SECOND = ["001 2", "245 00 $a Rowing"]
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def provenance(method, link, score):
    made_by = f"$a gensim_labels {__version__} $c {score} $d {datetime.date.today():%Y%m%d}"
    return f"883 {method}_ $8 {link}\\p {made_by} $q FI-X"


def subjects_of(path):
    return [[line for line in one if line.startswith("650")] for one in read_marc(path)]


@pytest.mark.parametrize("output", ["out.mrc", "out.xml"])
@pytest.mark.parametrize("name", ["in.mrc", "in.xml"])
def test_subjects_are_added_and_the_rest_stays(name, output):
    save_marc(name, record(*FIRST), record(*SECOND))
    subjects = [[("saws", 0.9), ("sähkö", 0.5)], [Subject("boats", 0.25, reviewed=True), "saws"]]
    written = write_records(name, subjects, output, TAXONOMY, agency="FI-X")
    assert (written.records, written.changed, written.added, written.present) == (2, 2, 3, 1)
    first, second = read_marc(output)
    assert first == [
        *FIRST[:3],
        f"650 _7 $8 4\\p $a sähkö $0 {YSO}p2 $2 yso/fin",
        *FIRST[3:5],
        provenance(0, 4, "0.50000"),
        *FIRST[5:],
    ]
    assert second == [
        "001 2",
        "084 __ $8 1\\p $a 79.31 $2 yso",
        "245 00 $a Rowing",
        f"650 _7 $8 1\\p $a boats $0 {YSO}p3 $2 yso/fin",
        f"650 _7 $a saws $0 {YSO}p1 $2 yso/fin",
        provenance(1, 1, "0.25000"),
    ]
    again = write_records(output, subjects, f"again{output}", TAXONOMY)
    assert (again.added, read_marc(f"again{output}")) == (0, [first, second])


@pytest.mark.skipif(not shutil.which("yaz-marcdump"), reason="needs YAZ, a third reader of MARC")
def test_yaz_finds_no_fault():
    save_marc("in.mrc", record(*FIRST), record(*SECOND))
    write_records("in.mrc", [[("sähkö", 0.5)], [("boats", 0.5)]], "out.mrc", TAXONOMY)
    checked = subprocess.run(["yaz-marcdump", "-n", "out.mrc"], capture_output=True, check=True)
    assert checked.stdout + checked.stderr == b""


def test_records_that_are_no_documents_keep_their_bytes_and_take_no_subjects():
    records = [
        record("001 1", "245 00 $a An older version"),
        record("001 h", "852 __ $a Shelf", leader="00000nx  a2200000 i 4500"),
        record("001 9", "245 00 $a Gone", leader="00000dam a2200000 i 4500"),
        record("001 3", "245 00 $a Too old", "264 _1 $c 1950"),
        record("001 1", "245 00 $a Revised", "264 _1 $c 2020", leader="00000cam a2200000 i 4500"),
    ]
    save_marc("in.mrc", *records)
    write_records(read_corpus("in.mrc", years=(2000, None)), [["saws"]], "out.mrc.gz", TAXONOMY)
    Path("out.mrc").write_bytes(gzip.decompress(Path("out.mrc.gz").read_bytes()))
    assert Path("out.mrc").read_bytes().startswith(b"".join(x.as_marc() for x in records[:4]))
    assert list(map(len, subjects_of("out.mrc"))) == [0, 0, 0, 0, 1]


def test_a_harvest_gives_its_current_records():
    def item(id, title=None):
        header = f"<identifier>oai:{id}</identifier>"
        if title is None:
            return f'<record><header status="deleted">{header}</header></record>'
        return (
            f'<record><header>{header}</header><metadata><m:record xmlns:m="{slim}">'
            f'<m:datafield tag="245" ind1="0" ind2="0"><m:subfield code="a">{title}</m:subfield>'
            "</m:datafield></m:record></metadata></record>"
        )

    slim = "http://www.loc.gov/MARC21/slim"
    items = item(1, "Gone") + item(2, "Kept") + item(1) + item(3, "Other")
    Path("in.xml").write_text(f"<OAI-PMH><ListRecords>{items}</ListRecords></OAI-PMH>")
    write_records("in.xml", [["saws"], []], "out.xml", TAXONOMY)
    heading = f"650 _7 $a saws $0 {YSO}p1 $2 yso"
    assert read_marc("out.xml") == [["245 00 $a Kept", heading], ["245 00 $a Other"]]
    assert '<m:datafield tag="650"' in Path("out.xml").read_text()


def test_marc_8_stays_marc_8():
    old = record("001 1", "245 00 $a Cr#eme").as_marc().replace(b"#", b"\xe1")
    Path("in.mrc").write_bytes(old[:9] + b" " + old[10:])
    taxonomy = Taxonomy([Label("Łódź phở"), Label("ŋ")])
    write_records("in.mrc", [["Łódź phở", "ŋ"]], "out.mrc", taxonomy, source="x")
    data = Path("out.mrc").read_bytes()
    assert (data[9:10], b"Cr\xe1eme" in data, b"\xa1\xe2od\xe2z" in data) == (b" ", True, True)
    assert subjects_of("out.mrc") == [["650 _7 $a Łódź phở $2 x", "650 _7 $a &#x014B; $2 x"]]
    write_records("out.mrc", [["ŋ"]], "out.xml", taxonomy, source="x")
    assert read_marc("out.xml")[0][1::2] == ["245 00 $a Crème", "650 _7 $a ŋ $2 x"]


@pytest.mark.parametrize(
    ("label", "own", "expected"),
    [
        (
            Label("D001249", "Asthma", notations=["C08.127"]),
            "650 _0 $a Asthma.",
            "650 _2 $a Asthma $0 (DNLM)D001249",
        ),
        (Label("D001249", "Asthma"), "650 12 $a Asthma $x therapy.", None),
        (
            Label("http://id.loc.gov/authorities/subjects/sh1", "Saws--History"),
            "653 __ $a saws",
            "650 _0 $a Saws $x History $0 http://id.loc.gov/authorities/subjects/sh1",
        ),
        (Label("17", "Sägen"), "650 _7 $a Sägen $2 gnd", None),
        (Label(f"{YSO}p1", "saws"), f"651 _7 $a x $2 allars $0 {YSO}p1", None),
    ],
)
def test_the_source_decides_the_field_and_what_counts_as_present(label, own, expected):
    save_marc("in.mrc", record(*SECOND, own))
    write_records("in.mrc", [[label.id]], "out.mrc", Taxonomy([label]))
    assert set(read_marc("out.mrc")[0]) - {*SECOND, own} == {expected} - {None}


def test_an_unknown_source_is_local_and_a_name_cannot_add_subfields():
    save_marc("in.mrc", record(*SECOND))
    taxonomy = Taxonomy([Label("7", "a\x1f2b\x1e\x1dc")])
    with pytest.warns(DataWarning, match="source="):
        write_records("in.mrc", [[("7", -0.2)]], "out.mrc", taxonomy)
    *_, heading, made_by = read_marc("out.mrc")[0]
    assert heading == "650 _7 $8 1\\p $a a 2b c $0 (local)7 $2 local"
    assert "$c" not in made_by


def test_unimarc_is_refused():
    save_marc("in.mrc", record("001 1", "200 1_ $a Scies"))
    with pytest.raises(InputError, match="record 1: it is UNIMARC"):
        write_records(read_corpus("in.mrc", columns={"title": "200"}), [["saws"]], "o", TAXONOMY)


def test_files_find_their_records_by_id_or_by_link():
    linked = record("001 3", "245 00 $a x", "856 40 $u https://example.org/1/my%20thesis.pdf?v=1")
    save_marc("in.mrc", record(*SECOND), linked)
    subjects = {"2024/2": ["saws"], "my thesis": ["boats"], "stray": ["saws"]}
    with pytest.warns(DataWarning, match="1 documents have no record: 'stray'"):
        write_records("in.mrc", subjects, "out.mrc", TAXONOMY)
    assert [x.labels for x in read_corpus("out.mrc")] == [(f"{YSO}p1",), (f"{YSO}p3",)]


@pytest.mark.parametrize(
    ("subjects", "options", "message"),
    [
        ([[]], {}, "for 1 documents, but more records"),
        ([[], [], []], {}, "subjects for more"),
        (["saws", "saws"], {}, "a list of subjects"),
        ({"7": ["saws"]}, {}, "Nothing was written"),
        ({"a/2": ["saws"], "b/2": ["boats"]}, {}, "Several folders"),
        ([[], ["saws"]], {}, "record 2: it would have .* write MARCXML"),
        ([[], []], {"source": "a b"}, "source must be"),
    ],
)
def test_a_failure_leaves_the_old_file(subjects, options, message):
    full = record("001 3", *["500 __ $a " + "x" * 9066] * 11)
    save_marc("in.mrc", record(*SECOND), full)
    Path("out.mrc").write_text("old")
    assert record_endings("in.mrc") == [".mrc", ".xml"]
    with pytest.raises(InputError, match=message):
        write_records("in.mrc", subjects, "out.mrc", TAXONOMY, **options)
    assert Path("out.mrc").read_text() == "old"
