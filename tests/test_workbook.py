import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gensim_labels import DataWarning, InputError
from gensim_labels._utils import workbook
from gensim_labels._utils.workbook import Column, new_workbook, write_workbook


def written(folder, **columns):
    write_workbook(folder / "t.xlsx", {"table": pd.DataFrame(columns)})
    return openpyxl.load_workbook(folder / "t.xlsx")["table"]


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "#N/A", "007", "@x", "<r><t>a</t></r>"]
    sheet = written(tmp_path, text=texts, score=[0.5, None, 2, float("inf"), 1], uses=range(5))
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(x, "s") for x in texts]
    assert [cell.value for cell in sheet["B"]] == ["score", 0.5, None, 2, "inf", 1]
    assert sheet["A2"].quotePrefix
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:C6")


@pytest.mark.slow
@given(st.text(st.characters() | st.sampled_from("\x00\x0c\r\ud800\uffff=")))
@example(text="\ud800")
def test_any_text_keeps_its_printable_characters(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.xlsx"
    with new_workbook(path) as book:
        book.add_sheet("table", [Column("text")]).append([text])
    found = openpyxl.load_workbook(path)["table"]["A2"].value or ""
    encodable = text.encode(errors="replace").decode()  # half a character becomes "?"
    printable = [x for x in encodable if x.isprintable() and x != " "]
    assert [x for x in found if x.isprintable() and x != " "] == printable


def test_a_long_cell_is_cut_with_a_warning(tmp_path):
    with pytest.warns(DataWarning, match="Cut 1 cells"):
        sheet = written(tmp_path, text=["😍" * 20_000])
    assert sheet["A2"].value == "😍" * 16_383 + "…"


def test_too_many_rows_leave_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 1)
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match="has 2 rows"):
        written(tmp_path, text=["a", "b"])
    with pytest.raises(InputError, match="at most 1 rows"), new_workbook(path) as book:
        book.add_table("table", pd.DataFrame({"text": ["a", "b"]}))
    assert [x.read_text() for x in tmp_path.iterdir()] == ["old"]
