import gzip
import os
import threading

import pytest

from minicaffe.errors import FileError, UsageError
from minicaffe.formats.files import atomic_path, read_bytes, read_text, write_text


@pytest.mark.parametrize("contents", [b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", b"a\rb\r"])
def test_bom_and_line_ends_do_not_show(tmp_path, contents):
    path = tmp_path / "café list.txt"
    path.write_bytes(contents)
    assert read_text(path, "list") == read_text(str(path), "list") == "a\nb\n"


def test_bytes_that_are_not_utf8_survive(tmp_path):
    (tmp_path / "in").write_bytes(b"caf\xe9.png 1")
    write_text(tmp_path / "out", read_text(tmp_path / "in", "list"))
    assert (tmp_path / "out").read_bytes() == b"caf\xe9.png 1"


@pytest.mark.parametrize("read", [read_text, read_bytes])
@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        ("name: 'my net'".encode("utf-16"), "UTF-16"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 3\n", "git lfs pull"),
        (b"\n\n<!DOCTYPE html>\n<html>", "HTML page"),
        (gzip.compress(b"layer {}", mtime=0), "gzip"),
    ],
)
def test_impostors_are_named(tmp_path, read, contents, cause):
    (tmp_path / "wrong").write_bytes(contents)
    with pytest.raises(FileError, match=f"wrong: the list .*{cause}"):
        read(tmp_path / "wrong", "list")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_bom_is_no_text(tmp_path, encoding):
    (tmp_path / "wrong").write_text("name: 'my net'", encoding)
    with pytest.raises(FileError, match=r"wrong: the list .*UTF-16"):
        read_text(tmp_path / "wrong", "list")


def test_a_missing_file_gets_a_hint(tmp_path):
    (tmp_path / "deploy.prototxt").write_text("x")
    with pytest.raises(FileError, match=r'does not exist\. Did you mean "deploy\.prototxt"'):
        read_text(tmp_path / "depoly.prototxt", "net")
    (tmp_path / "caf\xe9").write_text("x")
    if not (decomposed := tmp_path / "cafe\u0301").exists():  # macOS takes either form
        with pytest.raises(FileError, match="Unicode form"):
            read_text(decomposed, "list")
    with pytest.raises(FileError, match="Windows path"):
        read_text("C:\train\new.txt", "list")


def test_what_is_not_a_file_is_refused(tmp_path):
    with pytest.raises(FileError, match="cannot read the list"):
        read_text(tmp_path, "list")
    with pytest.raises(FileError, match="null character"):
        read_text("a\0b", "list")
    with pytest.raises(UsageError, match="path, got int"):
        read_text(1, "list")


def test_the_size_limit_is_exact(tmp_path):
    (tmp_path / "f").write_text("12345")
    assert read_bytes(tmp_path / "f", "list", limit=5) == b"12345"
    with pytest.raises(FileError, match="limit of 4 bytes"):
        read_bytes(tmp_path / "f", "list", limit=4)


def test_text_can_come_from_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_text, args=("a" * 100_000,))
    writer.start()
    assert read_text(tmp_path / "pipe", "list") == "a" * 100_000
    writer.join()


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(28, "No space left"), FileError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_keeps_the_old_file(tmp_path, failure, raised):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(raised), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_writing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_write_protected_file_is_kept(tmp_path):
    write_text(path := tmp_path / "best", "old")
    path.chmod(0o444)
    with pytest.raises(FileError, match="write-protected"):
        write_text(path, "new")
    assert path.read_text() == "old"


def test_bad_places_to_write_are_named(tmp_path):
    with pytest.raises(FileError, match=r"the folder .*absent does not exist"):
        write_text(tmp_path / "absent" / "f", "")
    with pytest.raises(FileError, match="it is a folder"):
        write_text(tmp_path, "")
