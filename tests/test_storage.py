import json
import os
import pickle
import stat
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import gensim_labels
from gensim_labels import InputError, ModelFileError
from gensim_labels._storage import file as storage
from gensim_labels._storage import migrations
from gensim_labels._storage.checkpoint import Checkpoint
from gensim_labels._storage.file import read_file, write_file
from gensim_labels._storage.saveable import Saveable
from gensim_labels._utils.files import replacing


class Box(Saveable):
    _kind = "Box"

    def __init__(self):
        self.state = {"weights": np.arange(4.0), "inner": {"rows": np.arange(3), "name": "é"}}

    def _get_state(self):
        return self.state

    def _set_state(self, state):
        self.state = {"weights": state["weights"], "inner": state["inner"]}


@pytest.fixture
def saved(tmp_path):
    Box().save(tmp_path / "box")
    return tmp_path / "box"


any_array = arrays.arrays(
    st.sampled_from(["?", "u1", "<i4", ">i8", "<f2", ">f4", "<f8"]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
).map(np.transpose)
leaves = any_array | st.none() | st.integers() | st.text() | st.lists(st.floats(allow_nan=False))
states = st.dictionaries(st.text(), leaves | st.dictionaries(st.text(), leaves), max_size=4)


@pytest.mark.slow
@given(state=states, mmap=st.sampled_from([None, "r", "c"]))
def test_any_state_comes_back(tmp_path_factory, state, mmap):
    path = tmp_path_factory.mktemp("state") / "file"
    write_file(path, "Box", state)
    np.testing.assert_equal(read_file(path, mmap).state, state)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_flat_arrays_of_middle_size_are_compressed_and_the_others_mapped(tmp_path, mmap):
    state = {
        "small": np.arange(100),
        "middle": np.arange(100_000),
        "table": np.zeros((1000, 100), np.int8),
        "noise": np.random.default_rng(0).integers(256, size=100_000, dtype=np.uint8),
        "large": np.zeros(4 << 20, np.uint8),
    }
    write_file(path := tmp_path / "model", "Kind", state)
    assert path.stat().st_size < sum(x.nbytes for x in state.values()) - 700_000
    for name, array in read_file(path, mmap).state.items():
        assert np.array_equal(array, state[name]) and array.dtype == state[name].dtype
        assert isinstance(array, np.memmap) == (mmap == "r" and name != "middle")
        assert array.flags.writeable == (mmap is None)


def test_every_truncation_is_noticed(saved):
    whole = saved.read_bytes()
    for length in range(len(whole)):
        saved.write_bytes(whole[:length])
        with pytest.raises(ModelFileError, match="truncated"):
            Box.load(saved)


def one_array(**changes):
    entry = {"place": ["weights"], "dtype": "<f4", "shape": [0], "crc32": 0, **changes}
    return {"kind": "Box", "state": {}, "arrays": [entry]}


@pytest.mark.parametrize(
    "header",
    [
        [],
        {"kind": "Box"},
        {"kind": "Box", "state": {}, "arrays": []},
        one_array(dtype="O"),
        one_array(dtype="no type"),
        one_array(shape=[-1]),
        one_array(shape=[10**15]),
        one_array(place=["no", "such"]),
    ],
)
def test_a_header_that_makes_no_sense_is_refused(saved, header):
    packed = zlib.compress(json.dumps(header).encode())
    saved.write_bytes(storage._PREFIX.pack(storage._MAGIC, 1, len(packed)) + packed + bytes(64))
    with pytest.raises(ModelFileError, match=saved.name):
        Box.load(saved)


def test_a_newer_pickle_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "FORMAT_VERSION", migrations.FORMAT_VERSION + 1)
        state = Box().__getstate__()
    with pytest.raises(ModelFileError, match="upgrade"):
        Box().__setstate__(state)


def test_other_files_are_named_for_what_they_are(saved):
    with pytest.raises(ModelFileError, match="holds a Box, which is not a model"):
        gensim_labels.load(saved)
    saved.write_bytes(pickle.dumps({}))
    with pytest.raises(ModelFileError, match="looks like a pickle"):
        Box.load(saved)


def test_mapping_never_changes_the_file(saved):
    assert not Box.load(saved, mmap="r").state["weights"].flags.writeable
    Box.load(saved, mmap="c").state["weights"][:] = 9
    np.testing.assert_equal(Box.load(saved).state, Box().state)
    with pytest.raises(InputError, match="mmap must be"):
        Box.load(saved, mmap="r+")


def test_an_interrupted_write_leaves_the_old_file_and_no_other(saved):
    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt), replacing(saved) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_replacing_keeps_links_and_permissions(saved):
    link = saved.with_name("link")
    link.symlink_to(saved)
    saved.chmod(0o640)
    with replacing(link) as scratch:
        scratch.write_text("new")
    assert link.is_symlink()
    assert (saved.read_text(), stat.S_IMODE(saved.stat().st_mode)) == ("new", 0o640)


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.* does not exist"):
        Box().save(tmp_path / "absent" / "box")
    with pytest.raises(IsADirectoryError, match="it is a folder"):
        Box().save(tmp_path)


def test_a_checkpoint_serves_only_its_own_run(saved):
    path = saved.with_name("checkpoint")
    assert Checkpoint(path, "run").restore() == (0, None)
    Checkpoint(path, "run").save(2, {"step": 1})
    assert Checkpoint(path, "run").restore() == (2, {"step": 1})
    for other in Checkpoint(path, "another run"), Checkpoint(saved, "run"):
        with pytest.raises(InputError, match="not a checkpoint of this run"):
            other.restore()


@pytest.mark.parametrize("mmap", [None, "r"])
def test_no_flipped_bit_gives_a_wrong_model(saved, mmap):
    whole, refused = saved.read_bytes(), 0
    for at in range(len(whole)):
        damaged = saved.with_name(f"damaged{at}")  # a mapped file must not be written over
        damaged.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            np.testing.assert_equal(Box.load(damaged, mmap).state, Box().state)  # it was padding
        except ModelFileError:
            refused += 1
    assert refused > len(whole) / 2


def test_an_old_file_and_an_old_pickle_pass_through_each_later_step(saved, monkeypatch):
    def doubled(state):
        return {**state, "weights": 2 * state["weights"]}

    pickled, version = pickle.dumps(Box()), migrations.FORMAT_VERSION
    monkeypatch.setattr(migrations, "FORMAT_VERSION", version + 2)
    for older in version - 1, version, version + 1:
        monkeypatch.setitem(migrations._STEPS, older, {"Box": doubled})
    assert Box.load(saved).state["weights"].tolist() == [0, 4, 8, 12]
    assert pickle.loads(pickled).state["weights"].tolist() == [0, 4, 8, 12]
