import errno
import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gensim_labels._utils.files import locked, replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs permission bits")

WRITE_UNTIL_KILLED = """
import sys
from gensim_labels._utils.files import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("half")
    print(scratch, flush=True)
    input()
"""


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def file(tmp_path):
    before = os.umask(0o022)
    yield tmp_path / "file"
    os.umask(before)


@pytest.mark.parametrize(
    ("old", "asked", "final"),
    [
        (None, None, 0o644),
        (None, 0o600, 0o600),
        (0o600, None, 0o600),
        (0o664, None, 0o664),
        (0o644, 0o600, 0o600),
    ],
)
def test_a_scratch_file_is_never_more_readable_than_its_file(file, old, asked, final):
    if old:
        file.touch()
        file.chmod(old)
    with replacing(file, asked) as scratch:
        scratch.write_text("new")
        assert not mode_of(scratch) & ~final
    assert (file.read_text(), mode_of(file)) == ("new", final)
    assert list(file.parent.iterdir()) == [file]


def test_a_killed_writer_leaves_a_private_file_that_the_next_one_removes(file):
    file.touch(0o600)
    command = [sys.executable, "-c", WRITE_UNTIL_KILLED, file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        scratch = Path(writer.stdout.readline().decode().strip())
        with locked(file, on_wait=writer.kill):
            assert scratch.read_text() == "half"
            assert {mode_of(path) for path in file.parent.iterdir()} == {0o600}
        assert writer.wait(10) < 0
    with replacing(file) as scratch:
        assert scratch.read_text() == ""
    assert list(file.parent.iterdir()) == [file]


def test_writers_take_turns_also_through_a_link(file):
    file.write_text("0")
    link = file.with_name("link")
    link.symlink_to(file)
    start = threading.Barrier(4)

    def count(path):
        start.wait()
        for _ in range(10):
            with locked(path):
                number = int(path.read_text())
                with replacing(path) as scratch:
                    scratch.write_text(str(number + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, [file, link] * 2))
    assert file.read_text() == "40"


def test_a_failed_write_names_its_path_and_a_failed_read_keeps_its_own(file):
    with pytest.raises(OSError, match=f"No space.*{file}'"), replacing(file):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    with pytest.raises(FileNotFoundError, match="absent"), replacing(file):
        file.with_name("absent").read_text()


def test_long_names_that_end_alike_are_kept_apart(tmp_path):
    first, second = (tmp_path / (letter + "é" * 120) for letter in "ab")
    with replacing(first) as one, replacing(second) as other:
        one.write_text("a")
        other.write_text("b")
    assert (first.read_text(), second.read_text()) == ("a", "b")


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root may give files away")
def test_a_file_keeps_its_owner(file):
    file.touch()
    os.chown(file, 1234, 5678)
    with replacing(file, 0o600):
        pass
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)
