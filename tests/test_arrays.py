import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gensim_labels._utils.ragged import Ragged, Spool, blocks

WIDTH = 6
lists = st.lists(st.lists(st.integers(0, WIDTH - 1), max_size=5), max_size=6)


@given(lists)
def test_rows_come_back(rows):
    ragged = Ragged.from_lists(rows)
    assert ragged.tolist() == rows
    assert [ragged[n].tolist() for n in range(len(ragged))] == rows
    assert ragged.lengths.tolist() == list(map(len, rows))
    assert Ragged.from_arrays([np.array(row) for row in rows]).tolist() == rows
    assert (ragged.offsets.dtype, ragged.values.dtype) == (np.int64, np.int32)


@given(lists.filter(len), st.data())
def test_take(rows, data):
    chosen = data.draw(st.lists(st.integers(0, len(rows) - 1)))
    taken = Ragged.from_lists(rows).take(np.array(chosen, dtype=np.int64))
    assert taken.tolist() == [rows[n] for n in chosen]


@given(lists)
def test_matrix_counts_and_transpose_agree(rows):
    ragged = Ragged.from_lists(rows)
    dense = np.array([[row.count(v) for v in range(WIDTH)] for row in rows]).reshape(-1, WIDTH)
    assert np.array_equal(ragged.to_csr(WIDTH).toarray(), dense)
    assert np.array_equal(ragged.counts(WIDTH), dense.sum(axis=0))
    assert np.array_equal(ragged.transposed(WIDTH).to_csr(len(rows)).toarray(), dense.T)


@given(lists, st.permutations(range(WIDTH)), st.sampled_from([1, 12, 1 << 20]))
def test_spilling_to_disk_changes_nothing(rows, table, limit):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gensim_labels._utils.ragged.SPILL_BYTES", limit)
        ragged = Ragged.from_lists(rows)
    ragged.renumber(np.array(table))
    assert ragged.tolist() == [[table[value] for value in row] for row in rows]


def test_a_large_spool_is_mapped_and_leaves_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr("gensim_labels._utils.ragged.SPILL_BYTES", 64)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    spool = Spool("f")
    spool.extend(np.arange(100))
    spool.extend([0.5])
    assert len(spool) == 101
    values = spool.finish()
    assert isinstance(values, np.memmap)
    assert values.tolist() == [*range(100), 0.5]
    del values
    assert not list(tmp_path.iterdir())


@given(st.integers(0, 30), st.integers(1, 8))
def test_blocks_cover_a_range_once(total, size):
    parts = [range(total)[block] for block in blocks(total, size)]
    assert [n for part in parts for n in part] == list(range(total))
    assert all(0 < len(part) <= size for part in parts)
