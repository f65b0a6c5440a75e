import errno
import os
import stat

import pytest

import boundlab as bl
from boundlab.core import paths


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_keeps_the_earlier_file_and_leaves_no_other(tmp_path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    (file := tmp_path / "a.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        paths.write(file, b"later")
    assert file.read_text() == "earlier" and list(tmp_path.iterdir()) == [file]


def test_a_new_file_gets_the_usual_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    (usual := tmp_path / "usual").touch()
    paths.write(file := tmp_path / "new" / "a.csv", b"first")
    assert file.stat().st_mode == usual.stat().st_mode
    file.chmod(0o640)
    paths.write(file, b"second")
    assert stat.S_IMODE(file.stat().st_mode) == 0o640 and file.read_bytes() == b"second"


def test_a_link_is_written_through_whether_or_not_its_file_exists(tmp_path):
    (link := tmp_path / "link.csv").symlink_to("paper/a.csv")
    for content in (b"first", b"second"):
        paths.write(link, content)
        assert link.is_symlink() and (tmp_path / "paper" / "a.csv").read_bytes() == content


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.csv")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        paths.write(paths.output_path("table", pipe, [".csv"]), b"content")
        assert reader.read() == b"content" and pipe.is_fifo()


def test_the_longest_name_can_be_written(tmp_path):
    paths.write(file := tmp_path / ("a" * os.pathconf(tmp_path, "PC_NAME_MAX")), b"content")
    assert file.read_bytes() == b"content"


@pytest.mark.parametrize(("locked", "message"), [("a.csv", "not a writable file"), (".", "not a writable folder")])
def test_replacing_a_file_needs_it_and_its_folder_to_be_writable(tmp_path, monkeypatch, locked, message):
    (file := tmp_path / "a.csv").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path / locked)  # the superuser ignores chmod
    with pytest.raises(bl.InputError, match=message):
        paths.output_path("table", file, [".csv"])
